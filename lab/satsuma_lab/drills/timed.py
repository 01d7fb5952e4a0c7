"""The base of the drills that start once trade is under way, and last a set time."""

from dataclasses import dataclass

from satsuma_lab.drills import Drill
from satsuma_lab.scene import Scene
from satsuma_runtime import Head


@dataclass(frozen=True)
class TimedDrill(Drill):
    after_swaps: int = 3
    duration_s: int = 900

    def due(self, scene: Scene) -> bool:
        return scene.count("executedCount") >= self.after_swaps

    def over(self, scene: Scene, start: Head) -> bool:
        return self.elapsed(scene, start)

    def elapsed(self, scene: Scene, start: Head) -> bool:
        return scene.remote_head.time_s >= start.time_s + self.duration_s
