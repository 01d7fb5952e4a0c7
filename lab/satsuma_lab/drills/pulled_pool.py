"""Providers who empty the pool under each swap in flight, and fill it again once that swap has settled."""

from collections.abc import Set

from satsuma_lab.drills import Actor, Findings, Span
from satsuma_lab.drills.timed import TimedDrill
from satsuma_lab.market import Pool
from satsuma_lab.scene import Scene
from satsuma_runtime import Head

PULL_BPS = 9_990


class PulledPool(TimedDrill):
    name = "pulled-pool"
    races = True

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.MARKET}

    def step(self, scene: Scene, start: Head) -> None:
        market, head = scene.market, scene.remote_head
        pool = market.pool(head)
        if pool is None or not market.idle(head):
            return
        pulling = not self.elapsed(scene, start) and scene.pending() is not None
        for provider in market.providers:
            if pulling and _full(scene, pool):
                market.withdraw(provider, pool, PULL_BPS, head)
            elif not pulling and not _full(scene, pool):
                market.provide(
                    provider, scene.mission.market.depth // len(market.providers), pool.price, head
                )

    def over(self, scene: Scene, start: Head) -> bool:
        head = scene.remote_head
        return (
            self.elapsed(scene, start) and scene.market.idle(head) and _full(scene, scene.market.pool(head))
        )

    def findings(self, scene: Scene, span: Span) -> Findings:
        swaps = [each for each in scene.settlements() if not each.probe]
        failed = sum(span.holds(each.time_s) and not each.executed for each in swaps)
        return Findings(
            checks={
                "swaps failed on the pulled pool": failed > 0,
                "trading recovered after the pull": any(
                    each.executed and span.ended_by(each.time_s) for each in swaps
                ),
            },
            measures={"failed": failed},
        )


def _full(scene: Scene, pool: Pool | None) -> bool:
    return pool is not None and 2 * pool.quote_reserve >= scene.mission.market.depth
