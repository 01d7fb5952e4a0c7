"""What earlier runs mean for this one, read from the ledger alone."""

from datetime import UTC, datetime, timedelta

from satsuma_agents.nightly.ledger import Entry, Ledger
from satsuma_agents.nightly.records import Candidate, Comprehension, Fate

WEEK = timedelta(days=7)
MAX_FAILURES = 3


def name_of(entry: Entry[Candidate]) -> str:
    """Such as `12.3`: the run, and the candidate's place in it."""
    return f"{entry.run}.{entry.key}"


def fates(ledger: Ledger) -> dict[str, str]:
    return {entry.record.candidate: entry.record.fate for entry in ledger.entries(Fate)}


def with_outcome(ledger: Ledger, *outcomes: str) -> list[Entry[Candidate]]:
    return [entry for entry in ledger.entries(Candidate) if entry.record.verdict.outcome in outcomes]


def waiting(ledger: Ledger) -> list[Entry[Candidate]]:
    settled = fates(ledger)
    return [entry for entry in with_outcome(ledger, "waiting") if name_of(entry) not in settled]


def barred(ledger: Ledger) -> list[Entry[Candidate]]:
    """What must not be proposed again: refused, still with a person, or closed or reverted by one."""
    settled = fates(ledger)
    return [
        entry
        for entry in with_outcome(ledger, "refused", "kept", "waiting")
        if settled.get(name_of(entry)) not in ("merged", "taken up")
    ]


def exhausted(ledger: Ledger, topic: str) -> bool:
    return (
        sum(entry.record.hypothesis.topic == topic for entry in with_outcome(ledger, "failed", "partial"))
        >= MAX_FAILURES
    )


def understood(ledger: Ledger, at: datetime | None = None) -> bool:
    """Whether the latest comprehension test was passed, and within the week."""
    tests = ledger.entries(Comprehension)
    return bool(tests) and not tests[-1].record.misses and (at or datetime.now(UTC)) - tests[-1].time < WEEK
