"""GitHub, through githubkit.

Every method looks before it makes, and only whole methods are retried. So a request whose answer was lost
never files anything twice. Some wait out rate limits: call them from a job.
"""

import base64
import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from satsuma_agents.git import Git

TOKEN_VARIABLE, URL_VARIABLE = "GITHUB_TOKEN", "GITHUB_API_URL"
TIMEOUT_S = 30
MAX_ATTEMPTS = 6
MAX_PAUSE_S = 3_600
MAX_TITLE, MAX_BODY = 250, 60_000

T = TypeVar("T")


class GitHubError(Exception):
    """The message names the cause."""


@dataclass(frozen=True)
class Filed:
    """An issue or a pull request."""

    number: int
    url: str
    open: bool


def quoted(text: str) -> str:
    """Markdown that shows `text` as it is, so that nothing in it links, mentions or closes anything."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


class GitHub:
    """A repository is named `owner/name`."""

    def __init__(self, token: str, url: str | None = None, stopping: threading.Event | None = None) -> None:
        import githubkit

        self._token, self._stopping = token, stopping or threading.Event()
        self._client = githubkit.GitHub(
            token, base_url=url, timeout=TIMEOUT_S, auto_retry=False, http_cache=False
        )

    @classmethod
    def from_environment(cls, stopping: threading.Event | None = None) -> Self:
        if not (token := os.environ.get(TOKEN_VARIABLE)):
            raise GitHubError(f"GitHub needs a token: set {TOKEN_VARIABLE}")
        return cls(token, os.environ.get(URL_VARIABLE), stopping)

    def check_organisation(self, organisation: str) -> None:
        self._retried(lambda: self._client.rest.orgs.get(organisation))

    def private_repository(self, repository: str, description: str) -> None:
        from githubkit.exception import RequestFailed

        repos, (owner, name) = self._client.rest.repos, repository.split("/")

        def ensure() -> Any:
            try:
                return repos.get(owner, name).json()
            except RequestFailed as failure:
                if failure.response.status_code != 404:
                    raise
            return repos.create_in_org(owner, name=name, description=description, private=True).json()

        if not self._retried(ensure)["private"]:
            raise GitHubError(f"{repository} is public: make it private, or remove it")

    def push(self, git: Git, repository: str, *refspecs: str) -> None:
        """Never forced."""
        self._transfer(git, "push", repository, *refspecs)

    def fetch(self, git: Git, repository: str, branch: str) -> str:
        """Where a branch stands on GitHub."""
        self._transfer(git, "fetch", repository, f"+refs/heads/{branch}:refs/github")
        return git("rev-parse", "refs/github")

    def has_branch(self, repository: str, branch: str) -> bool:
        owner, name = repository.split("/")
        listing = partial(self._every, self._client.rest.repos.list_branches, owner=owner, repo=name)
        return any(each["name"] == branch for each in self._retried(listing))

    def open_pull_requests(self, repository: str) -> dict[str, Filed]:
        """By branch."""
        owner, name = repository.split("/")
        listing = partial(self._every, self._client.rest.pulls.list, owner=owner, repo=name, state="open")
        return {each["head"]["ref"]: _filed(each) for each in self._retried(listing)}

    def issue(self, repository: str, key: str, title: str, body: str) -> Filed:
        """The issue that `key` names, filed if there is none."""
        issues, (owner, name), mark = self._client.rest.issues, repository.split("/"), f"<!-- {key} -->"

        def ensure() -> Any:
            filed = self._every(issues.list_for_repo, owner=owner, repo=name, state="all")
            known = (each for each in filed if (each.get("body") or "").startswith(mark))
            text = f"{mark}\n{body}"[:MAX_BODY]
            return next(known, None) or issues.create(owner, name, title=title[:MAX_TITLE], body=text).json()

        return _filed(self._retried(ensure))

    def pull_request(self, repository: str, branch: str, base: str, title: str, body: str) -> Filed:
        """The pull request from `branch`, opened if there has been none."""
        pulls, (owner, name) = self._client.rest.pulls, repository.split("/")
        title, body = title[:MAX_TITLE], body[:MAX_BODY]

        def ensure() -> Any:
            known = self._every(pulls.list, owner=owner, repo=name, head=f"{owner}:{branch}", state="all")
            return (
                next(iter(known), None)
                or pulls.create(owner, name, head=branch, base=base, title=title, body=body).json()
            )

        return _filed(self._retried(ensure))

    def is_declined(self, repository: str, number: int) -> bool:
        """Whether a pull request was closed without being merged."""
        owner, name = repository.split("/")
        request = self._retried(lambda: self._client.rest.pulls.get(owner, name, number)).json()
        return request["state"] == "closed" and not request["merged"]

    def close(self, repository: str, number: int) -> None:
        """An issue or a pull request."""
        owner, name = repository.split("/")
        self._retried(lambda: self._client.rest.issues.update(owner, name, number, state="closed"))

    def _transfer(self, git: Git, verb: str, repository: str, *refspecs: str) -> None:
        """The token goes in git's environment, where no listing of processes shows it."""
        owner, name = repository.split("/")
        url = self._retried(lambda: self._client.rest.repos.get(owner, name)).json()["clone_url"]
        credentials = base64.b64encode(f"x-access-token:{self._token}".encode()).decode()
        settings = {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{url}.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {credentials}",
        }
        git(verb, "--quiet", "--", url, *refspecs, environment=settings)

    def _every(self, listing: Callable[..., Any], **filters: Any) -> list[Any]:
        return list(self._client.rest.paginate(listing, lambda page: page.json(), per_page=100, **filters))

    def _retried(self, work: Callable[[], T]) -> T:
        from githubkit.exception import RateLimitExceeded, RequestError, RequestFailed

        for attempt in range(MAX_ATTEMPTS):
            pause_s = float(2**attempt)
            try:
                return work()
            except RateLimitExceeded as limit:
                cause, pause_s = "its rate limit holds", limit.retry_after.total_seconds()
            except RequestFailed as failure:
                status, request = failure.response.status_code, failure.request
                cause = f"it answered {status} to {request.method} {request.url.path}"
                if status < 500:
                    raise GitHubError(
                        f"GitHub: {cause}: check the name, and that {TOKEN_VARIABLE} may do this"
                    ) from None
            except RequestError as error:
                cause = f"it cannot be reached ({type(error.exc).__name__})"
            if attempt + 1 < MAX_ATTEMPTS and self._stopping.wait(min(pause_s, MAX_PAUSE_S)):
                break
        raise GitHubError(f"GitHub: {cause}: try again later")


def _filed(record: Any) -> Filed:
    return Filed(record["number"], record["html_url"], record["state"] == "open")
