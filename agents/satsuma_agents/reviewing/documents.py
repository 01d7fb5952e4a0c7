"""The reasoning behind a review's outcome, whose hash the vote records."""

from contextlib import suppress
from typing import Literal

from satsuma_agents.building.records import Document
from satsuma_agents.roles.evidence import Evidence
from satsuma_agents.roles.operation_reviewer import Outcome
from satsuma_runtime import Review, Satsuma


class ReviewReport(Document):
    kind: Literal["review"] = "review"
    review: int
    operation: int
    outcome: Outcome
    reason: str
    change: str | None
    confidence: int
    mind: str
    prompt_hash: str
    evidence: Evidence


def report_of(chain: Satsuma, review: Review) -> ReviewReport | None:
    """None if the review has no report. A vote can give any document as its reasoning."""
    with suppress(ValueError):
        return ReviewReport.decode(chain.documents[review.reasoning]) if review.reasoning else None
    return None
