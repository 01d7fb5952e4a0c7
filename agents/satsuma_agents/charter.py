"""The charter: all that the agents are told about a mission, in one document whose hash is on chain."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from satsuma_agents.building.abi import Entry
from satsuma_agents.building.lessons import MAX_LESSONS, Lesson
from satsuma_agents.building.plan import Plan
from satsuma_agents.building.records import (
    Address,
    ChainName,
    Document,
    Hex,
    Identifier,
    Name,
    Record,
    require_distinct,
)
from satsuma_agents.building.sources import Source, read_sources
from satsuma_agents.policy.document import Policy

LIBRARY_FOLDERS = ("interfaces", "testing", "world")
GOVERNANCE: dict[ChainName, str] = {"satsuma": "timelock", "tangerine": "executor"}


class Account(Record):
    """A keyless account that plans and tests know by name."""

    name: Name
    address: Address


class WorldCall(Record):
    sender: Address
    target: Address
    input: Hex
    value: int = Field(default=0, ge=0)


class WorldContract(Record):
    """A contract that exists from genesis, with what the gates need to make it again."""

    name: Name
    chain: ChainName
    address: Address
    description: str
    abi: list[Entry]
    init: Hex
    salt: Hex
    setup: list[WorldCall] = Field(default_factory=list)


class ClaimContract(Record):
    name: Name
    chain: ChainName
    interface: Identifier = Field(
        description="The interface, in the component's interface file, it implements."
    )
    custody: bool = Field(default=False, description="Whether the treasury's funds for the claim go here.")


class Claim(Record):
    name: Name
    contracts: list[ClaimContract] = Field(min_length=1)


class Product(Record):
    """What a builder hands in: `src/` and `test/`, the operating manual and the deploy plan."""

    sources: list[Source]
    manual: str
    plan: Plan


class Component(Record):
    """Something that can be commissioned."""

    name: Name
    summary: str
    provides: list[Claim] = Field(min_length=1)
    requires: list[Name]
    interface_file: str = Field(description="The name of a file in the library's satsuma/interfaces/.")
    conformance: list[Source] = Field(description="Tests that no builder is shown.")
    blueprint: Product | None = None
    existing: Product | None = Field(default=None, description="Code to take over, in place of a build.")
    lessons: list[Lesson] = Field(default=[], max_length=MAX_LESSONS, description="From earlier runs.")

    @property
    def interface_path(self) -> str:
        return f"satsuma/interfaces/{self.interface_file}"

    @property
    def contracts(self) -> list[ClaimContract]:
        return [contract for claim in self.provides for contract in claim.contracts]


class Charter(Document):
    brief: str
    accounts: list[Account]
    world: list[WorldContract]
    library: list[Source]
    components: list[Component]
    starting_policy: Policy | None = None
    """The policy under which root wants the first operation to begin."""

    def component(self, name: str) -> Component:
        return {component.name: component for component in self.components}[name]

    def provider(self, claim: str) -> Component | None:
        return next((c for c in self.components if any(claim == own.name for own in c.provides)), None)

    def prerequisites(self, component: Component) -> list[Component]:
        """The components that `component` stands on, directly or not, each after its own."""
        needed = set(component.requires)
        found = []
        for candidate in reversed(self._dependency_order()):
            if needed.intersection(claim.name for claim in candidate.provides):
                needed.update(candidate.requires)
                found.append(candidate)
        return found[::-1]

    def governance(self, chain: ChainName) -> str:
        return next(account.address for account in self.accounts if account.name == GOVERNANCE[chain])

    def _dependency_order(self) -> list[Component]:
        graph = {
            component.name: [provider.name for provider in map(self.provider, component.requires) if provider]
            for component in self.components
        }
        return [self.component(name) for name in TopologicalSorter(graph).static_order()]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        require_distinct("account", (account.name for account in self.accounts))
        require_distinct("world contract", (contract.name for contract in self.world))
        require_distinct("component", (component.name for component in self.components))
        require_distinct("claim", (claim.name for c in self.components for claim in c.provides))
        if missing := set(GOVERNANCE.values()) - {account.name for account in self.accounts}:
            raise ValueError(f"the accounts lack {', '.join(sorted(missing))}")
        for component in self.components:
            require_distinct(f"contract of {component.name}", (c.name for c in component.contracts))
            if all(source.path != component.interface_path for source in self.library):
                raise ValueError(
                    f"{component.name} needs {component.interface_path}, which the library lacks"
                )
            for claim in component.requires:
                if self.provider(claim) is None:
                    raise ValueError(f"{component.name} requires {claim}, which no component provides")
        try:
            self._dependency_order()
        except CycleError as cycle:
            raise ValueError(f"components require each other: {' -> '.join(cycle.args[1])}") from None
        return self


def load_library(contracts: Path) -> list[Source]:
    """The sources that builds import as `satsuma/<folder>/<file>`."""
    return [
        source
        for folder in LIBRARY_FOLDERS
        for source in read_sources(contracts / folder, f"satsuma/{folder}")
    ]


def load_product(folder: Path) -> Product:
    """Reads `src/`, `test/`, `MANUAL.md` and `plan.json`."""
    return Product(
        sources=read_sources(folder / "src", "src") + read_sources(folder / "test", "test"),
        manual=(folder / "MANUAL.md").read_text("utf-8-sig"),
        plan=Plan.model_validate_json((folder / "plan.json").read_text("utf-8-sig")),
    )


def load_component(
    contracts: Path,
    name: str,
    *,
    summary: str,
    provides: Sequence[Claim],
    requires: Sequence[str] = (),
    interface_file: str,
    with_blueprint: bool = True,
) -> Component:
    """Adds `conformance/<name>/` and, if it exists and is wanted, `blueprints/<name>/` to a description."""
    blueprint = contracts / "blueprints" / name
    return Component(
        name=name,
        summary=summary,
        provides=list(provides),
        requires=list(requires),
        interface_file=interface_file,
        conformance=read_sources(contracts / "conformance" / name, "conformance"),
        blueprint=load_product(blueprint) if with_blueprint and blueprint.is_dir() else None,
    )
