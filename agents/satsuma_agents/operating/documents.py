"""What the operator publishes. These explain; the mandate's own counters are the record."""

from collections.abc import Sequence
from typing import Literal

from satsuma_agents.building.records import Document
from satsuma_agents.roles.operator import Argument, Reading

BY_POLICY = "policy (not a model)"
RESTART = "restart"
"""The action that records why the operator began again under a new policy. Nothing is sent."""

Cause = Literal["close-condition", "budget-spent", "no-answer", "bad-policy", "stalled", "policy-need"]


class DecisionDocument(Document):
    kind: Literal["decision"] = "decision"
    operation: int
    policy_version: int
    action: str
    explanation: str
    counters: list[Reading]
    mind: str = BY_POLICY
    probe: bool = False
    parameters: Sequence[Argument] = ()
    readings: Sequence[Reading] = ()
    confidence: int | None = None
    prompt_hash: str | None = None
    dropped: str | None = None
    """Why the action was not sent after all."""


class Notice(Document):
    """Why the operator closed, or what it needs."""

    kind: Literal["closing", "need"]
    operation: int
    policy_version: int
    cause: Cause
    reason: str
    counters: list[Reading]
