"""Decides when a run is over, from the chain alone."""

from dataclasses import dataclass

from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.situation import unmet
from satsuma_lab.units import show_duration
from satsuma_runtime import Head, Satsuma, Standing

IDLE_BLOCKS = 20
BLOCKED_BLOCKS = 10


@dataclass(frozen=True)
class Ending:
    """`settled` is true if the run ended because nothing was left to do."""

    settled: bool
    reason: str


class Referee:
    """A loop that was blocked before this referee began is given time afresh, so a run can resume."""

    def __init__(self, home: Satsuma, deadline_s: int, block_s: int) -> None:
        self._home, self._deadline_s, self._block_s = home, deadline_s, block_s
        self._first_block = home.head().number

    def ending(self, head: Head) -> Ending | None:
        if head.number * self._block_s >= self._deadline_s:
            return Ending(
                False, f"The deadline, {show_duration(self._deadline_s)} of chain time, has passed."
            )
        home, report = self._home, self._home.registry.loop_report(head)
        if report is None:
            return None
        blocked_for = head.number - max(report.block, self._first_block)
        if report.standing is Standing.BLOCKED and blocked_for >= BLOCKED_BLOCKS:
            return Ending(False, field_of(home, report.document, "reason"))
        rested = report.standing is Standing.IDLE and head.number - report.block >= IDLE_BLOCKS
        if rested and not unmet(home, head) and not home.governor.open_proposals(head):
            return Ending(True, "Every key result is met, and nothing is left to do.")
        return None
