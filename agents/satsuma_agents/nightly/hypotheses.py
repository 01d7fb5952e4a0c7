"""Where hypotheses come from: a red wall, the linter, and the day's changes read through each lens."""

import re
from decimal import Decimal

from satsuma_agents.building.errors import clipped
from satsuma_agents.git import GitError
from satsuma_agents.minds import Unanswered
from satsuma_agents.nightly import boundary, memory
from satsuma_agents.nightly.brief import track_record
from satsuma_agents.nightly.causes import Cause, first_error, signature
from satsuma_agents.nightly.contract import LENS_FOLDER, LINT_FINDINGS, RED_SUITES, Lens, matches
from satsuma_agents.nightly.records import Findings, Hypothesis, Start
from satsuma_agents.nightly.shift import Shift
from satsuma_agents.roles.nightly.diagnostician import DIAGNOSTICIAN, Culprit, DiagnosisBrief
from satsuma_agents.roles.nightly.reader import READER, ReadingBrief

MAX_LOOK_BACK = 64
FIRST_NIGHT_COMMITS = 10
MAX_DIFF_CHARACTERS = 120_000
MAX_PATHS_LISTED = 2_000
MAX_BARRED_SHOWN = 50


def from_cause(shift: Shift, base: str, cause: Cause) -> Findings:
    """One hypothesis, however many checks the cause has turned red."""
    clone, culprit = shift.clone, _bisect(shift, base, cause)
    shared = {"lane": "repair", "measure": RED_SUITES, "gain": Decimal(len(cause.checks))}
    topic = f"{cause.signature} since {culprit or 'long ago'}"
    kept = {each.record.patch_id: each for each in memory.with_outcome(shift.ledger, "kept")}
    own = kept.get(clone.patch_id(clone.diff(f"{culprit}^", culprit))) if culprit else None
    patch = _undoing(shift, base, culprit, whole=own is not None) if culprit else None
    if own and patch:
        title = f"Revert {own.record.hypothesis.title}"
        rationale = (
            f"Kept change {memory.name_of(own)} has proved harmful: {first_error(cause.checks[0].excerpt)}"
        )
        undoing = {"title": title, "rationale": rationale, "patch": patch, "undoes": memory.name_of(own)}
        return Findings(hypotheses=[Hypothesis.model_validate({**shared, **undoing, "topic": topic})])

    brief = DiagnosisBrief(
        first_error=first_error(cause.checks[0].excerpt),
        red=[check.name for check in cause.checks],
        excerpts=[check.excerpt for check in cause.checks[:3]],
        culprit=Culprit(
            commit=culprit,
            message=clone("log", "-1", "--format=%B", culprit),
            diff=_shown(clone.diff(f"{culprit}^", culprit)),
            can_be_undone=patch is not None,
        )
        if culprit
        else None,
        paths=list(clone.modes(base))[:MAX_PATHS_LISTED],
    )
    reply = shift.ask(DIAGNOSTICIAN, brief)
    if isinstance(reply, Unanswered):
        return Findings(hypotheses=[], unanswered=reply.reason)
    return Findings(
        hypotheses=[
            Hypothesis.model_validate({**shared, **dict(reply.answer), "topic": topic, "patch": patch})
        ]
    )


def from_linter(shift: Shift, base: str) -> Findings:
    """The linter's own fixes, to the files that the loop is free to change."""
    clone, contract = shift.clone, shift.contract
    fixed = clone.tree(base, shift.prover.linted(base))
    free = [
        path
        for path, how in clone.changes(base, fixed).items()
        if boundary.rule(contract, {path: how}, lambda _: (b"", b""), understood=False).kind == "free"
    ]
    if not free:
        return Findings(hypotheses=[])
    patch = shift.ledger.store(clone.diff(base, fixed, *free))
    hypothesis = Hypothesis(
        lane="lint",
        topic=f"the linter's fixes to {', '.join(free)}",
        title="Apply the linter's safe fixes",
        rationale=f"The linter can mend findings in {len(free)} files by itself.",
        measure=LINT_FINDINGS,
        gain=Decimal(1),
        paths=free,
        patch=patch,
    )
    return Findings(hypotheses=[hypothesis])


