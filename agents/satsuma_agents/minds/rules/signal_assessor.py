"""Sorts signals by a table of the reasons that a sound mandate gives in a bad market."""

from satsuma_agents.roles.signal_assessor import SignalBrief, Sorting
from satsuma_runtime import Cause, Severity

_OF_THE_MARKET = {"OutputTooLow", "PoolTooShallow", "TooLargeForPool", "PriceMoved", "TimedOut"}


def answer(brief: SignalBrief) -> Sorting:
    counted = ", ".join(f"{each.count} {each.reason or each.event}" for each in brief.sightings)
    if all(each.reason in _OF_THE_MARKET for each in brief.sightings):
        reason = f"{counted}. Each moved nothing, and the pool or the bridge explains each."
        return Sorting(reason=reason, cause=Cause.MARKET, impact=None, confidence=90)
    reason = f"{counted}. No market explains all of these, and rules cannot say what does."
    return Sorting(reason=reason, cause=Cause.DEFECT, impact=Severity.S2, confidence=25)
