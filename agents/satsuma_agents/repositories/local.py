"""Brings a product's repository up to its story. Each step can be done again to the same effect."""

from collections.abc import Sequence
from pathlib import Path

from satsuma_agents.git import Git
from satsuma_agents.repositories.pages import files_of, version_name
from satsuma_agents.repositories.story import Story, Version

MAIN = "main"


def branch_of(version: Version) -> str:
    assert version.release.change is not None
    return f"fix/issue-{version.release.change.issue}-{version.document.hex()[:8]}"


def mirror(folder: Path, story: Story) -> Git:
    folder.mkdir(parents=True, exist_ok=True)
    git = Git(folder)
    git("init", "--quiet", "--template=", f"--initial-branch={MAIN}")
    for position in range(len(story.deployed)):
        if git.resolve(f"refs/tags/{version_name(position)}") is None:
            _release(git, story, story.deployed[: position + 1])
            git("tag", "--no-sign", version_name(position), f"refs/heads/{MAIN}")
    _advance(git, story, story.deployed, "Bring the issues up to date with the chain")
    for version in story.proposed:
        _branch(git, story, [*story.deployed, version])
    return git


def _release(git: Git, story: Story, versions: Sequence[Version]) -> None:
    change, name = versions[-1].release.change, version_name(len(versions) - 1)
    if change is None or len(versions) == 1:
        _advance(git, story, versions, f"Release {name}")
    else:
        fix = _branch(git, story, versions)
        _advance(git, story, versions, f"Release {name}: the chain shows issue {change.issue} resolved", fix)


def _branch(git: Git, story: Story, versions: Sequence[Version]) -> str:
    """The fix, as one commit on the release that was deployed when it was built."""
    reference, change = f"refs/heads/{branch_of(versions[-1])}", versions[-1].release.change
    assert change is not None
    if (commit := git.resolve(reference)) is None:
        tree, parent = git.tree(None, files_of(story, versions)), git("rev-parse", f"refs/heads/{MAIN}")
        commit = git.commit(tree, [parent], f"Mend issue {change.issue} by {change.path}")
        git("update-ref", reference, commit)
    return commit


def _advance(
    git: Git, story: Story, versions: Sequence[Version], message: str, merged: str | None = None
) -> None:
    """A person's uncommitted changes are never overwritten: git refuses, and says which."""
    reference, tree = f"refs/heads/{MAIN}", git.tree(None, files_of(story, versions))
    main = git.resolve(reference)
    if main and git("rev-parse", f"{main}^{{tree}}") == tree and (not merged or git.contains(main, merged)):
        return
    commit = git.commit(tree, [each for each in (main, merged) if each], message)
    if git("branch", "--show-current") == MAIN:
        git("merge", "--quiet", "--ff-only", "--no-verify-signatures", commit)
    else:
        git("update-ref", reference, commit)
