"""Tries a policy against the live chains, before anyone votes on it."""

from collections.abc import Callable, Collection, Iterator

from satsuma_agents.policy.document import Action, Policy
from satsuma_agents.policy.expression import PolicyError
from satsuma_agents.policy.readings import ChainReadings
from satsuma_agents.policy.situation import Situation
from satsuma_agents.policy.words import WrongResult, function_of
from satsuma_agents.roles import Form


class Rehearsed(Form):
    problems: list[str]
    """Each is a reason to refuse the policy."""
    notes: list[str]
    """What was tried, and what could not be, for the council."""


def rehearse(
    policy: Policy, readings: ChainReadings, mandate: str, kpis: Collection[str], act: Callable[[bytes], str]
) -> Rehearsed:
    """`act` tries a call of the mandate inside the operation: it says what happened, or raises."""
    if missing := list(dict.fromkeys(_missing(policy, readings, mandate, kpis))):
        return Rehearsed(problems=missing, notes=[])
    situation = Situation(policy, readings)
    problems, notes = [], []
    for name in policy.values():
        try:
            situation.value(name)
        except WrongResult as error:
            problems.append(str(error))
        except PolicyError as error:
            # Such as a share of an empty position. It matters only if a condition or a guard reaches it.
            notes.append(f"Not known now: {error}")
    signs = [(sign.name, sign.when) for sign in (*policy.hazards, *policy.needs)]
    for name, formula in (("wait_while", policy.wait_while), ("close_when", policy.close_when), *signs):
        try:
            notes.append(f"{name} is {bool(situation.evaluate(formula))} now.")
        except PolicyError as error:
            problems.append(f"{name} cannot be worked out now: {error}")
    for action in policy.actions:
        try:
            notes.append(f"Action {action.name}: {_try(action, situation, act)}")
        except PolicyError as error:
            problems.append(f"Action {action.name} fails now: {error}")
    return Rehearsed(problems=list(dict.fromkeys(problems)), notes=notes)


def _try(action: Action, situation: Situation, act: Callable[[bytes], str]) -> str:
    offer = situation.offer(action)
    if offer is None:
        return f"it is not offered now, so it was not sent; {_unguarded(action, situation)}"
    calldata = situation.calldata(action, offer.suggested)
    try:
        return act(calldata)
    except PolicyError as error:
        if not action.probe:
            raise
        return f"as a probe may, it failed: {error}"


def _unguarded(action: Action, situation: Situation) -> str:
    """A failure here refuses nothing, as the guard may exist to prevent it."""
    action = action.model_copy(update={"when": "1", "routine": True})  # No hazard stops a routine action.
    try:
        offer = situation.offer(action)
        if offer is None:
            return "a parameter has no value within its bounds."
        situation.calldata(action, offer.suggested)
    except PolicyError as error:
        return f"without its guard it fails: {error}"
    return "its arguments can be worked out."


def _missing(policy: Policy, readings: ChainReadings, mandate: str, kpis: Collection[str]) -> Iterator[str]:
    """Names that nothing on chain answers to, whether or not the policy would reach them now."""
    views = filter(None, [policy.in_flight, *(each.view for each in policy.kpis)])
    calls = [(read.contract, read.function) for read in policy.reads]
    calls += [(mandate, text) for text in (*(action.function for action in policy.actions), *views)]
    for contract, text in calls:
        try:
            if not readings.has(contract, function := function_of(text)):
                yield f"{contract} has no function {function.signature}"
        except PolicyError as error:
            yield str(error)
    own = [each.name for each in policy.kpis]
    yield from (f"the chain already has a KPI named {name!r}" for name in own if name in kpis)
    for name in (name for target in policy.targets for name in target.names()):
        if name not in (*kpis, *own):
            yield f"the target {name!r} is not measured; the chain's KPIs are {', '.join(kpis)}"
    for lookup, name in sorted(
        {each for _, expression, _ in policy.expressions() for each in expression.lookups}
    ):
        try:
            if lookup != "kpi":
                readings.look_up(lookup, name)
            elif name not in kpis:
                yield f"there is no KPI named {name!r}"
        except PolicyError as error:
            yield str(error)
