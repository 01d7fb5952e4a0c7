"""The skeptical seat by rule: could money or power go astray?"""

from satsuma_agents.minds.rules import objections
from satsuma_agents.roles.seats import Ballot, SeatBrief


def answer(brief: SeatBrief) -> Ballot:
    return objections.ballot(
        brief,
        "It lands in simulation, and touches no contract and funds no claim outside its own business.",
        objections.unvouched,
        objections.unlike_its_subject,
        objections.reaches_too_far,
    )
