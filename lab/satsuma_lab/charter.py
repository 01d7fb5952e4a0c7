"""From a mission to the charter: all that the agents will be told."""

from pathlib import Path

from pydantic import ValidationError

from satsuma_agents.building.solc import CompileError
from satsuma_agents.building.world import WorldStep, compile_world
from satsuma_agents.charter import (
    Account,
    Charter,
    Claim,
    Product,
    load_component,
    load_library,
    load_product,
)
from satsuma_lab.commands import Mistake
from satsuma_lab.mission import Component, Mission
from satsuma_runtime import address_of, keyless, to_hex

CONTRACTS = Path(__file__).with_name("contracts")
ACCOUNTS = {name: address_of(keyless(name)) for name in ("timelock", "executor", "treasury", "minter")}


def write_charter(source: Path, mission: Mission, brief: str, blueprints: bool) -> Charter:
    """`source` is the mission's folder."""
    library = load_library(CONTRACTS)
    accounts = [Account(name=name, address=to_hex(address)) for name, address in ACCOUNTS.items()]
    tokens = [
        WorldStep(
            each.name, "tangerine", each.contract, each.description, ["@minter"] * (each.issue == "mint")
        )
        for each in mission.tokens
    ]
    try:
        return Charter(
            brief=brief,
            accounts=accounts,
            world=compile_world(tokens, library, accounts),
            library=library,
            components=[
                load_component(
                    CONTRACTS,
                    _with_conformance(each),
                    summary=each.summary,
                    provides=[Claim(name=name, contracts=held) for name, held in each.provides.items()],
                    requires=each.requires,
                    interface_file=each.interface,
                    with_blueprint=blueprints,
                ).model_copy(update={"existing": _existing(source, each)})
                for each in mission.components
            ],
        )
    except ValidationError as error:
        raise Mistake(
            f"mission {mission.name}: {error.errors()[0]['msg'].removeprefix('Value error, ')}"
        ) from None
    except (CompileError, ValueError) as error:
        raise Mistake(f"mission {mission.name}: tokens: {error}") from None


def _with_conformance(component: Component) -> str:
    known = sorted(folder.name for folder in (CONTRACTS / "conformance").iterdir())
    if component.name not in known:
        raise Mistake(
            f"the component {component.name} has no conformance suite: name one of {', '.join(known)}"
        )
    return component.name


def _existing(source: Path, component: Component) -> Product | None:
    if component.existing is None:
        return None
    folder, key = source / component.existing, f"components.{component.name}.existing"
    # It is all published on chain, so a link must not bring in a file from elsewhere.
    if not folder.resolve().is_relative_to(source.resolve()) or not all(
        each.resolve().is_relative_to(source.resolve()) for each in folder.rglob("*")
    ):
        raise Mistake(f"{key}: name a folder that is wholly inside the mission's folder")
    try:
        product = load_product(folder)
    except OSError as error:
        raise Mistake(
            f"{key}: cannot read {error.filename}: the folder needs src/, MANUAL.md and plan.json"
        ) from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise Mistake(
            f"{key}: {error.title} {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        ) from None
    except UnicodeDecodeError:
        raise Mistake(f"{key}: save every file in {folder} as UTF-8") from None
    if not any(each.path.startswith("src/") for each in product.sources):
        raise Mistake(f"{key}: put the Solidity sources under {folder / 'src'}")
    return product
