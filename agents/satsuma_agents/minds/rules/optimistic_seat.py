"""The optimistic seat by rule: would it work, and is it still wanted?"""

from satsuma_agents.minds.rules import objections
from satsuma_agents.roles.seats import Ballot, SeatBrief


def answer(brief: SeatBrief) -> Ballot:
    return objections.ballot(
        brief,
        "It is the next step toward the key results, and it lands in simulation.",
        objections.unvouched,
        objections.unlike_its_subject,
        objections.out_of_turn,
    )
