"""The operation reviewer: recommends what should follow one period of an operation."""

from typing import Annotated, Literal

from pydantic import Field

from satsuma_agents.policy.document import Policy
from satsuma_agents.roles import UNTRUSTED, Form, Role, Untrusted
from satsuma_agents.roles.evidence import Evidence
from satsuma_agents.roles.policy_writer import PolicyBrief
from satsuma_agents.roles.situation import KeyResult, Verdict

Outcome = Literal["continue", "amend", "pause", "retire"]


class EarlierReview(Form):
    policy_version: int
    verdict: Verdict
    outcome: Outcome | Literal["superseded"]
    reason: Untrusted | None


class Rejected(Form):
    """A recommendation on this same period that was not adopted."""

    outcome: Outcome | None
    """Null if someone else proposed it."""
    reason: Untrusted


class ReviewBrief(Form):
    operation: int
    terms: PolicyBrief
    """What a policy writer would be told about the operation, and so what any policy could do."""
    progress: list[KeyResult]
    policy_version: int
    policy_age_s: int
    policy: Annotated[Policy | None, UNTRUSTED]
    """The policy in force. Null if its document cannot be read."""
    paused: bool
    """Whether an earlier review has paused the operation. If so, `continue` resumes it."""
    amendment: Untrusted | None
    """What has become of an amendment that an earlier review asked for, if it is not yet in force."""
    evidence: Evidence
    earlier: list[EarlierReview]
    """Oldest first."""
    excuses_left: int
    """How many more periods in a row may continue without meeting their targets."""
    options: list[Outcome]
    """What you may recommend."""
    rejected: list[Rejected]


class Recommendation(Form):
    reason: str = Field(min_length=1, max_length=3_000)
    """For the council: what the evidence shows, what caused it, and why this outcome follows."""
    outcome: Outcome
    change: str | None = Field(max_length=2_000)
    """With `amend`, what the new policy must do differently. Otherwise null."""
    confidence: int = Field(ge=0, le=100)
    """In percent."""


def check(brief: ReviewBrief, answer: Recommendation) -> None:
    if answer.outcome not in brief.options:
        raise ValueError(f"{answer.outcome} is not open to you; choose one of {', '.join(brief.options)}")
    if answer.outcome == "amend" and not answer.change:
        raise ValueError("say in `change` what the new policy must do differently")


OPERATION_REVIEWER = Role(
    "operation_reviewer", ReviewBrief, Recommendation, prompts=("system", "operation_reviewer"), check=check
)
