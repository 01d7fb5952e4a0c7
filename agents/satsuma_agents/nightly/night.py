"""One run, from the kill switch to the brief."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from satsuma_agents import minds
from satsuma_agents.git import GitError
from satsuma_agents.github import GitHub, GitHubError
from satsuma_agents.jobs import Jobs
from satsuma_agents.minds import Adviser, BudgetSpent, MindError, MindSettings
from satsuma_agents.minds.mind import Mind
from satsuma_agents.nightly import (
    candidates,
    causes,
    comprehension,
    hypotheses,
    memory,
    replay,
    sandbox,
    signatures,
)
from satsuma_agents.nightly.contract import LENSES, LINT_FINDINGS
from satsuma_agents.nightly.errors import SetupError, Stopped
from satsuma_agents.nightly.landing import fates_since
from satsuma_agents.nightly.ledger import Ledger
from satsuma_agents.nightly.place import Place, Terms
from satsuma_agents.nightly.prover import Prover
from satsuma_agents.nightly.records import (
    Comprehension,
    End,
    Fate,
    Findings,
    Replay,
    RoleCost,
    Start,
    Wall,
)
from satsuma_agents.nightly.shift import Shift
from satsuma_agents.roles.nightly import ROLE_NAMES

FAILURES = (SetupError, GitError, GitHubError, MindError, *sandbox.ENGINE_ERRORS)


def read_terms(place: Place, ledger: Ledger) -> Terms:
    starts = ledger.entries(Start)
    terms = place.terms(starts[-1].record.trunk if starts else None)
    replay.read_cases(terms)
    return terms


def check(place: Place) -> Wall:
    """The baseline alone. It asks no mind and records nothing."""
    with place.held(), _engine(place) as engine:
        terms = read_terms(place, Ledger(place.folder))
        prover = Prover(engine, place.clone, terms, place.heed_switch)
        prover.manifests_from = base = place.fetch(terms.contract.trunk)
        return prover.wall(base)


def run_night(place: Place, settings: MindSettings, given: Mapping[str, Mind] | None = None) -> End:
    """Start a run, or go on with one that was killed. Raises only if it cannot start.

    `given` are minds of the caller's own making, by role.
    """
    place.heed_switch()
    with place.held(), _engine(place) as engine, closing(Jobs()) as jobs:
        ledger = Ledger(place.folder)
        minds.preflight(settings, ROLE_NAMES)
        run, start = _start(place, ledger)
        settings = replace(settings, max_cost_usd=min(settings.max_cost_usd, start.budget_usd))
        adviser = Adviser(place.folder / "runs" / str(run), jobs, settings, given)
        ending = {"outcome": "finished", "reason": ""}
        try:
            _work(Shift(place, ledger, run, start, engine, adviser))
        except Stopped as stop:
            ending = {"outcome": "stopped", "reason": str(stop)}
        except BudgetSpent:
            ending = {
                "outcome": "budget spent",
                "reason": f"the next call could pass ${settings.max_cost_usd}",
            }
        except FAILURES as error:
            ending = {"outcome": "failed", "reason": str(error)}
        costs = [
            RoleCost(role=s.role, mind=s.mind, calls=s.calls, cost_usd=s.cost_usd)
            for s in adviser.journal.spending()
        ]
        ledger.append(run, "", end := End.model_validate({**ending, "costs": costs}))
        return end


@contextmanager
def _engine(place: Place) -> Iterator[sandbox.Engine]:
    with sandbox.connect(place.label, place.heed_switch) as engine:
        engine.sweep()
        yield engine


def _start(place: Place, ledger: Ledger) -> tuple[int, Start]:
    starts = ledger.entries(Start)
    if starts and not ledger.entries(End, starts[-1].run):
        return starts[-1].run, starts[-1].record
    terms = read_terms(place, ledger)
    contract = terms.contract
    if contract.land == "pull-request":
        GitHub.from_environment()
    start = Start(
        trunk=contract.trunk,
        base=place.fetch(contract.trunk),
        terms=ledger.store(terms.model_dump_json().encode()),
        lanes=contract.lanes,
        budget_usd=contract.budget_usd,
    )
    ledger.append(len(starts) + 1, "", start)
    return len(starts) + 1, start


def _work(shift: Shift) -> None:
    base, keys = shift.start.base, map(str, range(1, 1000))
    wall = shift.baseline(base)
    for fate in list(fates_since(shift, base)):
        shift.ledger.append(shift.run, "", fate)
    if not memory.understood(shift.ledger, datetime.now(UTC) + timedelta(days=1)):  # Before it lapses.
        shift.once(Comprehension, "", partial(comprehension.examine, shift))
    shift.once(Replay, "", partial(replay.score, shift, {}))

    _take_up_signed(shift, green=not _causes(wall))
    base = candidates.trunk_now(shift, "the repairs")
    wall = shift.baseline(base)
    if _causes(wall):
        _repair(shift, base, wall, keys)
        base = candidates.trunk_now(shift, "the end of the repairs")
        wall = shift.baseline(base)
    if not _causes(wall):  # A red wall admits only repairs.
        _improve(shift, base, wall, keys)


def _take_up_signed(shift: Shift, green: bool) -> None:
    """A signed candidate goes on waiting until it has had a real verdict."""
    for entry in memory.waiting(shift.ledger):
        name, diff = memory.name_of(entry), shift.ledger.document(entry.record.diff or "")
        admitted = entry.run < shift.run and (green or entry.record.hypothesis.lane == "repair")
        if admitted and signatures.is_signed(shift.place, diff, shift.contract.signers):
            key = f"signed-{name}"
            taken = candidates.take_up(shift, key, entry.record, candidates.trunk_now(shift, key))
            if taken.verdict.outcome != "skipped" or taken.commit is None:
                shift.once(Fate, name, partial(Fate, candidate=name, fate="taken up"))


def _repair(shift: Shift, base: str, wall: Wall, keys: Iterator[str]) -> None:
    """Repairs build on each other, since nothing lands until the whole wall passes."""
    start, tried = None, list[str]()
    for _ in range(shift.contract.lanes.get("repair", 0)):
        left = {f"cause {each.signature} in {each.checks[0].name}": each for each in _causes(wall)}
        if (step := next((each for each in left if each not in tried), None)) is None:
            return
        tried.append(step)
        for hypothesis in shift.once(
            Findings, step, partial(hypotheses.from_cause, shift, base, left[step])
        ).hypotheses:
            candidate = candidates.pursue(shift, next(keys), hypothesis, base, start)
            if candidate.verdict.outcome == "kept":
                if undone := hypothesis.undoes:
                    shift.once(Fate, f"undoing {undone}", partial(Fate, candidate=undone, fate="reverted"))
                return
            if candidate.verdict.outcome == "partial" and candidate.commit:
                start, wall = candidate.commit, shift.wall(candidate.commit)


def _causes(wall: Wall) -> list[causes.Cause]:
    return causes.group([*wall.suites, *wall.invariants])


def _improve(shift: Shift, base: str, wall: Wall, keys: Iterator[str]) -> None:
    lanes, found, used = shift.contract.lanes, [], Counter[str]()
    if lanes.get("lint") and wall.measures.get(LINT_FINDINGS):
        found.append(shift.once(Findings, "linter", partial(hypotheses.from_linter, shift, base)))
    for lens in filter(lanes.get, LENSES):
        found.append(shift.once(Findings, f"lens {lens}", partial(hypotheses.from_lens, shift, base, lens)))
    for hypothesis in (each for findings in found for each in findings.hypotheses):
        used[hypothesis.lane] += 1
        if used[hypothesis.lane] <= lanes[hypothesis.lane]:
            key = next(keys)
            candidates.pursue(shift, key, hypothesis, candidates.trunk_now(shift, key))
