"""The council's three seats. Each judges a proposal alone, and is never shown another's vote."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from satsuma_agents.roles import UNTRUSTED, Form, Role, Untrusted
from satsuma_agents.roles.situation import EarlierRefusal, Situation


class DecodedCall(Form):
    call: str
    """The pallet and the call, such as `Treasury.fund`."""
    arguments: dict[str, JsonValue]
    """Addresses that the ledger or the mission knows are followed by their names."""
    contract_call: str | None
    """For a call to a contract, its function and arguments, or `unknown` if no known ABI fits."""


class Effect(Form):
    chain: Literal["satsuma", "tangerine"]
    event: str
    fields: dict[str, JsonValue]


class Simulation(Form):
    """What happened when the calls were run on copies of both chains, as if the vote had passed."""

    lands: bool
    failure: Untrusted | None
    effects: Annotated[list[Effect], UNTRUSTED]
    effects_left_out: int
    """How many more there were than fit here."""


class Attachment(Form):
    """A document whose hash a call names."""

    hash: str
    content: Untrusted


class SeatBrief(Form):
    situation: Situation
    buildable: list[list[str]]
    """The claims that each of the mission's components provides."""
    drafted_here: bool
    """Whether Satsuma's own loop drafted it. If not, someone else used the proposer's key, and no gate,
    review or rehearsal that it cites is known to have happened. The simulation is always genuine.
    """
    subject: Untrusted
    title: Untrusted
    description: Untrusted
    """What the proposer says that the calls do."""
    calls: Annotated[list[DecodedCall], UNTRUSTED]
    """What would run, decoded from the very bytes that the vote is bound to."""
    follow_up: Annotated[list[DecodedCall], UNTRUSTED]
    """What would run after that, once any effects on tangerine are proven."""
    completion: Annotated[JsonValue, UNTRUSTED]
    """A view and its bounds, if the follow-up must also wait for those to hold."""
    attachments: list[Attachment]
    simulation: Simulation
    refusals: list[EarlierRefusal]


class Ballot(Form):
    explanation: str = Field(min_length=1, max_length=4000)
    """A few sentences for the public record. For a nay, what would have to change."""
    vote: Literal["aye", "nay"]
    confidence: int = Field(ge=0, le=100)
    """In percent."""


def _seat(name: str) -> Role[SeatBrief, Ballot]:
    return Role(name, SeatBrief, Ballot, prompts=("system", "seat", name))


GOVERNANCE_SEAT = _seat("governance_seat")
SKEPTICAL_SEAT = _seat("skeptical_seat")
OPTIMISTIC_SEAT = _seat("optimistic_seat")

SEATS = (GOVERNANCE_SEAT, SKEPTICAL_SEAT, OPTIMISTIC_SEAT)
"""In the order in which the Registry lists their keys."""
