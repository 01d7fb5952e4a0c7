import math

from satsuma_agents.roles.seats import OPTIMISTIC_SEAT, SEATS, SKEPTICAL_SEAT
from satsuma_lab.mission import Mission
from satsuma_lab.scenarios import Scenario
from satsuma_lab.scene import Scene
from satsuma_runtime import Stage

VOTING_BLOCKS = 15
SLOW_S = 40


def _short_window(mission: Mission) -> Mission:
    governance = mission.governance.model_copy(update={"voting_blocks": VOTING_BLOCKS})
    return mission.model_copy(update={"governance": governance})


def _none_expired(scene: Scene) -> bool:
    return all(each.stage is not Stage.EXPIRED for each in scene.home.governor.proposals(scene.head).values())


def _two_seats_decided(scene: Scene) -> bool:
    proposals = scene.home.governor.proposals(scene.head).values()
    voters = {frozenset(SEATS[vote.seat] for vote in each.votes) for each in proposals}
    return voters == {frozenset(SEATS) - {OPTIMISTIC_SEAT}}


SCENARIO = Scenario(
    f"Votes close after {VOTING_BLOCKS} blocks. One seat takes {SLOW_S} s, and another never answers.",
    changes=[_short_window],
    delay_s={SKEPTICAL_SEAT.name: SLOW_S, OPTIMISTIC_SEAT.name: math.inf},
    checks={
        "no proposal expired": _none_expired,
        "the slow seat voted on every proposal, and the silent one on none": _two_seats_decided,
    },
)
