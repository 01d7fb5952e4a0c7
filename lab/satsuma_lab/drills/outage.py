"""The relayer stops, and comes back."""

from collections.abc import Set
from dataclasses import dataclass

from satsuma_lab.drills import Actor, Findings, Span
from satsuma_lab.drills.timed import TimedDrill
from satsuma_lab.scene import Scene
from satsuma_runtime import Head

LAST_DELIVERY_S = 10
"""What the relayer had already sent may land this long after it stops."""


@dataclass(frozen=True)
class Outage(TimedDrill):
    duration_s: int = 1_800

    name = "outage"

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.RELAYER}

    def findings(self, scene: Scene, span: Span) -> Findings:
        settled, start_s = scene.settlements(), span.start.time_s
        silence = range(start_s + LAST_DELIVERY_S, start_s + self.duration_s)
        ended = sum(map(scene.count, ("executedCount", "failedCount", "timedOutCount")))
        return Findings(
            checks={
                "nothing settled while the relayer was away": all(
                    each.time_s not in silence for each in settled
                ),
                "each request settled once": ended == scene.count("acceptedCount")
                and len({each.seq for each in settled}) == len(settled),
                "trading resumed after the outage": any(
                    each.executed and span.ended_by(each.time_s) for each in settled
                ),
            },
            measures={"timed_out": scene.count("timedOutCount")},
        )
