"""Running a reconciler as a process, at the pace of live chains."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from satsuma_runtime import Chain, LinkDown

log = logging.getLogger(__name__)

POLL_S = 0.02
IDLE_STEP_S = 1.0
"""A reconciler is also stepped this often while no block comes, since its jobs may have finished."""
PATIENCE_S = 300.0
_LONGEST_RETRY_S = 5.0


def run_actor(
    step: Callable[[], object], chains: Sequence[Chain], stop: threading.Event, patience_s: float = PATIENCE_S
) -> None:
    """Call `step` whenever a chain has a new finalised head, until `stop` is set.

    A dropped link is tried again, and raises `LinkDown` once it has been down for `patience_s`.
    """
    heads: list[str] = []
    stepped_at = 0.0
    down_since: float | None = None
    while not stop.is_set():
        wait_s = POLL_S
        try:
            latest = [chain.rpc("chain_getFinalizedHead") for chain in chains]
            if latest != heads or time.monotonic() - stepped_at >= IDLE_STEP_S:
                step()
                heads, stepped_at = latest, time.monotonic()
        except LinkDown as error:
            if down_since is None:
                down_since = time.monotonic()
                log.warning("%s; trying again for %g s", error, patience_s)
            down_s = time.monotonic() - down_since
            if down_s >= patience_s:
                raise
            wait_s = min(POLL_S + down_s, _LONGEST_RETRY_S, patience_s - down_s)
        else:
            if down_since is not None:
                log.info("the link is up again")
            down_since = None
        stop.wait(wait_s)


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that SIGINT or SIGTERM sets, so that the step under way is finished first."""
    stop = threading.Event()

    def request_stop(*_: object) -> None:
        # A handler runs on the main thread, which may be holding the event's lock just then.
        threading.Thread(target=stop.set).start()

    previous = {number: signal.signal(number, request_stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
