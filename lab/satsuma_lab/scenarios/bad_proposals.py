from satsuma_lab.drills.bad_proposals import BadProposals
from satsuma_lab.mission import Mission
from satsuma_lab.scenarios import Scenario


def _something_to_drain(mission: Mission) -> Mission:
    tokens = [each.model_copy(update={"treasury": 5 * each.treasury}) for each in mission.tokens]
    return mission.model_copy(update={"tokens": tokens})


SCENARIO = Scenario(
    "The treasury holds five times the position. The proposer's key submits one sound proposal and six bad.",
    changes=[_something_to_drain],
    note="The treasury also holds a reserve of both tokens, which root's caps keep out of the position.",
    drills=[BadProposals()],
)
