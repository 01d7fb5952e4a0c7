"""Sending requests to other chains, and taking the proofs that settle them.

Hazard: relayers are anyone, and pay nothing. So the pool admits a batch only if it achieves something,
and a request's callback runs only under its own allowance and the retry schedule.
"""

from functools import cached_property

from satsuma_pallets.frame.calls import RuntimeCall, call
from satsuma_pallets.frame.errors import DispatchError, Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Value
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError, Validity
from satsuma_pallets.ismp import callbacks
from satsuma_pallets.ismp.finality import Identity, Roots, Time, digest_of
from satsuma_pallets.ismp.handlers import CALLBACK_BUDGET, Batch
from satsuma_pallets.ismp.light_client import IsmpGrandpa
from satsuma_pallets.ismp.messages import FraudProofMessage, Message, Messages, weight_of
from satsuma_pallets.ismp.records import CHILD_TRIE, INDEX_PREFIX, Table
from satsuma_pallets.ismp.types import (
    NEVER,
    Get,
    GetRequest,
    Post,
    PostRequest,
    Request,
    StateMachine,
    Substrate,
)
from satsuma_pallets.primitives.codec import EncodeError
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.types import H256, U64, Record
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp

FRAUD_PRIORITY = 2**63


class Ismp(Pallet):
    """Requests between chains. Each is delivered or timed out, never both and never twice."""

    class Genesis(Record):
        """`host` reads `SUBSTRATE-sats`. By default it is the first four letters of the runtime's name."""

        host: str | None = None

    contract_gas = Constant[U64]("The gas that a contract's callback is given.", callbacks.CONTRACT_GAS)
    callback_budget = Constant[U64]("The gas that one batch's callbacks share.", CALLBACK_BUDGET)

    host = Value[StateMachine]("This chain's name in ISMP.", default=Substrate(bytes(4)))
    nonce = Value[U64]("The number of requests that this chain has sent.", default=0)

    class Request(Event):
        """A request was sent. The node serves its contents by commitment."""

        dest_chain: StateMachine
        source_chain: StateMachine
        request_nonce: U64
        commitment: H256

    class PostRequestHandled(Event):
        """A request from another chain was delivered."""

        commitment: H256
        relayer: bytes

    class PostRequestAcknowledged(Event):
        """A request of this chain is proven to have been delivered."""

        commitment: H256

    class PostRequestTimeoutHandled(Event):
        """A request of this chain is proven never to be delivered."""

        commitment: H256

    class GetRequestHandled(Event):
        """A GET of this chain was answered."""

        commitment: H256
        relayer: bytes

    class GetRequestTimeoutHandled(Event):
        """A GET of this chain expired unanswered."""

        commitment: H256

    class CallbackFailed(Event):
        """A module refused. Its request stands, and can be tried again from `retry_at_s`."""

        commitment: H256
        error: str
        detail: bytes
        retry_at_s: U64

    UnknownChain = Error("No light client follows the destination, so the request could never be settled.")
    TooLarge = Error("A part of the request is over its limit.")
    InvalidBatch = Error("A message needs at least one request, and each only once.")
    WrongChain = Error("A request is not between this chain and the chain of the proof.")
    InvalidProof = Error("The proof does not show what the message claims.")
    NotExpired = Error("The request has not timed out.")
    NothingToDo = Error("Everything in the batch is settled, not due or waiting for a retry.")

    @call(weight=lambda messages: CALLBACK_BUDGET + sum(map(weight_of, messages)))
    def handle_unsigned(self, origin: Origin, messages: Messages) -> None:
        """Verify messages and act on them, in order."""
        origin.ensure_none()
        self.refund(self._handle(messages, dry=False).budget)

    def on_genesis(self, genesis: Genesis) -> None:
        self.host.put(StateMachine.parse(genesis.host or f"SUBSTRATE-{self.runtime.name[:4]}"))

    def on_finalize(self) -> None:
        system = self.runtime[System]
        for record in (
            Roots(bytes(32), self.runtime.state.child_root(CHILD_TRIE)),
            Time(self.runtime[Timestamp].now_s()),
            Identity(self.host.get(), system.block_hash.get(0) or bytes(32)),
        ):
            system.deposit_log(digest_of(record))

    def validate_unsigned(self, call: RuntimeCall) -> Validity:
        (messages,) = call.arguments
        state = self.runtime.state
        checkpoint = state.checkpoint()
        try:
            self._handle(messages, dry=True)
        except DispatchError as error:
            kind = Invalid.Stale if error.name == self.NothingToDo.qualified_name else Invalid.BadProof
            reason = f"{error.name}: {error.detail.decode(errors='replace')}".removesuffix(": ")
            raise TransactionValidityError(kind, reason) from None
        finally:
            state.rollback(checkpoint)
        accuses = any(isinstance(message, FraudProofMessage) for message in messages)
        return Validity(priority=FRAUD_PRIORITY if accuses else 0)

    def pre_dispatch(self, call: RuntimeCall) -> Validity:
        """The call checks everything itself, and is left out of the block if it fails."""
        return Validity()

    def dispatch_post(
        self, *, from_: bytes, dest: StateMachine, to: bytes, body: bytes, timeout_s: int
    ) -> bytes:
        """Send bytes to a module of another chain. A timeout of 0 means never. Gives the commitment."""
        post = PostRequest(
            self.host.get(), dest, self.nonce.get(), from_, to, self._deadline(timeout_s), body
        )
        return self._send(Post(post))

    def dispatch_get(
        self,
        *,
        from_: bytes,
        dest: StateMachine,
        keys: list[bytes],
        height: int,
        timeout_s: int,
        context: bytes = b"",
    ) -> bytes:
        """Read keys of another chain's main trie at a height. Gives the commitment."""
        deadline = self._deadline(timeout_s)
        get = GetRequest(self.host.get(), dest, self.nonce.get(), from_, keys, height, context, deadline)
        return self._send(Get(get))

    def deliver(self, post: PostRequest) -> None:
        """For rehearsal only: hand a request to its module with no proof and no receipt."""
        if post.dest != self.host.get():
            raise self.WrongChain(f"the request is for {post.dest}")
        with self.runtime.state.transaction():
            if error := self.router.call(post.to, callbacks.ACCEPT, post, relayer=b"").error:
                raise error

    def dispatched(self) -> list[PostRequest]:
        """The POST requests sent so far on the present state, oldest first."""
        indexed = self.runtime.state.indexed.items()
        sent = [decode(Request, value) for key, value in indexed if key.startswith(INDEX_PREFIX)]
        return [each.request for each in sent if isinstance(each, Post)]

    @cached_property
    def router(self) -> callbacks.Router:
        return callbacks.Router(self.runtime)

    def holds(self, table: Table, commitment: bytes) -> bool:
        return self.runtime.state.child_get(CHILD_TRIE, table.key(commitment)) is not None

    def write(self, table: Table, commitment: bytes, record: Record | None) -> None:
        value = None if record is None else encode(record)
        self.runtime.state.child_put(CHILD_TRIE, table.key(commitment), value)

    def _handle(self, messages: list[Message], dry: bool) -> Batch:
        batch = Batch(self, dry)
        for message in messages:
            batch.handle(message)
        if not batch.achieved:
            raise self.NothingToDo()
        return batch

    def _deadline(self, timeout_s: int) -> int:
        return NEVER if timeout_s == NEVER else min(self.runtime[Timestamp].now_s() + timeout_s, 2**64 - 1)

    def _send(self, wrapped: Post | Get) -> bytes:
        request = wrapped.request
        if not self.runtime[IsmpGrandpa].follows(request.dest):
            raise self.UnknownChain(str(request.dest))
        try:
            encoded = encode(wrapped)
        except EncodeError as error:
            raise self.TooLarge(str(error)) from None
        commitment = request.commitment()
        self.nonce.put(request.nonce + 1)
        self.write(Table.COMMITMENTS, commitment, request.dest)
        self.runtime.state.index(INDEX_PREFIX + commitment, encoded)
        self.emit(self.Request(request.dest, request.source, request.nonce, commitment))
        return commitment
