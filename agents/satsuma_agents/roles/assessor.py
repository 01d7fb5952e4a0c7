"""The assessor: says what must stay true of a deployed product, what to watch, and how it can be changed."""

import re
from collections.abc import Iterator

from pydantic import Field

from satsuma_agents.building.plan import ChangePath
from satsuma_agents.building.records import require_distinct
from satsuma_agents.building.sources import Source
from satsuma_agents.ownership.documents import Binding, KeeperCall, Property, Signal
from satsuma_agents.ownership.formulas import Compiled, Known
from satsuma_agents.roles import Form, Role, Untrusted
from satsuma_agents.roles.builder import HandedIn
from satsuma_runtime import FixPath


class ContractFacts(Form):
    name: str
    custody: bool
    """Whether the treasury's funds go here."""
    real_paths: list[FixPath]
    """What probing its deployed code found. Whether it is stateless cannot be probed."""
    events: list[str]


class ManifestBrief(Form):
    product: str
    specification: list[Source]
    """Root's interface file, whose comments say what the product must do."""
    build: HandedIn
    """The deployed sources, with their manual and deploy plan."""
    contracts: list[ContractFacts]
    scope: list[Known]
    """What a formula may name: the product's contracts, which have a `claim`, and the world's."""
    dependencies: list[str]
    """The other products' contracts that this one stands on."""
    refusals: list[Untrusted]
    """Why earlier drafts were turned down, by a trial on the chains or by the council."""


class ContractView(Form):
    name: str
    holds_funds: bool
    """Whether it, or a contract that it created, keeps anyone's tokens between calls."""
    change_paths: list[ChangePath] = Field(max_length=3)
    """What the manual and the plan claim, even if `real_paths` disagrees."""


class ManifestAnswer(Form):
    summary: str = Field(min_length=1, max_length=2000)
    """For the council: what the invariants guard, and what they cannot."""
    contracts: list[ContractView]
    invariants: list[Property] = Field(max_length=8)
    signals: list[Signal] = Field(max_length=8)
    keeper_calls: list[KeeperCall] = Field(max_length=8)
    bindings: list[Binding] = Field(max_length=8)


def check(brief: ManifestBrief, answer: ManifestAnswer) -> None:
    if sorted(each.name for each in answer.contracts) != sorted(each.name for each in brief.contracts):
        raise ValueError(f"describe each of {', '.join(each.name for each in brief.contracts)} once")
    require_distinct("invariant", (each.name for each in answer.invariants))
    faults = [*_in_contracts(brief, answer), *_in_invariants(brief, answer), *_in_upkeep(brief, answer)]
    if faults:
        raise ValueError("; ".join(faults))


def _in_contracts(brief: ManifestBrief, answer: ManifestAnswer) -> Iterator[str]:
    custodians = {each.name for each in brief.contracts if each.custody}
    for each in answer.contracts:
        if "stateless" in each.change_paths and (each.holds_funds or each.name in custodians):
            yield f"{each.name} holds funds, so it is not stateless, whatever its manual says"


def _in_invariants(brief: ManifestBrief, answer: ManifestAnswer) -> Iterator[str]:
    if not answer.invariants:
        yield "a manifest needs at least one invariant"
    for each in answer.invariants:
        try:
            weakness = Compiled(each.formula, brief.scope).weakness()
        except ValueError as error:
            weakness = f"it cannot be encoded: {error}"
        if weakness:
            yield f"invariant {each.name}: {weakness}"


def _in_upkeep(brief: ManifestBrief, answer: ManifestAnswer) -> Iterator[str]:
    own = {each.name: each for each in brief.scope if each.claim}
    events = {each.name: each.events for each in brief.contracts}

    def lacks(contract: str, signature: str, returns: str = "") -> Iterator[str]:
        found = own[contract].function(signature) if contract in own else None
        if not found or returns not in ("", found.returns):
            yield f"{contract} has no {signature}{returns}"

    for signal in answer.signals:
        field = rf".*\buint\d+( indexed)? {re.escape(signal.field)}[,)]" if signal.field else ""
        declared = re.compile(rf"event {re.escape(signal.event)}(?=\(){field}")
        if not any(map(declared.match, events.get(signal.contract, []))):
            yield f"{signal.contract} has no event {signal.event}, or it lacks the number {signal.field}"
    for keeper in answer.keeper_calls:
        yield from lacks(keeper.contract, keeper.when, "(bool)")
        yield from lacks(keeper.contract, keeper.call)
    for binding in answer.bindings:
        yield from lacks(binding.contract, binding.view, "(address)")
        if binding.setter:
            yield from lacks(binding.contract, binding.setter)
        if binding.to not in brief.dependencies:
            yield f"{binding.to} is not among the dependencies"


ASSESSOR = Role("assessor", ManifestBrief, ManifestAnswer, ("system", "assessor"), check)
