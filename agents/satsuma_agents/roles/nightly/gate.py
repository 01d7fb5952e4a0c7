"""The gate: a second mind's review of a change that has passed its proof."""

from typing import Literal

from pydantic import Field

from satsuma_agents.roles import Form, Role, Untrusted


class GateBrief(Form):
    title: Untrusted
    rationale: Untrusted
    proof: str
    """What was measured, in a container, on this exact change."""
    written_by_a_tool: bool
    """Whether the diff is exactly the linter's own fixes, or a revert that git made."""
    diff: Untrusted


class GateReview(Form):
    explanation: str = Field(min_length=1, max_length=3_000)
    decision: Literal["approve", "send back", "forbid"]


GATE = Role("gate", GateBrief, GateReview, prompts=("nightly/loop", "nightly/gate"))
