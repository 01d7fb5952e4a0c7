"""Compiles a mission's world contracts for its charter and its genesis."""

from collections.abc import Sequence
from dataclasses import dataclass

from satsuma_agents.building.deployment import creation
from satsuma_agents.building.records import ChainName
from satsuma_agents.building.solc import compile_sources
from satsuma_agents.building.sources import Source, by_path
from satsuma_agents.charter import Account, WorldContract
from satsuma_runtime import keccak_256, to_hex

_FOLDER = "satsuma/world/"


@dataclass(frozen=True)
class WorldStep:
    """A contract of `satsuma/world/`. Its arguments are a plan's: `@<account>`, `@world.<earlier name>`."""

    name: str
    chain: ChainName
    contract: str
    description: str
    arguments: Sequence[str] = ()


def compile_world(
    steps: Sequence[WorldStep], library: Sequence[Source], accounts: Sequence[Account]
) -> list[WorldContract]:
    """Raises `CompileError` for a bad source and `ValueError` for a bad argument."""
    supplied = by_path(library)
    roots = [path for path in supplied if path.startswith(_FOLDER)]
    compilation = compile_sources(roots, supplied, {step.contract for step in steps})
    references = {account.name: account.address for account in accounts}
    world = []
    for step in steps:
        artifact = compilation.artifact(step.contract, _FOLDER)
        made = creation(
            artifact, step.arguments, to_hex(keccak_256(f"world.{step.name}".encode())), references
        )
        references[f"world.{step.name}"] = made.address
        world.append(
            WorldContract(
                name=step.name,
                chain=step.chain,
                address=made.address,
                description=step.description,
                abi=artifact.abi,
                init=made.init,
                salt=made.salt,
            )
        )
    return world
