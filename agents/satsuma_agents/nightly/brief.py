"""The morning's brief, rendered from the ledger and nothing else."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from satsuma_agents.nightly import causes, memory
from satsuma_agents.nightly.contract import SELF_MODEL
from satsuma_agents.nightly.ledger import Entry, Ledger
from satsuma_agents.nightly.records import Candidate, Comprehension, End, Findings, Replay, Score, Start, Wall

OVERDUE = "**Overdue.**"
OVERDUE_DAYS = 3
TRAILING_RUNS = 7
MAX_LINE = 300

_MARKUP = re.compile(r"([\\`*\[\]<>|&@#!~]|(?<!\w)_|_(?!\w))")


def render(ledger: Ledger, now: datetime) -> str:
    starts = ledger.entries(Start)
    if not starts:
        return "There has been no run yet.\n"
    start, ends = starts[-1], ledger.entries(End, starts[-1].run)
    ending = (
        f"{ends[0].record.outcome} after {int((ends[0].time - start.time).total_seconds())} s"
        if ends
        else "not ended"
    )
    candidates = ledger.entries(Candidate, start.run)
    sections = {
        "For you to decide": list(decisions(ledger, now)) or ["Nothing."],
        "Kept": [_kept(each) for each in candidates if each.record.verdict.outcome == "kept"] or ["Nothing."],
        "Not kept": [_not_kept(each) for each in candidates if each.record.verdict.outcome != "kept"]
        or ["Nothing."],
        "The wall": list(_wall(ledger, start)),
        "Cost": [
            f"{c.role}, {text(c.mind)}: {c.calls} calls, ${c.cost_usd:.2f}"
            for end in ends
            for c in end.record.costs
        ]
        or ["Nothing."],
        "Track record": [track_record(ledger)],
        "Lanes": list(_lanes(ledger, start)),
        "The loop itself": [
            f"Replay set: {_score(ledger.entries(Replay, start.run))}",
            f"Comprehension test: {_score(ledger.entries(Comprehension))}",
        ],
    }
    parts = [f"# Nightly run {start.run}: {ending}"]
    parts += [
        f"## {title}\n\n" + "\n".join(f"- {line}" for line in lines) for title, lines in sections.items()
    ]
    return "\n\n".join(parts) + "\n"


def decisions(ledger: Ledger, now: datetime) -> Iterator[str]:
    """What only a person can settle. Each stays until they do."""
    for entry in memory.waiting(ledger):
        alarm = f"{OVERDUE} " * ((now - entry.time).days >= OVERDUE_DAYS)
        remedy = f"See and sign it with `satsuma nightly sign REPO {memory.name_of(entry)}`."
        yield f"{alarm}{_aged(entry, now)} {text(entry.record.verdict.reason)} {remedy}"
    ends = ledger.entries(End)
    if ends and (end := ends[-1].record).outcome != "finished":
        yield f"Run {ends[-1].run} ended early ({end.outcome}): {text(end.reason, 1_000)}"
    settled, trunks = memory.fates(ledger), {each.record.trunk for each in ledger.entries(Start)}
    for entry in memory.with_outcome(ledger, "kept"):
        if memory.name_of(entry) not in settled and entry.record.landed not in trunks:
            yield f"{_aged(entry, now)} Merge or close {entry.record.landed}."
    if ledger.entries(Comprehension) and not memory.understood(ledger, now):
        yield f"The comprehension test is overdue, so the loop may not change itself. Check `{SELF_MODEL}`."


def track_record(ledger: Ledger) -> str:
    ended = [entry.run for entry in ledger.entries(End)]
    if not ended:
        return "No run has ended yet."
    earlier = ended[-1 - TRAILING_RUNS : -1]
    trailing = f" The {len(earlier)} before it: {_figures(ledger, earlier)}." if earlier else ""
    return f"Run {ended[-1]}: {_figures(ledger, ended[-1:])}.{trailing}"


def text(words: str, limit: int = MAX_LINE) -> str:
    """One line in which nothing is markup, a link, a mention or a terminal's code."""
    plain = " ".join("".join(each if each.isprintable() else " " for each in words[: 4 * limit]).split())
    return _MARKUP.sub(r"\\\1", plain if len(plain) <= limit else plain[: limit - 3] + "...")


def _figures(ledger: Ledger, runs: list[int]) -> str:
    """A gain is a kept change whose promised improvement was measured, and which nobody has taken back."""
    settled = memory.fates(ledger)
    tried = [
        e
        for run in runs
        for e in ledger.entries(Candidate, run)
        if e.record.verdict.outcome in ("kept", "failed", "refused")
    ]
    gains = sum(
        e.record.verdict.outcome == "kept" and settled.get(memory.name_of(e)) not in ("closed", "reverted")
        for e in tried
    )
    cost = sum(
        (c.cost_usd for run in runs for end in ledger.entries(End, run) for c in end.record.costs), Decimal(0)
    )
    rate = (
        f"a hit rate of {100 * gains // len(tried)}% ({gains} of {len(tried)})" if tried else "nothing tried"
    )
    return f"{rate}, {f'{gains / cost:.2f} gains a dollar' if cost else 'at no cost'}"


def _wall(ledger: Ledger, start: Entry[Start]) -> Iterator[str]:
    walls = [
        each.record for each in ledger.entries(Wall, start.run) if each.record.commit == start.record.base
    ]
    if not walls:
        yield "The baseline was not run."
        return
    states = Counter(each.state for each in walls[0].suites)
    counts = ", ".join(f"{states[state]} {state}" for state in ("green", "red", "flaky"))
    yield f"At {start.record.base[:12]}: {counts}."
    for cause in causes.group([*walls[0].suites, *walls[0].invariants]):
        yield f"{len(cause.checks)} red from one cause: {text(causes.first_error(cause.checks[0].excerpt))}"
    if flaky := walls[0].named("flaky"):
        yield f"Flaky: {', '.join(sorted(flaky))}"


def _lanes(ledger: Ledger, start: Entry[Start]) -> Iterator[str]:
    used = Counter(each.record.hypothesis.lane for each in ledger.entries(Candidate, start.run))
    yield ", ".join(f"{lane} {used[lane]} of {cap}" for lane, cap in start.record.lanes.items())
    for entry in ledger.entries(Findings, start.run):
        if entry.record.unanswered:
            yield f"Not read ({text(entry.key)}): {text(entry.record.unanswered)}"


def _titled(entry: Entry[Candidate]) -> str:
    return f"{memory.name_of(entry)} {text(entry.record.hypothesis.title)}"


def _kept(entry: Entry[Candidate]) -> str:
    return f"{_titled(entry)}, on {entry.record.landed}. {text(entry.record.verdict.reason)}"


def _not_kept(entry: Entry[Candidate]) -> str:
    verdict = entry.record.verdict
    outcome = "refused, and never to be repeated" if verdict.outcome == "refused" else verdict.outcome
    return f"{_titled(entry)}: {outcome}. {text(verdict.reason)}"


def _score(entries: list[Entry[Replay]] | list[Entry[Comprehension]]) -> str:
    if not entries:
        return "not run."
    score: Score = entries[-1].record
    if not score.total:
        return "it has no cases."
    missed = f" Missed: {text('; '.join(score.misses))}." if score.misses else ""
    by = text(score.mind or "no mind")
    return f"{score.right} of {score.total} on {entries[-1].time:%Y-%m-%d}, by {by}.{missed}"


def _aged(entry: Entry[Candidate], now: datetime) -> str:
    days = (now - entry.time).days
    return f"{_titled(entry)}, waiting {days} day{'s' * (days != 1)}."
