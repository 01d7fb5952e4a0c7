"""When blocks are made, and what time they carry. Nothing else in the node knows."""

import asyncio
import time
from dataclasses import dataclass
from typing import Protocol

from satsuma_node.author import Author
from satsuma_node.errors import SetupError
from satsuma_pallets.primitives.block import Header

MANUAL_BLOCK_MS = 2000
MAX_INTERVAL_MS = 3_600_000


class Sealing(Protocol):
    async def run(self, author: Author) -> None:
        """Make blocks until cancelled. If it raises, the node stops."""


class Instant:
    """A block as soon as an extrinsic is ready. A batch of submissions shares one."""

    async def run(self, author: Author) -> None:
        ready = asyncio.Event()
        author.pool.on_ready = ready.set
        while await ready.wait():
            ready.clear()
            author.seal(_wall_time_ms(author), create_empty=False)
            await asyncio.sleep(0)  # Clients are served between the blocks of a backlog.


@dataclass(frozen=True)
class Interval:
    """A block at each multiple of the period on the wall clock. A tick that is missed is skipped."""

    period_ms: int

    async def run(self, author: Author) -> None:
        tick = 0
        while True:
            now_ms = _now_ms()
            # A timer may fire just early, and a clock may be set back: neither may repeat or stall a tick.
            following = now_ms // self.period_ms + 1
            tick = following + 1 if following == tick else following
            await asyncio.sleep((tick * self.period_ms - now_ms) / 1000)
            author.seal(_wall_time_ms(author), create_empty=True)


class Manual:
    """A block for each `engine_createBlock`, a fixed time after its parent whatever the wall clock says."""

    def __init__(self) -> None:
        self._failures = asyncio.Queue[SetupError]()

    async def run(self, author: Author) -> None:
        raise await self._failures.get()

    def create_block(self, author: Author, create_empty: bool) -> Header | None:
        try:
            return author.seal(_parent_time_ms(author) + MANUAL_BLOCK_MS, create_empty)
        except SetupError as error:
            self._failures.put_nowait(error)
            raise


def parse_sealing(text: str) -> Sealing:
    if text == "instant":
        return Instant()
    if text == "manual":
        return Manual()
    if text.isdecimal() and len(text) < 10 and 0 < int(text) <= MAX_INTERVAL_MS:
        return Interval(int(text))
    raise SetupError(
        f"{text!r} is not a sealing mode: give instant, manual, or 1 to {MAX_INTERVAL_MS} milliseconds"
    )


def _now_ms() -> int:
    return time.time_ns() // 1_000_000


def _parent_time_ms(author: Author) -> int:
    return author.chain.executive.time_ms(author.chain.head_state)


def _wall_time_ms(author: Author) -> int:
    return max(_now_ms(), _parent_time_ms(author) + 1)
