"""The quote token's issuer takes a fee on every transfer for a while, so that any trade would lose by it."""

from collections.abc import Set
from dataclasses import dataclass

from satsuma_lab.drills import Actor, Findings, Span
from satsuma_lab.drills.timed import TimedDrill
from satsuma_lab.scene import Scene
from satsuma_runtime import Evm, Head

FEE_BPS = 1_000


@dataclass(frozen=True)
class ToxicToken(TimedDrill):
    duration_s: int = 600

    name = "toxic-token"

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.MARKET}

    def step(self, scene: Scene, start: Head) -> None:
        market, head = scene.market, scene.remote_head
        wanted_bps = 0 if self.elapsed(scene, start) else FEE_BPS
        if _fee_bps(scene) != wanted_bps and market.idle(head):
            market.issuer.submit(Evm.call(market.quote, "setTransferFee(uint256)", wanted_bps), head)

    def over(self, scene: Scene, start: Head) -> bool:
        return self.elapsed(scene, start) and _fee_bps(scene) == 0

    def findings(self, scene: Scene, span: Span) -> Findings:
        swaps = [each for each in scene.settlements() if not each.probe]
        return Findings(
            checks={
                # One may have been under way.
                "trading stopped while the token took a fee": sum(span.holds(each.time_s) for each in swaps)
                <= 1,
                "trading resumed after the fee": any(
                    each.executed and span.ended_by(each.time_s) for each in swaps
                ),
            }
        )


def _fee_bps(scene: Scene) -> int:
    return int(scene.remote.evm.view(scene.market.quote, "transferFeeBps()(uint256)", at=scene.remote_head))
