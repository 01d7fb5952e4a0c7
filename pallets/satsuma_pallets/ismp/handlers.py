"""The rules for each message, in the order in which they are checked.

A false proof fails its whole batch. A request that is merely settled already, not due or waiting for
a retry is passed over, so that relayers can race without spoiling each other's batches.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.events import Event
from satsuma_pallets.ismp import callbacks
from satsuma_pallets.ismp.callbacks import Hook, Payload
from satsuma_pallets.ismp.finality import InvalidFinality, check_links
from satsuma_pallets.ismp.light_client import IsmpGrandpa
from satsuma_pallets.ismp.messages import (
    GAS_PER_BYTE,
    AcknowledgementMessage,
    ConsensusMessage,
    EarlierResponseMessage,
    FraudProofMessage,
    GetTimeout,
    Message,
    PostTimeout,
    Proof,
    RequestMessage,
    ResponseMessage,
    TimeoutMessage,
    TrieProof,
)
from satsuma_pallets.ismp.records import CHILD_TRIE, Receipt, ResponseReceipt, Table, retry_of
from satsuma_pallets.ismp.types import (
    MAX_BODY_BYTES,
    GetRequest,
    GetResponse,
    PostRequest,
    StorageValue,
    expired,
)
from satsuma_pallets.primitives import trie
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.types import Record
from satsuma_pallets.timestamp import Timestamp

if TYPE_CHECKING:
    from satsuma_pallets.ismp.pallet import Ismp

CALLBACK_BUDGET = 30_000_000
"""What one batch's callbacks may cost together. Requests that do not fit wait for the next batch."""


@dataclass(frozen=True)
class Settlement:
    """What a successful callback makes true. A `None` among the writes deletes the entry."""

    commitment: bytes
    writes: dict[Table, Record | None]
    event: Event


