"""A bound on how long the runtime may work, although it has no clock of its own.

Gas bounds work only roughly, and while the runtime works the node does nothing else. The timer counts
this process's CPU time, so a busy machine does not set it off.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType


class Overtime(BaseException):
    """Not an `Exception`, so that the runtime cannot take it for the failure of a call."""


@contextmanager
def time_limit(seconds: float, what: str) -> Iterator[None]:
    """Raise `Overtime` wherever the body has got to, so discard whatever it was working on.

    For the main thread alone. Limits do not nest.
    """

    def expire(_: int, frame: FrameType | None) -> None:
        if not any(each.f_code.co_filename.startswith("<frozen importlib") for each, _ in walk_stack(frame)):
            raise Overtime(f"{what} may take {seconds} s")
        signal.setitimer(signal.ITIMER_PROF, seconds)  # An import that is cut short stays broken.

    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
