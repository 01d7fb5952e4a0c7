"""Reviewing by rule: amend when a permitted change would help, and pause when none would."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from satsuma_agents.minds.rules import policy_writer
from satsuma_agents.roles.evidence import Evidence
from satsuma_agents.roles.operation_reviewer import Outcome, Recommendation, ReviewBrief

_MORE_ROOM = "Let the slippage allowed rise after each failure, as far as the mandate's floor."
_BACK_OFF = "After each failure in a row, halve the swap and wait longer."
_MIND_DEPTH = "Swap only while the live pool is near its proven depth, and take at most 0.5% of it."

# The failures in the mandate's `Outcome`, each with what a policy can do about it.
FAILURES: dict[object, tuple[str, tuple[str, ...]]] = {
    2: ("TimedOut", ()),
    3: ("OutputTooLow", (_MORE_ROOM, _BACK_OFF)),
    4: ("PoolTooShallow", (_MIND_DEPTH, _BACK_OFF)),
    5: ("TooLargeForPool", (_MIND_DEPTH, _BACK_OFF)),
    6: ("PriceMoved", (_BACK_OFF,)),
    7: ("BalanceTooLow", ("Sell no more than the books hold.",)),
    8: ("SwapReverted", ("Name as a hazard whatever makes a swap revert.", _BACK_OFF)),
}


def answer(brief: ReviewBrief) -> Recommendation:
    rejected = {each.outcome for each in brief.rejected}
    permitted = [each for each in _preferences(brief) if each[0] in brief.options]
    outcome, why = next((each for each in permitted if each[0] not in rejected), permitted[0])
    return Recommendation(
        reason=f"{_account(brief.evidence)[:2_000]} {why}"[:3_000],
        outcome=outcome,
        change=_change(brief.evidence) if outcome == "amend" else None,
        confidence=70,
    )


def _preferences(brief: ReviewBrief) -> Iterator[tuple[Outcome, str]]:
    """Best first. The last is always permitted."""
    evidence, conditions = brief.evidence, brief.evidence.conditions
    if evidence.closed_because is not None:
        unmet = ", ".join(each.name for each in brief.progress if not each.met)
        yield "retire", f"The operator has closed, with {unmet or 'no key result'} unmet."
        return
    obstacles = " ".join([*conditions.hazards, *["No message is being delivered."] * conditions.undelivered])
    improvable = _improvable(brief)
    if evidence.verdict == "Met" and evidence.need is None and not brief.paused:
        yield "continue", "The policy is working."
    if obstacles and all(each.met for each in brief.progress):
        yield "retire", "Every key result is met, so there is nothing to wait for."
    wanting = evidence.verdict == "Missed" or evidence.need is not None
    if wanting and improvable and (_remedies(evidence) or not obstacles):
        yield "amend", "The policy lacks safeguards that a policy can have."
    if obstacles:
        yield "pause", f"No policy could make progress now. {obstacles}"
    if not (brief.paused and obstacles):
        yield "continue", "Nothing stands in the way now, and nothing in the period calls for a change."
    if improvable:
        yield "amend", "It cannot go on as it is, and a better policy can be written."
    yield "retire", "Neither waiting nor another policy has let it meet its targets."


def _improvable(brief: ReviewBrief) -> bool:
    """Whether the policy in force differs from the best that rules can write for these terms."""
    with suppress(LookupError):
        return policy_writer.answer(brief.terms).policy != brief.policy
    return False


def _failures(evidence: Evidence) -> Counter[tuple[str, tuple[str, ...]]]:
    settled = [each.fields for each in evidence.events if each.event == "Settled"]
    outcomes = [each.get("outcome") for each in settled if not each.get("probe")]
    return Counter(FAILURES[each] for each in outcomes if each in FAILURES)


def _remedies(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(remedy for _, remedies in _failures(evidence) for remedy in remedies))


def _change(evidence: Evidence) -> str:
    return " ".join(_remedies(evidence)) or "Work toward every key result, within the mandate's own limits."


def _account(evidence: Evidence) -> str:
    misses = [f"{each.target}, but {each.value}" for each in evidence.findings if each.verdict == "Missed"]
    failures = [f"{count} {name}" for (name, _), count in _failures(evidence).items()]
    sentences = [
        f"The verdict on these {evidence.period_s} s is {evidence.verdict}.",
        misses and f"Missed: {'; '.join(misses)}.",
        failures and f"Swaps that ended badly, probes aside: {', '.join(failures)}.",
    ]
    return " ".join(each for each in sentences if isinstance(each, str))
