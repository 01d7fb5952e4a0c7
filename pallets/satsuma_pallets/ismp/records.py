"""What a chain remembers of each request: ISMP's child trie, and the bodies that the node keeps."""

from collections.abc import Callable
from enum import Enum

from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.primitives.types import H256, U32, U64, Record

CHILD_TRIE = b"ISMPv2"
INDEX_PREFIX = b"ismp:"
"""With a commitment, the key of an encoded `Request` in the node's off-chain index."""

MAX_RETRY_DELAY_S = 3600


class Table(Enum):
    """A key prefix of the child trie. The rest of each key is a request's commitment, unhashed."""

    COMMITMENTS = b"RequestCommitments"
    """At the source, until the request is settled: its destination."""
    RECEIPTS = b"RequestReceipts"
    """At the destination, for ever: a `Receipt`."""
    RESPONSES = b"ResponseReceipts"
    """At the source of an answered GET, for ever: a `ResponseReceipt`."""
    RETRIES = b"CallbackRetries"
    """Where a callback has failed: a `Retry`."""

    def key(self, commitment: bytes) -> bytes:
        return self.value + commitment


class Receipt(Record):
    relayer: bytes


class ResponseReceipt(Record):
    response: H256
    relayer: bytes


class Retry(Record):
    """Relayers pay no fee, so the chain itself spaces out the attempts at a callback that fails."""

    failures: U32 = 0
    not_before_s: U64 = 0

    def after_failure(self, now_s: int) -> "Retry":
        """The waits are 0, 2, 6, 14 ... seconds."""
        delay_s = min(2 ** min(self.failures + 1, 16) - 2, MAX_RETRY_DELAY_S)
        return Retry(self.failures + 1, now_s + delay_s)


def retry_of(commitment: bytes, read: Callable[[bytes], bytes | None]) -> Retry:
    """A request's failures so far, given a reader of the child trie."""
    stored = read(Table.RETRIES.key(commitment))
    return Retry() if stored is None else decode(Retry, stored)
