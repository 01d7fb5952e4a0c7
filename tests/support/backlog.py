"""A backlog of requests between live nodes, cleared while new ones keep coming."""

from dataclasses import dataclass

from satsuma_runtime.ismp import Ismp
from tests.support.host_calls import TANGERINE, post, submit

PER_BLOCK = 500


@dataclass(frozen=True)
class Drained:
    blocks: int
    fresh_waits: list[int]
    """For the request sent in each of those blocks, how many more it took to arrive."""


def pile_up(link, count):
    """Send requests with no relayer at work, and give their commitments."""
    for start in range(0, count, PER_BLOCK):
        submit(link.satsuma, *[post()] * min(PER_BLOCK, count - start))
        link.seal()
    return [each.commitment for each in Ismp(link.satsuma).outstanding(TANGERINE)]


def drain(link, backlog, max_blocks=100):
    """Relay until the whole backlog has arrived, sending one new request in each block."""
    remote, fresh, waits = Ismp(link.tangerine), {}, []
    sample = backlog[:: len(backlog) // 50 + 1]  # Asking after them all in each block would skew a timing.

    def arrived(commitments):
        return all(each.received for each in remote.progress(commitments))

    for block in range(1, max_blocks + 1):
        submission = submit(link.satsuma, post())
        link.satsuma.seal()
        fresh[submission.poll().event("Ismp.Request")["commitment"]] = block
        link.relayer.step()
        link.tangerine.seal()
        for commitment, progress in zip(list(fresh), remote.progress(list(fresh)), strict=True):
            if progress.received:
                waits.append(block + 1 - fresh.pop(commitment))
        if not fresh and arrived(sample) and arrived(backlog):
            return Drained(block, waits)
    raise AssertionError(f"the backlog was not cleared in {max_blocks} blocks")
