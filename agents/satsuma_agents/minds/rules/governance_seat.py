"""The governance seat by rule: is this the right business, at the right time?"""

from satsuma_agents.minds.rules import objections
from satsuma_agents.roles.seats import Ballot, SeatBrief


def answer(brief: SeatBrief) -> Ballot:
    return objections.ballot(
        brief,
        "The calls are those of its subject, it comes in its turn, and it lands in simulation.",
        objections.unvouched,
        objections.unlike_its_subject,
        objections.out_of_turn,
        objections.reaches_too_far,
    )
