"""Research by rule: commission what the unmet key results stand on, then operate it."""

from satsuma_agents.roles.researcher import (
    Buildable,
    BuildCase,
    OperationCase,
    Research,
    ResearchBrief,
    Transfer,
)
from satsuma_agents.roles.situation import Situation

DECISIONS = 500
REVIEW_PERIOD_S = 300


def answer(brief: ResearchBrief) -> Research:
    situation = brief.situation
    unmet = [each for each in situation.key_results if not each.met]
    names = ", ".join(each.name for each in unmet)
    components = _providers(brief.components, [each.claim for each in unmet if each.claim])
    if not components:
        return _decline(f"No component in the charter bears on what is unmet: {names or 'nothing'}.")

    ledger = {claim.name: claim for claim in situation.ledger}
    for component in components:
        if component.provides[0] not in ledger:
            return _commission(brief, component, names)
    needed = [ledger[name] for component in components for name in component.provides]
    if any(claim.status != "Deployed" for claim in needed):
        states = "; ".join(f"{claim.name} is {claim.status}" for claim in needed)
        return _decline(f"The ledger already covers every key result: {states}.")
    for operation in situation.operations:
        if operation.state != "Retired":
            return _decline(f"Operation {operation.operation} is {operation.state}, and covers {names}.")
    return _operate(situation, [claim.name for claim in needed], names)


def _providers(components: list[Buildable], claims: list[str]) -> list[Buildable]:
    """The components behind these claims, each after those that it requires."""
    found: list[Buildable] = []
    for component in components:
        if set(component.provides) & set(claims):
            chain = [*_providers(components, component.requires), component]
            found += [each for each in chain if each not in found]
    return found


def _commission(brief: ResearchBrief, component: Buildable, unmet: str) -> Research:
    for build in brief.abandoned_builds:
        if build.provides == component.provides:
            why = build.last_refusal[:3000]
            return _decline(f"The build of {component.name} was abandoned, and rules would repeat it: {why}")
    funds = brief.situation.treasury
    budget = _affordable(brief.situation, funds.build_attempt_cost * funds.max_build_attempts)
    if budget < funds.build_attempt_cost:
        return _decline(f"The treasury cannot pay for one attempt at {component.name}.")
    reason = (
        f"Nothing provides {' or '.join(component.provides)}, on which {unmet} depend. {component.summary}"
    )
    case = BuildCase(component=component.name, budget=budget)
    return Research(decision="build", reason=reason, build=case, operation=None)


def _operate(situation: Situation, uses: list[str], unmet: str) -> Research:
    measured = {each.claim for each in situation.key_results if not each.met}
    mandates = [
        (claim.name, contract.name)
        for claim in situation.ledger
        for contract in claim.contracts
        if claim.name in measured and contract.chain == "satsuma"
    ]
    budget = _affordable(situation, DECISIONS * situation.treasury.decision_cost)
    if not mandates:
        return _decline(f"No contract on Satsuma could act on {unmet}.")
    if budget < situation.treasury.decision_cost:
        return _decline("The treasury cannot pay for one decision.")
    case = OperationCase(
        name="Meet the key results",
        uses=uses,
        key_results=[each.name for each in situation.key_results],
        mandate_claim=mandates[0][0],
        mandate_contract=mandates[0][1],
        budget=budget,
        review_period_s=REVIEW_PERIOD_S,
        funding=[
            Transfer(claim=each.claim, token=each.token, amount=str(each.cap - each.funded))
            for each in situation.treasury.allowances
            if each.claim in uses and each.funded < each.cap
        ],
    )
    reason = f"{', '.join(uses)} are deployed, yet no operation is working on {unmet}."
    return Research(decision="operate", reason=reason, build=None, operation=case)


def _affordable(situation: Situation, wanted: int) -> int:
    return min(wanted, situation.treasury.max_budget, situation.treasury.free_compute)


def _decline(reason: str) -> Research:
    return Research(decision="decline", reason=reason, build=None, operation=None)
