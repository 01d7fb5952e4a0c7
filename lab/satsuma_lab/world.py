"""All that is not Satsuma: the market and a scenario's drills.

They share one thread at either pace, so a drill can use the market's keys without a clash of nonces.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from satsuma_lab.drills import Actor, Drill, Findings, Span
from satsuma_lab.keys import KeyFolder, drill_key_name
from satsuma_lab.market import Market
from satsuma_lab.mission import Mission
from satsuma_lab.processes import Chains
from satsuma_lab.scene import Scene
from satsuma_runtime import Call, Head, Signer


class Marks:
    """A drill's start and end on tangerine. Its key signs nothing else, so the key's nonce counts them."""

    def __init__(self, drill: str, signer: Signer) -> None:
        self._drill, self._signer, self._chain = drill, signer, signer.chain
        self._found: list[Head] = []

    def span(self, head: Head) -> Span | None:
        account, chain = self._signer.key.account, self._chain
        while len(self._found) < chain.nonce(account, head):
            number = bisect_left(
                range(head.number), len(self._found) + 1, key=lambda n: chain.nonce(account, chain.head_at(n))
            )
            self._found.append(chain.head_at(number))
        if not self._found:
            return None
        return Span(self._found[0], self._found[1] if len(self._found) > 1 else None)

    def settled(self, head: Head) -> bool:
        return self._signer.idle(head)

    def mark(self, edge: str, head: Head) -> None:
        remark = f"drill:{self._drill}:{edge}".encode()
        self._signer.submit(Call("System", "remark_with_event", {"remark": remark}), head)


@dataclass(frozen=True)
class DrillReport:
    name: str
    span: Span | None
    findings: Findings


class World:
    def __init__(
        self, chains: Chains, mission: Mission, keys: KeyFolder, seed: int, drills: Sequence[Drill]
    ) -> None:
        self._chains, self._mission, self._keys, self._seed = chains, mission, keys, seed
        self.market = Market(chains.home, chains.remote, mission.market, keys, seed)
        self._marks = {
            drill: Marks(drill.name, Signer(chains.remote, keys[drill_key_name(drill.name)]))
            for drill in drills
        }
        self._unfinished = list(drills)
        self.under_way: list[Drill] = []
        self.stopped: set[Actor] = set()
        """The actors that a drill has stopped."""

    def scene(self) -> Scene:
        return Scene(self._chains, self._mission, self._keys, self.market, self._seed)

    def step_drills(self) -> None:
        self.under_way, self.stopped = [], set()
        if self._unfinished:
            scene = self.scene()
            self._unfinished = [drill for drill in self._unfinished if self._step(drill, scene)]

    def step_market(self) -> None:
        if Actor.MARKET not in self.stopped:
            self.market.step()

    def reports(self, scene: Scene) -> list[DrillReport]:
        spans = {drill: marks.span(scene.remote_head) for drill, marks in self._marks.items()}
        return [
            DrillReport(drill.name, span, drill.findings(scene, span) if span else Findings())
            for drill, span in spans.items()
        ]

    def _step(self, drill: Drill, scene: Scene) -> bool:
        """False once the drill's end is on chain."""
        marks, head = self._marks[drill], scene.remote_head
        span = marks.span(head)
        if span is None:
            if drill.due(scene) and marks.settled(head):
                marks.mark("start", head)
            return True
        if span.end:
            return False
        self.under_way.append(drill)
        if not marks.settled(head):
            return True
        if drill.over(scene, span.start):
            marks.mark("end", head)
        else:
            self.stopped |= drill.stops(scene, span.start)
            drill.step(scene, span.start)
        return True
