"""A trader who moves the price against each swap in flight, and moves it back afterwards."""

from collections.abc import Set
from dataclasses import dataclass

from satsuma_lab.drills import Actor, Findings, Span
from satsuma_lab.drills.timed import TimedDrill
from satsuma_lab.scene import Scene
from satsuma_lab.units import BPS
from satsuma_runtime import Head

TOLERANCE_BPS = 25


@dataclass(frozen=True)
class Turbulence(TimedDrill):
    push_bps: int = 200
    """From the price that the mandate has proven. It is within the mandate's floor, so trade is possible."""

    name = "turbulence"
    races = True

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.MARKET}

    def step(self, scene: Scene, start: Head) -> None:
        market, head = scene.market, scene.remote_head
        price = market.fair_price(head.number)
        if swap := scene.pending():
            push_bps = self.push_bps if swap.token_in == market.quote else -self.push_bps
            price = scene.count("price") * (BPS + push_bps) // BPS
        pool = market.pool(head)
        if pool and abs(pool.price - price) * BPS > price * TOLERANCE_BPS and market.idle(head):
            market.trade(market.traders[0], pool, price, head)

    def findings(self, scene: Scene, span: Span) -> Findings:
        swaps = [each for each in scene.settlements() if span.holds(each.time_s) and not each.probe]
        executed = sum(each.executed for each in swaps)
        return Findings(
            checks={"swaps executed in the turbulence": executed > 1},  # The first may have been under way.
            measures={"executed": executed, "failed": len(swaps) - executed},
        )
