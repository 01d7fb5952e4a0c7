"""Decides when a run is over, from the chain alone."""

from dataclasses import dataclass

from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.situation import unmet
from satsuma_lab.scenarios import Scenario
from satsuma_lab.units import show_duration
from satsuma_lab.world import World
from satsuma_runtime import Head, Satsuma, Standing

IDLE_BLOCKS = 20
BLOCKED_BLOCKS = 10


@dataclass(frozen=True)
class Ending:
    """`settled` is true if the run came to the end that its scenario looks for."""

    settled: bool
    reason: str


class Referee:
    """While a drill is under way, only the deadline ends a run. A loop that was blocked during one, or before
    this referee began, is given time afresh.
    """

    def __init__(
        self, home: Satsuma, world: World, scenario: Scenario, deadline_s: int, block_s: int
    ) -> None:
        self._home, self._world, self._scenario = home, world, scenario
        self._deadline_s, self._block_s = deadline_s, block_s
        self._first_block = home.head().number

    def ending(self, head: Head) -> Ending | None:
        if head.number * self._block_s >= self._deadline_s:
            return Ending(
                False, f"The deadline, {show_duration(self._deadline_s)} of chain time, has passed."
            )
        if self._world.under_way:
            self._first_block = head.number
            return None
        ending, lasts_until = self._loops_ending(head), self._scenario.lasts_until
        return None if ending and lasts_until and not lasts_until(self._world.scene()) else ending

    def _loops_ending(self, head: Head) -> Ending | None:
        home, report = self._home, self._home.registry.loop_report(head)
        if report is None:
            return None
        stopping_passes = self._scenario.stopping_passes
        standing_for = head.number - max(report.block, self._first_block)
        if report.standing is Standing.BLOCKED and standing_for >= BLOCKED_BLOCKS:
            return Ending(stopping_passes, field_of(home, report.document, "reason"))
        rested = report.standing is Standing.IDLE and standing_for >= IDLE_BLOCKS
        if rested and not unmet(home, head) and not home.governor.open_proposals(head):
            return Ending(not stopping_passes, "Every key result is met, and nothing is left to do.")
        return None