def from_lens(shift: Shift, base: str, lens: Lens) -> Findings:
    changes, strategy = _days_changes(shift, base, lens), lens == "strategy"
    if not changes:
        return Findings(hypotheses=[])
    barred = [each.record.hypothesis.title for each in memory.barred(shift.ledger)][-MAX_BARRED_SHOWN:]
    brief = reading_brief(shift, shift.terms.files.get(f"{LENS_FOLDER}{lens}.md", ""), changes).model_copy(
        update={
            "room": shift.contract.lanes.get(lens, 0),
            "paths": tuple(shift.clone.modes(base))[:MAX_PATHS_LISTED],
            "do_not_repeat": tuple(barred),
            "track_record": track_record(shift.ledger) if strategy else None,
        }
    )
    reply = shift.ask(READER, brief)
    if isinstance(reply, Unanswered):
        return Findings(hypotheses=[], unanswered=reply.reason)
    return Findings(
        hypotheses=[
            Hypothesis(lane=lens, topic=" ".join(re.findall(r"\w+", each.title.casefold())), **dict(each))
            for each in reply.answer.hypotheses
        ]
    )


def reading_brief(shift: Shift, lens: str, changes: str) -> ReadingBrief:
    measures = [f"{name} ({better} is better)" for name, better in shift.contract.improvements.items()]
    return ReadingBrief(lens=lens, changes=changes, measures=measures, room=3)


def _days_changes(shift: Shift, base: str, lens: Lens) -> str:
    """Since this lens last read anything. The replay set is left out, since it is the lenses' judge."""
    readings = [each for each in shift.ledger.entries(Findings) if each.key == f"lens {lens}"]
    read = {each.run for each in readings if not each.record.unanswered}
    earlier = [each.record.base for each in shift.ledger.entries(Start) if each.run in read - {shift.run}]
    since = earlier[-1] if earlier else _history(shift, base, FIRST_NIGHT_COMMITS + 1)[-1]
    paths = [path for path in shift.clone.changes(since, base) if not path.startswith(".nightly/replay/")]
    return _shown(shift.clone.diff(since, base, *paths[:MAX_PATHS_LISTED])) if paths else ""


def _bisect(shift: Shift, base: str, cause: Cause) -> str | None:
    """The commit that brought this first error. It looks back in doubling strides, and then halves."""
    history = _history(shift, base, MAX_LOOK_BACK)

    def afflicted(back: int) -> bool:
        output = shift.prover.probe(history[back], cause.checks[0].name)
        return output is not None and signature(output) == cause.signature

    bad, good = 0, min(1, len(history) - 1)
    while good > bad and afflicted(good):
        bad, good = good, min(2 * good, len(history) - 1)
    while good - bad > 1:
        middle = (bad + good) // 2
        bad, good = (middle, good) if afflicted(middle) else (bad, middle)
    return history[bad] if good > bad else None


def _undoing(shift: Shift, base: str, culprit: str, whole: bool) -> str | None:
    """A patch that takes a commit back. A person's tests stay, whatever else of theirs goes."""
    changed = shift.clone.changes(culprit, f"{culprit}^")
    paths = [path for path in changed if whole or not matches(shift.contract.tests, path)]
    if not paths:
        return None
    patch = shift.clone.diff(culprit, f"{culprit}^", *paths)
    try:
        shift.clone.tree(base, patch=patch)
    except GitError:
        return None
    return shift.ledger.store(patch)


def _history(shift: Shift, base: str, most: int) -> list[str]:
    return shift.clone("rev-list", "--first-parent", f"--max-count={most}", base).split()


def _shown(diff: bytes) -> str:
    return clipped(diff.decode(errors="replace"), MAX_DIFF_CHARACTERS)
