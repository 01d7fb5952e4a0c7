"""Copies a product's repository to GitHub, with an issue for each issue and a pull request for each fix."""

from satsuma_agents.git import Git
from satsuma_agents.github import GitHub
from satsuma_agents.repositories.local import MAIN, branch_of
from satsuma_agents.repositories.pages import issue_body, issue_title, version_name
from satsuma_agents.repositories.story import Story
from satsuma_runtime import IssueState

_SETTLED = (IssueState.RESOLVED, IssueState.DISMISSED)


def publish(github: GitHub, repository: str, git: Git, story: Story) -> None:
    """A pull request is opened before the main that merges it is pushed, so GitHub shows it merged."""
    github.private_repository(repository, f"{story.product}, written and maintained by a machine")
    if not github.has_branch(repository, MAIN):
        github.push(git, repository, f"refs/tags/{version_name(0)}:refs/heads/{MAIN}")
    filed = {
        index: github.issue(
            repository, f"satsuma issue {index}", issue_title(index, *each), issue_body(*each)
        )
        for index, each in story.issues.items()
        if each[1] or each[0].state in _SETTLED  # A breach gets its report a moment after it is opened.
    }
    fixes = {
        branch_of(each): each.release.change
        for each in (*story.deployed[1:], *story.proposed)
        if each.release.change
    }
    for branch, change in fixes.items():
        github.push(git, repository, f"refs/heads/{branch}:refs/heads/{branch}")
        cited = f"See #{filed[change.issue].number}. " if change.issue in filed else ""
        body = f"{cited}A machine wrote this. It is merged only once the chain shows the issue resolved."
        github.pull_request(repository, branch, MAIN, f"Mend issue {change.issue} by {change.path}", body)
    github.push(git, repository, f"refs/heads/{MAIN}:refs/heads/{MAIN}", "refs/tags/v1.0.*:refs/tags/v1.0.*")
    for branch, request in github.open_pull_requests(repository).items():
        if branch.startswith("fix/issue-") and branch not in fixes:  # Its proposal did not pass.
            github.close(repository, request.number)
    for index, issue in filed.items():
        if issue.open and story.issues[index][0].state in _SETTLED:
            github.close(repository, issue.number)
