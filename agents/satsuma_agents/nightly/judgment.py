"""The judgment of one commit: the boundary, a signature, the proof, the promised gain, and the gate."""

import re
from decimal import Decimal

from satsuma_agents.building.errors import clipped
from satsuma_agents.git import GitError
from satsuma_agents.minds import Unanswered
from satsuma_agents.nightly import boundary, memory, replay, signatures
from satsuma_agents.nightly.contract import DEFECTS, LENS_FOLDER, RED_SUITES, REPLAY_MISSES, matches
from satsuma_agents.nightly.prover import Unhealthy
from satsuma_agents.nightly.records import Check, Hypothesis, Verdict, Wall
from satsuma_agents.nightly.shift import Shift
from satsuma_agents.roles.nightly.gate import GATE, GateBrief

MAX_DIFF_BYTES = 200_000
MAX_EXCERPT_CHARACTERS = 3_000


def judge(shift: Shift, hypothesis: Hypothesis, base: str, commit: str) -> Verdict:
    diff, changes = shift.clone.diff(base, commit), shift.clone.changes(base, commit)
    if not 0 < len(diff) <= MAX_DIFF_BYTES:
        return Verdict(outcome="failed", reason=f"A change must be from 1 to {MAX_DIFF_BYTES} bytes of diff.")
    if b"\nGIT binary patch\n" in diff and not _by_tools_alone(shift, hypothesis, base, commit):
        return Verdict(outcome="failed", reason="It changes a binary file, which no reviewer could read.")
    same, signed = shift.clone.patch_id(diff), signatures.is_signed(shift.place, diff, shift.contract.signers)
    barred = [
        each for each in memory.barred(shift.ledger) if not (signed and each in memory.waiting(shift.ledger))
    ]
    if earlier := next((each for each in barred if each.record.patch_id == same), None):
        return Verdict(outcome="skipped", reason=f"It is the same change as {memory.name_of(earlier)}.")

    def read(path: str) -> tuple[bytes, bytes]:
        return shift.clone.read(base, path), shift.clone.read(commit, path)

    # The loop may take back a test that it added itself, and nothing else is excused.
    undone = [
        shift.ledger.document(each.patch) for each in _stack(shift, hypothesis) if each.undoes and each.patch
    ]
    its_own = {
        p for patch in undone for p in re.findall(rb"^--- a/(.*)\n\+\+\+ /dev/null$", patch, re.MULTILINE)
    }
    judged = {p: how for p, how in changes.items() if not (how == "D" and p.encode() in its_own)}
    ruling = boundary.rule(shift.contract, judged, read, memory.understood(shift.ledger))
    if ruling.kind in ("refused", "later"):
        return Verdict(
            outcome="refused" if ruling.kind == "refused" else "skipped", reason=f"{ruling.clause}."
        )
    if ruling.kind == "signature" and not signed:
        return Verdict(outcome="waiting", reason=f"It needs a signature: {ruling.clause}.")

    before = shift.baseline(base)
    if ruling.kind == "signature":
        shift.prover.manifests_from = commit
    try:
        verdict = _prove(
            shift, hypothesis, before, shift.wall(commit), changes, signed=ruling.kind == "signature"
        )
    except Unhealthy as error:
        verdict = Verdict(outcome="failed", reason=f"With this change, {error}")
    return _gate(shift, hypothesis, base, commit, verdict) if verdict.outcome == "proven" else verdict


