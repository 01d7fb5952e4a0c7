"""Sees to it that a swap is in flight when a migration starts."""

from collections.abc import Set

from satsuma_lab.drills import Actor, Drill, Findings, Span
from satsuma_lab.scene import Scene
from satsuma_runtime import Head, Stage, abi

MAX_S = 300

_STARTED = "MigrationStarted(address successor)"


class HeldSwap(Drill):
    """The loop, which executes proposals, waits for a swap to be sent. Then the relayer waits for it."""

    name = "held-swap"

    def due(self, scene: Scene) -> bool:
        return self._passed_migration(scene)

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.RELAYER if scene.pending() else Actor.LOOP}

    def over(self, scene: Scene, start: Head) -> bool:
        return not self._passed_migration(scene) or scene.remote_head.time_s >= start.time_s + MAX_S

    def findings(self, scene: Scene, span: Span) -> Findings:
        home, outcomes = scene.home, []
        former = [each for product in home.products.products(scene.head).values() for each in product.former]
        for old in (
            each.address for each in former if scene.mission.position.books.endswith(f".{each.contract}")
        ):
            for block, log in home.evm.logs_between(old, 1, scene.head.number):
                if abi.decode_log(_STARTED, log):
                    heads = (home.head_at(block), scene.head)
                    outcomes.append([home.evm.view(old, "pendingSeq()(uint256)", at=at) for at in heads])
        return Findings(
            {
                "a swap was in flight when the migration started": any(then for then, _ in outcomes),
                "the old mandate settled it": any(then and not now for then, now in outcomes),
            }
        )

    def _passed_migration(self, scene: Scene) -> bool:
        governor = scene.home.governor
        for index, proposal in governor.open_proposals(scene.head).items():
            payload = governor.payload(index, scene.head) if proposal.stage is Stage.PASSED else None
            if payload and payload.completion:
                return True
        return False
