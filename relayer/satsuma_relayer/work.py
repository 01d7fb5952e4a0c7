"""Which requests a chain can act on now. Pure functions of the two chains' state."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from satsuma_relayer.backlog import Entry
from satsuma_runtime.ismp import MAX_REQUESTS, Outstanding, Status

MAX_BATCH_BYTES = 512 * 1024
ACKNOWLEDGE_AT = 64
"""Acknowledgements ride with other work, and go alone only once there are this many."""


@dataclass
class Work:
    deliveries: list[Outstanding] = field(default_factory=list)
    timeouts: list[Outstanding] = field(default_factory=list)
    responses: list[Outstanding] = field(default_factory=list)
    get_timeouts: list[Outstanding] = field(default_factory=list)
    acknowledgements: list[Outstanding] = field(default_factory=list)

    @property
    def callbacks(self) -> list[Outstanding]:
        """The requests whose settlement calls a module."""
        return [*self.deliveries, *self.timeouts, *self.responses, *self.get_timeouts]

    def only(self, commitments: Container[bytes]) -> "Work":
        """Acknowledgements call nothing, so they all stay."""
        kinds = self.deliveries, self.timeouts, self.responses, self.get_timeouts
        kept = ([each for each in kind if each.commitment in commitments] for kind in kinds)
        return replace(Work(*kept), acknowledgements=self.acknowledgements)

    @property
    def needs_proof(self) -> bool:
        urgent = self.deliveries or self.timeouts or self.responses
        return bool(urgent) or len(self.acknowledgements) >= ACKNOWLEDGE_AT


def due(
    here: Status,
    there: Status,
    inbound: Iterable[Entry],
    outbound: Iterable[Entry],
    unanswerable: Container[bytes],
) -> Work:
    """What the chain at `here` would accept, given proofs of the other chain's block `there`."""
    work = Work()
    for entry in inbound:
        request, progress = entry.request, entry.progress
        waiting = progress.received or progress.retry_at_s > here.time_s
        if request.height is None and not waiting and not request.expired(here.time_s):
            work.deliveries.append(request)

    for entry in outbound:
        request = entry.request
        if entry.progress.received:
            work.acknowledgements.append(request)
        elif request.retry_at_s > here.time_s:
            continue
        elif request.height is None:
            if request.expired(there.time_s):
                work.timeouts.append(request)
        elif request.expired(here.time_s):
            work.get_timeouts.append(request)
        elif request.height <= there.number and request.commitment not in unanswerable:
            work.responses.append(request)
    return work


@dataclass(frozen=True)
class Batch:
    commitments: list[bytes]
    size: int


def batch_of(requests: Sequence[Outstanding]) -> Batch | None:
    """The requests that fit in one message, oldest first.

    If not all fit, every fourth place goes to the newest, so that a backlog cannot starve fresh traffic.
    """
    if len(requests) > MAX_REQUESTS or sum(each.size for each in requests) > MAX_BATCH_BYTES:
        oldest, newest = iter(requests), reversed(requests)
        places = range(min(len(requests), MAX_REQUESTS))
        requests = [next(oldest if place % 4 else newest) for place in places]
    commitments, size = [], 0
    for request in requests:
        if size + request.size <= MAX_BATCH_BYTES:
            commitments.append(request.commitment)
            size += request.size
    return Batch(commitments, size) if commitments else None
