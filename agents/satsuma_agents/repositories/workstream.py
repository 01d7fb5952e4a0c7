"""The workstream that keeps the repositories up to date. It proposes nothing."""

from functools import partial
from itertools import count
from pathlib import Path

from satsuma_agents.git import GitError
from satsuma_agents.github import GitHub, GitHubError
from satsuma_agents.jobs import Jobs
from satsuma_agents.loop.work import Blocked, Busy, Work
from satsuma_agents.repositories.hosted import publish
from satsuma_agents.repositories.local import mirror
from satsuma_agents.repositories.story import Story, proposed_releases, read_story
from satsuma_runtime import Head, Satsuma

FOLDER = "products"
RETRY_S = 600


class Repositories:
    """With an `organisation`, each is also private on GitHub, named after its product and chain."""

    def __init__(self, chain: Satsuma, jobs: Jobs, folder: Path, organisation: str | None = None) -> None:
        self._chain, self._jobs, self._folder = chain, jobs, folder / FOLDER
        self._organisation, self._suffix = organisation, chain.genesis_hash.hex()[:8]
        self._github = GitHub.from_environment(jobs.stopping) if organisation else None
        self._rounds = count()
        self._running: tuple[int, list[Story]] | None = None
        self._mirrored: object = None
        self._failure, self._retry_at_s = "", 0

    def next(self, head: Head) -> Work:
        if self._running is None:
            self._begin(head)
        if self._running is not None:
            number, stories = self._running
            failure = self._jobs.run((self, number), partial(self._write, stories), head.time_s)
            if failure is None:
                return Busy("The repositories are being written.")
            self._running, self._failure, self._retry_at_s = None, failure, head.time_s + RETRY_S
            return self.next(head)
        return Blocked(self._failure) if self._failure else None

    def _begin(self, head: Head) -> None:
        chain = self._chain
        builds = {name: each.build for name, each in chain.products.products(head).items()}
        issues = (chain.issues.open(head), chain.query("Issues", "IssueCount", at=head))
        state = (builds, issues, proposed_releases(chain, head) if issues[0] else {})
        if builds and (state != self._mirrored or (self._failure and head.time_s >= self._retry_at_s)):
            self._mirrored = state
            self._running = next(self._rounds), [read_story(chain, name, head) for name in builds]

    def _write(self, stories: list[Story]) -> str:
        """Why it failed, or nothing. GitHub's trouble holds up no local repository."""
        try:
            written = [(each, mirror(self._folder / each.product, each)) for each in stories if each.deployed]
            if self._github:
                for story, git in written:
                    publish(self._github, f"{self._organisation}/{story.product}-{self._suffix}", git, story)
        except (GitError, GitHubError, OSError) as error:
            return f"The repositories are behind the chain: {error}"
        return ""
