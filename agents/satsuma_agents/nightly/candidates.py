"""Takes one hypothesis to a commit, a verdict and, if it is proven, to where the contract says it lands."""

from functools import partial

from satsuma_agents.building.errors import clipped
from satsuma_agents.git import GitError
from satsuma_agents.minds import Unanswered
from satsuma_agents.nightly import memory
from satsuma_agents.nightly.boundary import ALWAYS_PROTECTED
from satsuma_agents.nightly.contract import REPLAY_FOLDER
from satsuma_agents.nightly.judgment import judge
from satsuma_agents.nightly.landing import land
from satsuma_agents.nightly.records import Candidate, Commit, Hypothesis, Landing, Verdict
from satsuma_agents.nightly.shift import Shift
from satsuma_agents.roles.nightly.implementer import IMPLEMENTER, File, ImplementationBrief

MAX_ATTEMPTS = 2
MAX_REBASES = 3
MAX_FILE_CHARACTERS = 60_000


def pursue(shift: Shift, key: str, hypothesis: Hypothesis, base: str, start: str | None = None) -> Candidate:
    """`start` is a commit on `base` to go on from: repairs that mend only part of the wall."""
    return shift.once(Candidate, key, partial(_pursue, shift, key, hypothesis, base, start or base))


def take_up(shift: Shift, key: str, waiting: Candidate, base: str) -> Candidate:
    """A candidate of an earlier night that now has its signature."""
    return shift.once(
        Candidate, key, partial(_see_through, shift, key, waiting.hypothesis, base, _diff(shift, waiting))
    )


def _pursue(shift: Shift, key: str, hypothesis: Hypothesis, base: str, start: str) -> Candidate:
    earlier = next(
        (e for e in memory.barred(shift.ledger) if e.record.hypothesis.topic == hypothesis.topic), None
    )
    if earlier or memory.exhausted(shift.ledger, hypothesis.topic):
        reason = f"It repeats {memory.name_of(earlier)}." if earlier else "It has failed on three nights."
        return Candidate(hypothesis=hypothesis, verdict=Verdict(outcome="skipped", reason=reason))
    refusals: list[str] = []
    for attempt in range(MAX_ATTEMPTS):
        step = f"{key} attempt {attempt + 1}"
        made = shift.once(Commit, step, partial(_implement, shift, hypothesis, start, refusals))
        if made.commit is None:
            reason = "\n".join([*refusals, made.reason])
            return Candidate(hypothesis=hypothesis, verdict=Verdict(outcome="failed", reason=reason))
        candidate = _see_through(shift, step, hypothesis, base, shift.clone.diff(base, made.commit))
        if candidate.verdict.outcome != "failed" or hypothesis.undoes:
            break
        refusals.append(candidate.verdict.reason)
    return candidate


def _implement(shift: Shift, hypothesis: Hypothesis, start: str, refusals: list[str]) -> Commit:
    clone, contract = shift.clone, shift.contract
    patch = shift.ledger.document(hypothesis.patch) if hypothesis.patch else b""
    files: dict[str, bytes | None] = {}
    if not hypothesis.undoes:
        plain = {path for path, mode in clone.modes(start).items() if mode.startswith("100")}
        shown = [path for path in hypothesis.paths if path in plain and not path.startswith(REPLAY_FOLDER)]
        brief = ImplementationBrief(
            title=hypothesis.title,
            rationale=hypothesis.rationale,
            promise=f"{hypothesis.measure} improves by {hypothesis.gain}",
            files=[
                File(
                    path=p,
                    content=clipped(clone.read(start, p).decode(errors="replace"), MAX_FILE_CHARACTERS),
                )
                for p in shown
            ],
            tool_patch=clipped(patch.decode(errors="replace"), MAX_FILE_CHARACTERS) or None,
            suites=[each.command for each in contract.suites][:30],
            tests=contract.tests,
            protected=[*ALWAYS_PROTECTED, *contract.protected],
            manifests=contract.manifests,
            refusals=list(refusals),
        )
        reply = shift.ask(IMPLEMENTER, brief)
        if isinstance(reply, Unanswered) or reply.answer.approach == "give up":
            return Commit(
                commit=None, reason=reply.reason if isinstance(reply, Unanswered) else reply.answer.summary
            )
        patch = patch if reply.answer.approach == "apply the tool's patch" else b""
        files = dict.fromkeys(reply.answer.delete)
        files |= {each.path: each.content.encode(errors="replace") for each in reply.answer.write}
    try:
        return Commit(commit=shift.commit(clone.tree(start, files, patch), start, "An attempt"))
    except GitError as error:
        return Commit(commit=None, reason=f"The change cannot be made: {error}")


def _see_through(shift: Shift, step: str, hypothesis: Hypothesis, base: str, diff: bytes) -> Candidate:
    """The person has the right of way: whenever the trunk moves, the change is put on it and judged again."""
    for turn in range(MAX_REBASES + 1):
        made = shift.once(Commit, f"{step} on {base}", partial(_place, shift, hypothesis, base, diff))
        if made.commit is None:
            return Candidate(hypothesis=hypothesis, verdict=Verdict(outcome="skipped", reason=made.reason))
        commit, diff = made.commit, shift.clone.diff(base, made.commit)
        verdict = shift.once(Verdict, commit, partial(judge, shift, hypothesis, base, commit))
        candidate = Candidate(
            hypothesis=hypothesis,
            verdict=verdict,
            commit=commit,
            diff=shift.ledger.store(diff),
            patch_id=shift.clone.patch_id(diff),
        )
        if verdict.outcome != "proven":
            return candidate
        landing = shift.once(Landing, commit, partial(land, shift, step.split()[0], candidate, base))
        if landing.where:
            kept = verdict.model_copy(update={"outcome": "kept"})
            return candidate.model_copy(update={"verdict": kept, "landed": landing.where})
        base = trunk_now(shift, f"{step} turn {turn}")
    moving = Verdict(outcome="skipped", reason=f"The trunk moved {MAX_REBASES + 1} times during its proof.")
    return Candidate(hypothesis=hypothesis, verdict=moving)


def trunk_now(shift: Shift, step: str) -> str:
    found = shift.once(
        Commit, f"the trunk at {step}", lambda: Commit(commit=shift.place.fetch(shift.start.trunk))
    )
    assert found.commit is not None
    return found.commit


def _place(shift: Shift, hypothesis: Hypothesis, base: str, diff: bytes) -> Commit:
    title = " ".join(hypothesis.title.split())
    message = f"{title}\n\n{hypothesis.rationale}\n\nWritten by Satsuma's nightly loop, in run {shift.run}.\n"
    try:
        return Commit(commit=shift.commit(shift.clone.tree(base, patch=diff), base, message))
    except GitError:
        return Commit(commit=None, reason="It no longer applies to the trunk.")


def _diff(shift: Shift, candidate: Candidate) -> bytes:
    assert candidate.diff is not None
    return shift.ledger.document(candidate.diff)
