"""Puts a proven commit where the contract says, and learns later what the person did with it.

No push is forced. A checked-out trunk is not moved over uncommitted work: the change lands on a branch.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from satsuma_agents.git import NO_HOOKS, Git, GitError
from satsuma_agents.github import GitHub, quoted
from satsuma_agents.nightly import memory
from satsuma_agents.nightly.records import Candidate, Fate, Landing
from satsuma_agents.nightly.shift import Shift

BRANCH_PREFIX = "nightly/"

_UNDER_WAY = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG")
_RECEIVER = f"git -c {NO_HOOKS} -c receive.denyCurrentBranch=updateInstead receive-pack"


def land(shift: Shift, key: str, candidate: Candidate, base: str) -> Landing:
    """It can be done twice, as after a crash, to the same effect."""
    commit, trunk, contract = candidate.commit, shift.start.trunk, shift.contract
    assert commit is not None
    words = re.findall(r"[a-z0-9]+", candidate.hypothesis.title.casefold())[:6]
    branch = BRANCH_PREFIX + "-".join([f"{shift.run}.{key}", *words])[:80]
    now = shift.place.fetch(trunk)
    if shift.clone.contains(now, commit):
        return Landing(where=trunk)
    if shift.place.repository.resolve(f"refs/heads/{branch}") != commit:
        if now == base and contract.land == "trunk" and not _in_the_way(shift, base, commit):
            with suppress(GitError):
                _push(shift, commit, trunk)
                return Landing(where=trunk)
        if shift.place.fetch(trunk) != base:
            return Landing(where=None)
        _push(shift, commit, branch)
    if contract.land == "pull-request" and contract.github:
        github = GitHub.from_environment()
        # Or the pull request would publish commits that the person has not.
        if shift.clone.contains(github.fetch(shift.clone, contract.github, trunk), base):
            github.push(shift.clone, contract.github, f"{commit}:refs/heads/{branch}")
            title, body = candidate.hypothesis.title, quoted(candidate.hypothesis.rationale)
            request = github.pull_request(
                contract.github, branch, trunk, title, f"{candidate.verdict.reason}\n\n{body}"
            )
            return Landing(where=request.url)
    return Landing(where=branch)


def _in_the_way(shift: Shift, base: str, commit: str) -> bool:
    """The work that git would not protect: an ignored file, and a rebase or a merge that is under way."""
    added = [Path(path) for path, how in shift.clone.changes(base, commit).items() if how == "A"]
    listed = shift.place.repository("worktree", "list", "--porcelain").splitlines()
    for tree in (Path(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree ")):
        if not tree.is_dir():
            continue
        state = Path(Git(tree)("rev-parse", "--absolute-git-dir"))
        if any((state / name).exists() for name in _UNDER_WAY):
            return True
        for path in added:
            parents = [tree / each for each in path.parents[:-1]]
            if os.path.lexists(tree / path) or any(each.is_file() or each.is_symlink() for each in parents):
                return True
    return False


def fates_since(shift: Shift, trunk: str) -> Iterator[Fate]:
    """What has become of the kept changes that the ledger does not yet know the end of."""
    known, clone = memory.fates(shift.ledger), shift.clone
    for entry in memory.with_outcome(shift.ledger, "kept"):
        name, kept = memory.name_of(entry), entry.record
        if (
            entry.run == shift.run
            or known.get(name) not in (None, "merged")
            or not (kept.commit and kept.diff)
        ):
            continue
        diff = shift.ledger.document(kept.diff)
        if known.get(name) == "merged" or clone.contains(trunk, kept.commit):
            # Whoever undid it, and however, the change now applies afresh.
            undone = _applies(shift, trunk, diff) and not _applies(
                shift, trunk, clone.diff(kept.commit, f"{kept.commit}^")
            )
            if undone or name not in known:
                yield Fate(candidate=name, fate="reverted" if undone else "merged")
        elif _applies(shift, trunk, clone.diff(kept.commit, f"{kept.commit}^")):  # Squashed or picked.
            yield Fate(candidate=name, fate="merged")
        elif _is_closed(shift, kept):
            yield Fate(candidate=name, fate="closed")


def _is_closed(shift: Shift, kept: Candidate) -> bool:
    where = kept.landed or ""
    if where.startswith("http") and shift.contract.github:
        return GitHub.from_environment().is_declined(shift.contract.github, int(where.rpartition("/")[2]))
    return where == shift.start.trunk or shift.place.repository.resolve(f"refs/heads/{where}") is None


def _applies(shift: Shift, commit: str, patch: bytes) -> bool:
    try:
        shift.clone.tree(commit, patch=patch)
    except GitError:
        return False
    return True


def _push(shift: Shift, commit: str, branch: str) -> None:
    shift.clone(
        "push",
        "--quiet",
        f"--receive-pack={_RECEIVER}",
        str(shift.place.root),
        f"{commit}:refs/heads/{branch}",
    )
