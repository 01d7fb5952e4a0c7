"""The security reviewer: reads a build that has passed the mechanical gates, and may block it."""

from typing import Annotated, Literal

from pydantic import Field

from satsuma_agents.building.slither import Finding
from satsuma_agents.roles import UNTRUSTED, Form, Role, Untrusted
from satsuma_agents.roles.builder import Commission, HandedIn


class ReviewBrief(Form):
    commission: Commission
    attempt: int
    build: HandedIn
    """Everything under src/, with the manual and the deploy plan."""
    static_analysis: list[Annotated[Finding, UNTRUSTED]]
    """What Slither found below High impact. Much of it is noise: judge each."""
    mends: Untrusted | None = None
    """For a fix, the defect that it must remove."""
    earlier_blocks: list[Untrusted]
    """Why reviews blocked this build's earlier attempts."""


class Concern(Form):
    severity: Literal["critical", "high", "medium", "low"]
    """`critical` and `high` block the deployment."""
    location: str = Field(max_length=200)
    """The file and function, or the plan's step."""
    problem: str = Field(min_length=1, max_length=1200)
    """Who does what, and what is lost."""
    remedy: str = Field(max_length=600)

    @property
    def blocks(self) -> bool:
        return self.severity in ("critical", "high")


class Review(Form):
    files_read: list[str] = Field(max_length=40)
    """The path of every file in `build`."""
    summary: str = Field(min_length=1, max_length=3000)
    """What you checked, what you conclude, and what you could not judge."""
    concerns: list[Concern] = Field(max_length=30)


def check(brief: ReviewBrief, answer: Review) -> None:
    if unread := sorted({file.path for file in brief.build.files} - set(answer.files_read)):
        raise ValueError(f"a review covers every file, and files_read lacks {', '.join(unread)}")


SECURITY_REVIEWER = Role(
    "security_reviewer", ReviewBrief, Review, ("system", "security_reviewer"), check, max_tokens=32_000
)