class Batch:
    """The messages of one extrinsic. A dry batch checks everything, but runs no callback."""

    def __init__(self, ismp: "Ismp", dry: bool) -> None:
        self.achieved = False
        self.budget = CALLBACK_BUDGET
        self._ismp = ismp
        self._dry = dry
        self._state = ismp.runtime.state
        self._client = ismp.runtime[IsmpGrandpa]
        self._now_s = ismp.runtime[Timestamp].now_s()

    def handle(self, message: Message) -> None:
        match message:
            case ConsensusMessage(proof, chain_id):
                self.achieved |= self._client.update(chain_id, proof)
            case FraudProofMessage(first, second, chain_id):
                self._client.freeze(chain_id, first, second)
                self.achieved = True
            case RequestMessage(posts, proof, relayer):
                self._deliver(posts, proof, relayer)
            case AcknowledgementMessage(commitments, proof):
                self._acknowledge(commitments, proof)
            case TimeoutMessage(PostTimeout(posts, proof)):
                self._time_out_posts(posts, proof)
            case TimeoutMessage(GetTimeout(gets)):
                self._time_out_gets(gets)
            case ResponseMessage(gets, proof, relayer):
                state_root = self._client.verified(proof.height).state_root
                self._respond(gets, proof, proof.height.height, state_root, relayer)
            case EarlierResponseMessage(gets, ancestry, proof, relayer):
                try:
                    check_links(ancestry, self._client.verified(proof.height).block_hash)
                except InvalidFinality as error:
                    raise self._ismp.InvalidProof(str(error)) from None
                self._respond(gets, proof, ancestry[0].number, ancestry[0].state_root, relayer)

    def _deliver(self, posts: list[PostRequest], proof: Proof, relayer: bytes) -> None:
        ismp = self._ismp
        source = self._client.verified(proof.height)
        commitments = self._distinct([post.commitment() for post in posts])
        route = proof.height.id.state_id, ismp.host.get()
        if any((post.source, post.dest) != route for post in posts):
            raise ismp.WrongChain("a request is not from the proof's chain to this one")
        if None in self._read(proof, source.overlay_root, [Table.COMMITMENTS.key(c) for c in commitments]):
            raise ismp.InvalidProof("the source has no such request")

        for post, commitment in zip(posts, commitments, strict=True):
            if not ismp.holds(Table.RECEIPTS, commitment) and not expired(post, self._now_s):
                event = ismp.PostRequestHandled(commitment, relayer)
                settlement = Settlement(commitment, {Table.RECEIPTS: Receipt(relayer)}, event)
                self._attempt(post.to, callbacks.ACCEPT, post, settlement, relayer)

    def _acknowledge(self, commitments: list[bytes], proof: Proof) -> None:
        ismp = self._ismp
        dest = self._client.verified(proof.height)
        self._distinct(commitments)
        if None in self._read(proof, dest.overlay_root, [Table.RECEIPTS.key(c) for c in commitments]):
            raise ismp.InvalidProof("the destination has no such receipt")

        for commitment in commitments:
            if self._child_get(Table.COMMITMENTS.key(commitment)) == encode(proof.height.id.state_id):
                ismp.write(Table.COMMITMENTS, commitment, None)
                ismp.emit(ismp.PostRequestAcknowledged(commitment))
                self.achieved = True

    def _time_out_posts(self, posts: list[PostRequest], proof: Proof) -> None:
        ismp = self._ismp
        dest = self._client.verified(proof.height)
        commitments = self._distinct([post.commitment() for post in posts])
        self._check_outbound(posts, proof)
        if not all(expired(post, dest.timestamp) for post in posts):
            raise ismp.NotExpired("by the destination's clock at the proof's height")
        receipts = self._read(proof, dest.overlay_root, [Table.RECEIPTS.key(c) for c in commitments])
        if any(receipt is not None for receipt in receipts):
            raise ismp.InvalidProof("the request was delivered")

        for post, commitment in zip(posts, commitments, strict=True):
            if ismp.holds(Table.COMMITMENTS, commitment):
                event = ismp.PostRequestTimeoutHandled(commitment)
                settlement = Settlement(commitment, {Table.COMMITMENTS: None}, event)
                self._attempt(post.from_, callbacks.POST_TIMEOUT, post, settlement)

    def _respond(
        self, gets: list[GetRequest], proof: Proof, height: int, root: bytes, relayer: bytes
    ) -> None:
        ismp = self._ismp
        commitments = self._distinct([get.commitment() for get in gets])
        self._check_outbound(gets, proof)
        if any(get.height != height for get in gets):
            raise ismp.InvalidProof("the proof is not at the height that was asked for")
        keys = [key for get in gets for key in get.keys]
        values = dict(zip(keys, self._read(proof, root, keys), strict=True))

        for get, commitment in zip(gets, commitments, strict=True):
            if not ismp.holds(Table.COMMITMENTS, commitment) or expired(get, self._now_s):
                continue
            # Keys can share a value, so a short proof can stand for a very long response.
            size = sum(len(values[key] or b"") for key in get.keys)
            if size > MAX_BODY_BYTES:
                self._postpone(commitment, ismp.TooLarge(f"the values hold {size} bytes"))
            elif GAS_PER_BYTE * size <= self.budget:
                self.budget -= GAS_PER_BYTE * size
                response = GetResponse(get, [StorageValue(key, values[key]) for key in get.keys])
                receipt = ResponseReceipt(response.commitment(), relayer)
                event = ismp.GetRequestHandled(commitment, relayer)
                settlement = Settlement(
                    commitment, {Table.COMMITMENTS: None, Table.RESPONSES: receipt}, event
                )
                self._attempt(get.from_, callbacks.RESPONSE, response, settlement, relayer)

    def _time_out_gets(self, gets: list[GetRequest]) -> None:
        ismp = self._ismp
        commitments = self._distinct([get.commitment() for get in gets])
        if not all(expired(get, self._now_s) for get in gets):
            raise ismp.NotExpired("by this chain's clock")

        for get, commitment in zip(gets, commitments, strict=True):
            if ismp.holds(Table.COMMITMENTS, commitment):
                event = ismp.GetRequestTimeoutHandled(commitment)
                settlement = Settlement(commitment, {Table.COMMITMENTS: None}, event)
                self._attempt(get.from_, callbacks.GET_TIMEOUT, get, settlement)

    def _attempt(
        self,
        module_id: bytes,
        hook: Hook[Payload],
        payload: Payload,
        settlement: Settlement,
        relayer: bytes = b"",
    ) -> None:
        """Settle a request and call its module, both or neither. A failure stops no other request."""
        ismp, commitment = self._ismp, settlement.commitment
        retry = retry_of(commitment, self._child_get)
        if self._now_s < retry.not_before_s or ismp.router.weight(module_id, payload) > self.budget:
            return
        self.achieved = True
        if self._dry:
            return

        checkpoint = self._state.checkpoint()
        for table, record in settlement.writes.items():
            ismp.write(table, commitment, record)
        result = ismp.router.call(module_id, hook, payload, relayer)
        self.budget -= result.gas_used
        if result.error is None:
            if retry.failures:
                ismp.write(Table.RETRIES, commitment, None)
            ismp.emit(settlement.event)
        else:
            self._state.rollback(checkpoint)
            self._postpone(commitment, result.error)

    def _postpone(self, commitment: bytes, error: DispatchError) -> None:
        retry = retry_of(commitment, self._child_get)
        if self._now_s >= retry.not_before_s:
            retry = retry.after_failure(self._now_s)
            self._ismp.write(Table.RETRIES, commitment, retry)
            self._ismp.emit(
                self._ismp.CallbackFailed(commitment, error.name, error.detail, retry.not_before_s)
            )
            self.achieved = True

    def _distinct(self, commitments: list[bytes]) -> list[bytes]:
        if not commitments or len(set(commitments)) != len(commitments):
            raise self._ismp.InvalidBatch()
        return commitments

    def _check_outbound(self, requests: Sequence[PostRequest | GetRequest], proof: Proof) -> None:
        route = self._ismp.host.get(), proof.height.id.state_id
        if any((request.source, request.dest) != route for request in requests):
            raise self._ismp.WrongChain("a request is not from this chain to the proof's")

    def _read(self, proof: Proof, root: bytes, keys: list[bytes]) -> list[bytes | None]:
        """The proven value of each key, or None where the key is proven absent."""
        try:
            reader = trie.Proof(root, decode(TrieProof, proof.proof).nodes)
            values = [reader.get(key) for key in keys]
            reader.finish()
        except (DecodeError, trie.TrieError) as error:
            raise self._ismp.InvalidProof(str(error)) from None
        return values

    def _child_get(self, key: bytes) -> bytes | None:
        return self._state.child_get(CHILD_TRIE, key)
