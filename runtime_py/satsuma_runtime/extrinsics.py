"""Extrinsics: reading them from a block, and following one that was submitted."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scalecodec.base import ScaleBytes

from satsuma_runtime.addresses import AccountId, Hash, blake2_256, to_hex
from satsuma_runtime.errors import DispatchFailed, NotIncluded, Refused, RpcError
from satsuma_runtime.metadata import Metadata
from satsuma_runtime.values import Call, Event, Head, Variant

if TYPE_CHECKING:
    from satsuma_runtime.chain import Chain

UNSIGNED, SIGNED = b"\x04", b"\x84"

LIFETIME_BLOCKS = 64
"""A signed extrinsic is valid for this many blocks, counting the one at which it was signed."""

_POOL_ERRORS = range(1001, 1030)
_ALREADY_IN_POOL = 1013
_POLL_INTERVAL_S = 0.05


@dataclass(frozen=True, slots=True)
class Extrinsic:
    """`signer` and `nonce` are None where it is unsigned."""

    hash: Hash
    call: Call
    signer: AccountId | None
    nonce: int | None


@dataclass(frozen=True, slots=True)
class Block:
    head: Head
    parent_hash: Hash
    state_root: Hash
    extrinsics: tuple[Extrinsic, ...]


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of an extrinsic in a finalised block. `error` reads `Balances.InsufficientBalance`."""

    hash: Hash
    block: Head
    index: int
    error: str | None
    events: tuple[Event, ...]

    @property
    def ok(self) -> bool:
        return self.error is None

    def event(self, label: str) -> Event:
        """The first event with a label such as `Balances.Transfer`."""
        for event in self.events:
            if event.label == label:
                return event
        raise LookupError(f"no {label} among {', '.join(event.label for event in self.events)}")


def decode_extrinsic(metadata: Metadata, encoded: bytes) -> Extrinsic:
    read, parts, stream = metadata.types.read, metadata.extrinsic_types, ScaleBytes(encoded)
    read("Compact", stream)
    signer = nonce = None
    if stream.get_next_bytes(1) == SIGNED:
        signer = read(parts["Address"], stream)
        read(parts["Signature"], stream)
        nonce = {name: read(type_id, stream) for name, type_id in metadata.extensions.items()}["CheckNonce"]
    return Extrinsic(blake2_256(encoded), read(parts["Call"], stream), signer, nonce)


class Submission:
    """An extrinsic that the pool has taken."""

    def __init__(self, chain: "Chain", extrinsic_hash: Hash, since: Head) -> None:
        self.hash = extrinsic_hash
        self._chain = chain
        self._searched = since.number
        self._last_block = since.number + LIFETIME_BLOCKS
        self._receipt: Receipt | None = None

    def poll(self, at: Head | None = None) -> Receipt | None:
        """The receipt, or None while pending. Raises `NotIncluded` once the lifetime has passed."""
        at = at or self._chain.head()
        while self._receipt is None and self._searched < min(at.number, self._last_block):
            number = self._searched + 1
            self._receipt = self._search(at if number == at.number else self._chain.head_at(number))
            self._searched = number
        if self._receipt is None and self._searched == self._last_block:
            raise NotIncluded(f"extrinsic {to_hex(self.hash)} was in no block up to {self._last_block}")
        return self._receipt

    def wait(self, timeout_s: float = 60) -> Receipt:
        """Block until the call has succeeded. Raises `DispatchFailed` or `NotIncluded` otherwise."""
        deadline = time.monotonic() + timeout_s
        while (receipt := self.poll()) is None:
            if time.monotonic() >= deadline:
                raise NotIncluded(f"extrinsic {to_hex(self.hash)} is still pending after {timeout_s:g} s")
            time.sleep(_POLL_INTERVAL_S)
        if not receipt.ok:
            raise DispatchFailed(receipt)
        return receipt

    def _search(self, block: Head) -> Receipt | None:
        hashes = self._chain.extrinsic_hashes(block)
        if self.hash not in hashes:
            return None
        index = hashes.index(self.hash)
        events = tuple(event for event in self._chain.events(block) if event.extrinsic == index)
        return Receipt(self.hash, block, index, next(filter(None, map(_error, events)), None), events)


def _error(event: Event) -> str | None:
    """Sudo's extrinsic succeeds whatever becomes of its call, but to the sender that call is the point."""
    match event.fields:
        case {"dispatch_error": str(error)} | {"sudo_result": Variant("Err", str(error))}:
            return error
    return None


def submit(chain: "Chain", body: bytes, at: Head) -> Submission:
    """Give the pool an extrinsic, from its version byte on."""
    encoded = chain.metadata(at).types.encode("Compact", len(body)) + body
    submission = Submission(chain, blake2_256(encoded), at)
    try:
        chain.rpc("author_submitExtrinsic", to_hex(encoded))
    except RpcError as error:
        if error.code not in _POOL_ERRORS:
            raise
        # After a dropped link it is sent again, and what is refused may be the copy of one that was taken.
        if error.code != _ALREADY_IN_POOL and not _included(submission):
            raise Refused(error.method, error.code, error.message, error.data) from None
    return submission


def _included(submission: Submission) -> bool:
    try:
        return submission.poll() is not None
    except NotIncluded:
        return False
