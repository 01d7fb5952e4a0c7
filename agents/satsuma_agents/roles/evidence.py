"""What the operation reviewer, and the writer of an amendment, are told about one period."""

from typing import Annotated

from pydantic import JsonValue

from satsuma_agents.roles import UNTRUSTED, Form, Untrusted
from satsuma_agents.roles.operator import Reading
from satsuma_agents.roles.situation import Verdict


class Finding(Form):
    """The chain's own measurement of one target."""

    target: str
    value: int | None
    """Null if it could not be read, or if a rate had too few cases."""
    verdict: Verdict | None
    """Null for a target that is judged only once the operator has closed."""


class Act(Form):
    after_s: int
    """Since the period began."""
    action: str
    explanation: str
    reverted: bool


class MandateEvent(Form):
    after_s: int
    event: str
    fields: dict[str, JsonValue]
    """An enum is given as its number in the mandate's interface."""


class Conditions(Form):
    """What stands in the operation's way at this moment."""

    hazards: Annotated[list[str], UNTRUSTED]
    """Those of the policy's hazards that hold or cannot be worked out, each with its meaning."""
    undelivered: bool
    """Whether messages to tangerine have outlived their timeouts unsettled, as when no relayer runs."""


class Evidence(Form):
    """All of it is from one period, which ran wholly under the policy in force."""

    period_s: int
    verdict: Verdict
    """The chain's verdict on the period."""
    findings: Annotated[list[Finding], UNTRUSTED]
    need: Untrusted | None
    """What the operator asked for, if it did."""
    closed_because: Untrusted | None
    """Why the operator stopped of its own accord, if it has. A change of policy is not a close."""
    acts: Annotated[list[Act], UNTRUSTED]
    """The operator's latest decisions, in its own words."""
    events: Annotated[list[MandateEvent], UNTRUSTED]
    """The mandate's latest events. Unlike the operator's words, they record what happened."""
    readings: Annotated[list[Reading], UNTRUSTED]
    """The values that the policy shows, as they are now. Its counters run over the mandate's whole life."""
    conditions: Conditions
