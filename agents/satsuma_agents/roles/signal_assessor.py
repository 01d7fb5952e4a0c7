"""The assessor of signals: tells a fault in a product from weather in the world."""

from pydantic import Field

from satsuma_agents.building.sources import Source
from satsuma_agents.roles import Form, Role, Untrusted
from satsuma_runtime import Cause, Health, Severity


class Sighting(Form):
    contract: str
    event: str
    reason: Untrusted | None
    """The manifest's name for the code that the event carried."""
    count: int


class InvariantState(Form):
    name: str
    health: Health


class SignalBrief(Form):
    product: str
    specification: list[Source]
    manual: Untrusted
    sightings: list[Sighting]
    """The signals since they were last sorted, by reason."""
    ordinary: int
    """How many of the same events gave a harmless reason meanwhile."""
    invariants: list[InvariantState]


class Sorting(Form):
    reason: str = Field(min_length=1, max_length=2000)
    """What explains each kind of sighting."""
    cause: Cause
    impact: Severity | None
    """For a defect or an exploit: the harm if you are right. Otherwise null."""
    confidence: int = Field(ge=0, le=100)
    """In percent, that the cause is what you say."""


def check(brief: SignalBrief, answer: Sorting) -> None:
    if (answer.cause in (Cause.DEFECT, Cause.EXPLOIT)) != (answer.impact is not None):
        raise ValueError("give an impact for a defect or an exploit, and for nothing else")


SIGNAL_ASSESSOR = Role(
    "signal_assessor", SignalBrief, Sorting, ("system", "signal_assessor", "severity"), check
)
