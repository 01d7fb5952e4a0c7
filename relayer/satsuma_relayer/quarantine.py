"""Finds the requests for which a node drops a whole batch, and keeps them from holding up the rest.

A callback that merely fails is the chain's business. But a batch whose callbacks outlast the node's limit on
time, or meet a bug in a pallet, is dropped and leaves no trace, so it would be offered again for ever.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from satsuma_relayer.backlog import Entry
from satsuma_relayer.work import Work

FIRST_WAIT_S = 60
MAX_WAIT_S = 3600


@dataclass(frozen=True)
class _Suspicion:
    company: int
    """The most requests with which it may travel, counting itself."""
    not_before_s: int = 0
    next_wait_s: int = 0
    """At first none, since a node that restarts drops the innocent too."""


class Quarantine:
    """The requests of a dropped batch are tried again in halves, by turns with all other work."""

    def __init__(self) -> None:
        self._suspects: dict[bytes, _Suspicion] = {}
        self._suspects_turn = False
        self._watched: tuple[bytes, frozenset[Entry]] | None = None

    def watch(self, extrinsic: bytes, carried: frozenset[Entry]) -> None:
        """Follow a batch that a pool has taken, unless an earlier one is still being followed."""
        if carried and self._watched is None:
            self._watched = extrinsic, carried

    def review(self, entries: Collection[Entry], pooled: Callable[[bytes], bool], now_s: int) -> None:
        """A batch was dropped if it has left the pool, and none of its requests has moved."""
        if self._watched is not None:
            extrinsic, carried = self._watched
            if carried.issubset(entries):
                if pooled(extrinsic):
                    return
                for entry in carried:
                    self._suspect(entry.request.commitment, len(carried), now_s)
            self._watched, self._suspects_turn = None, not self._suspects_turn
        if self._suspects:
            unsettled = {entry.request.commitment for entry in entries if not entry.progress.received}
            self._suspects = {key: each for key, each in self._suspects.items() if key in unsettled}

    def admit(self, work: Work, now_s: int) -> Work:
        """The part of `work` that the next batch may hold."""
        if not self._suspects:
            return work
        due = [request.commitment for request in work.callbacks]
        others = {each for each in due if each not in self._suspects}
        ready = [each for each in due if each not in others and self._suspects[each].not_before_s <= now_s]
        if not ready or (others and not self._suspects_turn):
            return work.only(others)
        company = min(self._suspects[each].company for each in ready)
        return work.only(set([each for each in ready if self._suspects[each].company == company][:company]))

    def __contains__(self, commitment: bytes) -> bool:
        return commitment in self._suspects

    def _suspect(self, commitment: bytes, batch_size: int, now_s: int) -> None:
        if batch_size > 1:
            self._suspects[commitment] = _Suspicion(batch_size // 2)
        else:
            wait_s = self._suspects.get(commitment, _Suspicion(1)).next_wait_s
            next_wait_s = min(2 * wait_s or FIRST_WAIT_S, MAX_WAIT_S)
            self._suspects[commitment] = _Suspicion(1, now_s + wait_s, next_wait_s)
