"""From a mission to the charter: all that the agents will be told."""

from pathlib import Path

from pydantic import ValidationError

from satsuma_agents.building.solc import CompileError
from satsuma_agents.building.world import WorldStep, compile_world
from satsuma_agents.charter import Account, Charter, Claim, load_component, load_library
from satsuma_lab.commands import Mistake
from satsuma_lab.mission import Component, Mission
from satsuma_runtime import address_of, keyless, to_hex

CONTRACTS = Path(__file__).with_name("contracts")
ACCOUNTS = {name: address_of(keyless(name)) for name in ("timelock", "executor", "treasury", "minter")}


def write_charter(mission: Mission, brief: str, blueprints: bool) -> Charter:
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
                )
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
