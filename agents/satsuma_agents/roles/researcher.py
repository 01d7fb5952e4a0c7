"""The researcher: says what, if anything, the objective needs next."""

from typing import Literal

from pydantic import Field

from satsuma_agents.roles import Form, Role, Untrusted
from satsuma_agents.roles.situation import EarlierRefusal, Situation


class Buildable(Form):
    """A component that can be commissioned."""

    name: str
    summary: str
    provides: list[str]
    requires: list[str]


class AbandonedBuild(Form):
    provides: list[str]
    last_refusal: Untrusted


class ResearchBrief(Form):
    situation: Situation
    components: list[Buildable]
    abandoned_builds: list[AbandonedBuild]
    refusals: list[EarlierRefusal]


class Transfer(Form):
    claim: str
    token: str
    """The token's name, as in the treasury's allowances."""
    amount: str = Field(pattern=r"^[1-9][0-9]{0,76}$")
    """In the token's smallest unit, as decimal digits."""


class BuildCase(Form):
    component: str
    budget: int


class OperationCase(Form):
    name: str = Field(min_length=1, max_length=60)
    uses: list[str] = Field(max_length=8)
    """Every claim that the operation depends on."""
    key_results: list[str] = Field(max_length=16)
    """The key results that it exists to move."""
    mandate_claim: str
    mandate_contract: str
    """The contract on Satsuma, of that claim, through which the operator acts."""
    budget: int
    review_period_s: int = Field(ge=60, le=86_400)
    funding: list[Transfer] = Field(max_length=8)
    """Tokens to move from the treasury before the operation opens. May be empty."""


class Research(Form):
    decision: Literal["build", "operate", "decline"]
    reason: str = Field(min_length=1, max_length=4000)
    """The case that the council will read. A decline names what already covers the need."""
    build: BuildCase | None
    """Given when the decision is `build`, and otherwise null."""
    operation: OperationCase | None
    """Given when the decision is `operate`, and otherwise null."""


def check(brief: ResearchBrief, answer: Research) -> None:
    expected = (answer.decision == "build", answer.decision == "operate")
    if (answer.build is not None, answer.operation is not None) != expected:
        raise ValueError("give `build` only for a build, and `operation` only to operate")
    if answer.build:
        _check_build(brief, answer.build)
    if answer.operation:
        _check_operation(brief.situation, answer.operation)


def _check_build(brief: ResearchBrief, case: BuildCase) -> None:
    component = next((each for each in brief.components if each.name == case.component), None)
    if component is None:
        raise ValueError(f"there is no component named {case.component!r}")
    taken = {claim.name for claim in brief.situation.ledger}
    if repeated := sorted(taken.intersection(component.provides)):
        raise ValueError(f"{repeated[0]} is already claimed")
    if missing := sorted(set(component.requires) - taken):
        raise ValueError(f"{component.name} requires {missing[0]}, which must be commissioned first")
    _check_budget(brief.situation, case.budget, brief.situation.treasury.build_attempt_cost)


def _check_operation(situation: Situation, case: OperationCase) -> None:
    if len(case.name.encode()) > 64:
        raise ValueError("the name is longer than 64 bytes")
    deployed = {claim.name: claim for claim in situation.ledger if claim.status == "Deployed"}
    if missing := sorted(set(case.uses) - deployed.keys()):
        raise ValueError(f"{missing[0]} is not deployed")
    if case.mandate_claim not in case.uses:
        raise ValueError("the mandate's claim must be among those that the operation uses")
    at_home = [each.name for each in deployed[case.mandate_claim].contracts if each.chain == "satsuma"]
    if case.mandate_contract not in at_home:
        raise ValueError(f"the contracts of {case.mandate_claim} on Satsuma are {at_home}")
    if unknown := sorted(set(case.key_results) - {each.name for each in situation.key_results}):
        raise ValueError(f"there is no key result named {unknown[0]!r}")
    if any(each.state != "Retired" and case.mandate_claim in each.uses for each in situation.operations):
        raise ValueError(f"a live operation already uses {case.mandate_claim}")
    left = {(each.claim, each.token): each.cap - each.funded for each in situation.treasury.allowances}
    for transfer in case.funding:
        key = (transfer.claim, transfer.token)
        if int(transfer.amount) > left.get(key, 0):
            raise ValueError(f"{transfer.claim} may be given {left.get(key, 0)} more of {transfer.token}")
        left[key] -= int(transfer.amount)
    _check_budget(situation, case.budget, situation.treasury.decision_cost)


def _check_budget(situation: Situation, budget: int, least: int) -> None:
    most = min(situation.treasury.free_compute, situation.treasury.max_budget)
    if not least <= budget <= most:
        raise ValueError(f"the budget must be between {least} and {most}")


RESEARCHER = Role("researcher", ResearchBrief, Research, prompts=("system", "researcher"), check=check)
