"""Slow work that one step starts and later steps poll."""

import atexit
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

MAX_RUNNING = 8
MAX_REMEMBERED = 256
CLOSE_TIMEOUT_S = 2

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Job:
    shows_at_s: float
    future: futures.Future[Any] = field(default_factory=futures.Future)


class Jobs:
    """Runs functions in worker threads on behalf of one stepping thread."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        """Set by `close`. A job that waits does so on this event."""
        self._jobs: OrderedDict[Hashable, _Job] = OrderedDict()
        self._workers = threading.Semaphore(MAX_RUNNING)
        atexit.register(self.close)

    def run(
        self, key: Hashable, function: Callable[[], Result], now_s: float, latency_s: float = 0
    ) -> Result | None:
        """Start `function` unless `key` is known; give its result once it has ended and the latency is over.

        The call that starts a job always returns None. A result stays for later calls with the same key.
        An exception is raised here once, and the next call starts the job afresh.
        """
        job = self._jobs.get(key)
        if job is None:
            self._start(key, function, _Job(now_s + latency_s))
            return None
        self._jobs.move_to_end(key)
        if now_s < job.shows_at_s or not job.future.done():
            return None
        if job.future.exception() is not None:
            del self._jobs[key]
        return cast(Result, job.future.result())

    def wait(self, timeout_s: float | None = None) -> bool:
        """Block until no job is running. False if the timeout came first."""
        running = [job.future for job in self._jobs.values() if not job.future.done()]
        return not running or not futures.wait(running, timeout_s).not_done

    def close(self) -> None:
        """Tell running jobs to stop, and give them a moment to clean up."""
        atexit.unregister(self.close)
        self.stopping.set()
        self.wait(CLOSE_TIMEOUT_S)

    def _start(self, key: Hashable, function: Callable[[], object], job: _Job) -> None:
        ended = [known for known, other in self._jobs.items() if other.future.done()]
        for known in ended[:-MAX_REMEMBERED]:
            del self._jobs[known]
        self._jobs[key] = job
        # Not an executor: its threads are joined at exit, so one stuck in a socket would outlast Ctrl-C.
        threading.Thread(target=self._work, args=(function, job), name="job", daemon=True).start()

    def _work(self, function: Callable[[], object], job: _Job) -> None:
        with self._workers:
            try:
                if self.stopping.is_set():
                    raise futures.CancelledError
                job.future.set_result(function())
            except BaseException as error:
                job.future.set_exception(error)