def _prove(
    shift: Shift, hypothesis: Hypothesis, before: Wall, after: Wall, changes: dict[str, str], signed: bool
) -> Verdict:
    was_red, is_red = _red(before), _red(after)
    if broken := [is_red[name] for name in is_red.keys() - was_red.keys()]:
        return _failed("It breaks", broken)
    was_flaky = {each.name for each in (*before.suites, *before.invariants) if each.state == "flaky"}
    flaky = [each for each in (*after.suites, *after.invariants) if each.state == "flaky"]
    if unsteady := [each for each in flaky if each.name not in was_flaky]:
        return _failed("It makes unreliable", unsteady)
    if is_red:
        if len(is_red) < len(was_red):
            return Verdict(
                outcome="partial",
                reason=f"It mends {len(was_red) - len(is_red)} of {len(was_red)} red checks.",
            )
        return _failed("It does not mend", list(is_red.values()))

    lenses = {
        p: shift.clone.read(after.commit, p).decode(errors="replace")
        for p in changes
        if p.startswith(LENS_FOLDER)
    }
    fewer_misses = replay.gain_of(shift, lenses) if lenses else Decimal(0)
    if fewer_misses is None or fewer_misses < 0:
        return Verdict(
            outcome="failed", reason="The replay set does not show the changed lens to be as good."
        )
    measured = {RED_SUITES: lambda: Decimal(len(was_red)), REPLAY_MISSES: lambda: fewer_misses}
    measured[DEFECTS] = lambda: _reproduced(shift, before, after, changes)
    gain = measured.get(hypothesis.measure, lambda: _moved(shift, hypothesis.measure, before, after))()
    promised = Decimal(1) if hypothesis.measure in (DEFECTS, RED_SUITES) else hypothesis.gain
    # What a person has signed for, such as a larger budget, need not show its worth in one night.
    if gain is None or (gain < promised and not signed):
        lack = "no new test fails without it" if hypothesis.measure == DEFECTS else f"the gain was {gain}"
        return Verdict(
            outcome="failed", reason=f"It promised to improve {hypothesis.measure} by {promised}, but {lack}."
        )
    return Verdict(
        outcome="proven",
        reason=f"The whole wall passes, and {hypothesis.measure} improves by {gain}.",
        gain=gain,
    )


def _reproduced(shift: Shift, before: Wall, after: Wall, changes: dict[str, str]) -> Decimal:
    """1 if the candidate's new tests fail on the code as it was."""
    tests = [path for path in changes if matches(shift.contract.tests, path)]
    if not tests:
        return Decimal(0)
    tree = shift.clone.tree(before.commit, patch=shift.clone.diff(before.commit, after.commit, *tests))
    unfixed = shift.wall(shift.commit(tree, before.commit, "The new tests, without the fix"))
    return Decimal(bool(unfixed.named("red") & before.named("green")))


def _moved(shift: Shift, measure: str, before: Wall, after: Wall) -> Decimal | None:
    if measure not in before.measures or measure not in after.measures:
        return None
    rise = after.measures[measure] - before.measures[measure]
    return rise if shift.contract.improvements[measure] == "higher" else -rise


def _stack(shift: Shift, hypothesis: Hypothesis) -> list[Hypothesis]:
    """A repair builds on the partial ones before it."""
    partial = [each for each in memory.with_outcome(shift.ledger, "partial") if each.run == shift.run]
    return [*(each.record.hypothesis for each in partial if hypothesis.lane == "repair"), hypothesis]


def _by_tools_alone(shift: Shift, hypothesis: Hypothesis, base: str, commit: str) -> bool:
    tree = base
    for each in _stack(shift, hypothesis):
        if each.patch is None:
            return False
        try:
            tree = shift.clone.tree(tree, patch=shift.ledger.document(each.patch))
        except GitError:
            return False
    return not shift.clone.changes(tree, commit)


def _gate(shift: Shift, hypothesis: Hypothesis, base: str, commit: str, proof: Verdict) -> Verdict:
    brief = GateBrief(
        title=hypothesis.title,
        rationale=hypothesis.rationale,
        proof=proof.reason,
        written_by_a_tool=_by_tools_alone(shift, hypothesis, base, commit),
        diff=shift.clone.diff(base, commit).decode(errors="replace"),
    )
    reply = shift.ask(GATE, brief)
    if isinstance(reply, Unanswered):
        return Verdict(
            outcome="skipped", reason=f"The gate gave no answer, which is not approval: {reply.reason}"
        )
    if reply.answer.decision == "approve":
        return proof
    reason = f"The gate, {reply.mind}: {reply.answer.explanation}"
    return Verdict(outcome="refused" if reply.answer.decision == "forbid" else "failed", reason=reason)


def _red(wall: Wall) -> dict[str, Check]:
    return {each.name: each for each in (*wall.suites, *wall.invariants) if each.state == "red"}


def _failed(words: str, checks: list[Check]) -> Verdict:
    checks = sorted(checks, key=lambda each: each.name)
    names = clipped(", ".join(each.name for each in checks), 300)
    return Verdict(
        outcome="failed", reason=f"{words} {names}.\n{clipped(checks[0].excerpt, MAX_EXCERPT_CHARACTERS)}"
    )
