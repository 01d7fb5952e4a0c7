"""The operator: picks one of the actions that a policy offers, or holds."""

from typing import Annotated

from pydantic import Field

from satsuma_agents.policy.document import HOLD, Integer
from satsuma_agents.policy.targets import Target
from satsuma_agents.roles import UNTRUSTED, Form, Role


class Reading(Form):
    name: str
    value: int | None
    """Null if it cannot be read now."""


class Range(Form):
    name: str
    minimum: int
    maximum: int
    suggested: int
    """What the policy's writer would choose."""


class OfferedAction(Form):
    name: str
    probe: bool
    """Whether it is meant to be refused or to fail, as a test of that path."""
    parameters: list[Range]


class Guidance(Form):
    advice: str
    meanings: list[str]
    targets: list[Target]


class OperatorBrief(Form):
    objective: str
    operation: int
    policy_version: int
    guidance: Annotated[Guidance, UNTRUSTED]
    """From the policy that the council approved: how to choose, what each name means, and the targets."""
    kpis: list[Reading]
    """The chain's own readings of the targets."""
    readings: list[Reading]
    counters: list[Reading]
    actions: list[OfferedAction]
    """Those that the policy allows now, in its order of preference."""
    unanswered: int
    """How many times in a row you have just given no usable answer."""


class Argument(Form):
    name: str
    value: Integer
    """Decimal digits, within the parameter's range."""


class Decision(Form):
    explanation: str = Field(min_length=1, max_length=2_000)
    """Two or three sentences that name the readings behind the choice."""
    action: str
    """The name of one offered action, or `hold`."""
    parameters: list[Argument]
    """One for each parameter of the action."""
    confidence: int = Field(ge=0, le=100)
    """In percent, that this is the best choice offered."""


def check(brief: OperatorBrief, answer: Decision) -> None:
    offered = {action.name: action.parameters for action in brief.actions}
    offered[HOLD] = []
    if answer.action not in offered:
        raise ValueError(f"{answer.action!r} is not offered; choose one of {', '.join(offered)}")
    ranges = {each.name: each for each in offered[answer.action]}
    if sorted(each.name for each in answer.parameters) != sorted(ranges):
        raise ValueError(f"{answer.action} takes exactly the parameters {list(ranges)}")
    for argument in answer.parameters:
        allowed = ranges[argument.name]
        if not allowed.minimum <= int(argument.value) <= allowed.maximum:
            raise ValueError(f"{argument.name} must be from {allowed.minimum} to {allowed.maximum}")


OPERATOR = Role(
    "operator", OperatorBrief, Decision, prompts=("system", "operator"), check=check, max_tokens=8_000
)
