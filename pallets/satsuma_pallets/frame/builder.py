"""One block's execution: the hooks, the timestamp, each extrinsic, then the hooks again."""

from dataclasses import dataclass

from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.events import ApplyExtrinsic, EventRecord, Finalization
from satsuma_pallets.frame.limits import (
    BASE_EXTRINSIC_WEIGHT,
    MAX_BLOCK_BYTES,
    MAX_BLOCK_WEIGHT,
    DispatchClass,
    WireWeight,
)
from satsuma_pallets.frame.origin import NONE, Origin
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.state import Backend, State
from satsuma_pallets.frame.transaction import Signer, Transaction, stale
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError, Validity, contained
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.codec import encode_compact
from satsuma_pallets.primitives.extrinsic import join
from satsuma_pallets.primitives.trie import Update, ordered_root
from satsuma_pallets.system import DispatchInfo, Pays, System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.transaction_payment import TransactionPayment


@dataclass(frozen=True)
class Block:
    """An executed block, with what it did. The header has no seal yet."""

    header: Header
    extrinsics: list[bytes]
    state: State
    update: Update


class BlockBuilder:
    """Builds a child of `parent`, whose state is `backend`. A time that is too early is a `DispatchError`."""

    def __init__(self, runtime: Runtime, parent: Header, backend: Backend, time_ms: int) -> None:
        self.state = State(backend)
        self.number = parent.number + 1
        self.extrinsics: list[bytes] = []
        self.weight = 0
        self.length = 0
        self._runtime = runtime
        self._parent = parent
        self._system = runtime[System]
        self._payment = runtime[TransactionPayment]
        self._encode_event = runtime.codecs.of(EventRecord).encode
        self._encoded_events: list[bytes] = []
        with runtime.on(self.state):
            self._system.follow(parent.number, parent.hash)
            runtime.initialize()
            self._apply_inherent(time_ms)

    def apply(self, transaction: Transaction) -> DispatchError | None:
        """Put a transaction in the block, and return its call's error if it failed.

        `TransactionValidityError` leaves the block as it was. With `ExhaustsResources` or `Future`,
        a later block may still take the transaction.
        """
        if (
            self.weight + BASE_EXTRINSIC_WEIGHT + transaction.weight > MAX_BLOCK_WEIGHT
            or self.length + len(transaction.raw) > MAX_BLOCK_BYTES
        ):
            raise TransactionValidityError(Invalid.ExhaustsResources, "the block is full")
        state = self.state
        state.phase = ApplyExtrinsic(len(self.extrinsics))
        state.refunded_weight = 0
        error = None
        with self._runtime.on(state), contained(), state.transaction():
            if transaction.signer is None:
                self._apply_unsigned(transaction)
            else:
                error = self._apply_signed(transaction, transaction.signer)
            weight = BASE_EXTRINSIC_WEIGHT + transaction.weight - self._unused_weight(transaction)
            pays = Pays.No if transaction.signer is None else Pays.Yes
            self._record(transaction.raw, weight, DispatchClass.Normal, pays, error)
        return error

    def finish(self) -> Block:
        state = self.state
        state.phase = Finalization()
        with self._runtime.on(state):
            self._runtime.finalize()
            self._encode_new_events()
            events = encode_compact(len(self._encoded_events)) + b"".join(self._encoded_events)
            state.put(self._system.events.prefix, events)
            digest = self._system.digest.get().logs
        update = state.backend.update(state.main, state.children)
        header = Header(self._parent.hash, self.number, update.root, ordered_root(self.extrinsics), digest)
        return Block(header, self.extrinsics, state, update)

    def _apply_inherent(self, time_ms: int) -> None:
        call = self._runtime.call(Timestamp.set, time_ms)
        self.state.phase = ApplyExtrinsic(0)
        self._runtime.dispatch(call, NONE)
        raw = join(None, self._runtime.call_codec.encode(call))
        self._record(raw, BASE_EXTRINSIC_WEIGHT + call.weight, DispatchClass.Mandatory, Pays.No, None)

    def _apply_signed(self, transaction: Transaction, signer: Signer) -> DispatchError | None:
        if signer.last_block is not None and self.number > signer.last_block:
            detail = f"the extrinsic's era ended at block {signer.last_block}"
            raise TransactionValidityError(Invalid.AncientBirthBlock, detail)
        self._ensure_turn(transaction.validity)
        self._system.set_nonce(signer.account, transaction.validity.nonce + 1)
        self._payment.withdraw(signer.account, signer.fee)
        failure = None
        try:
            self._runtime.dispatch(transaction.call, Origin(signer.account))
        except DispatchError as error:
            failure = error
        self._payment.settle(signer.account, signer.fee, self._unused_weight(transaction), signer.tip)
        return failure

    def _apply_unsigned(self, transaction: Transaction) -> None:
        """Nobody pays for an unsigned call that fails, so it gets no place in the block."""
        call = transaction.call
        self._ensure_turn(call.spec.pallet.pre_dispatch(call))
        self._runtime.dispatch(call, NONE)

    def _ensure_turn(self, validity: Validity) -> None:
        if validity.sender is None:
            return
        expected = self._system.nonce(validity.sender)
        if validity.nonce < expected:
            raise stale(validity.nonce, expected)
        if validity.nonce > expected:
            raise TransactionValidityError(Invalid.Future, f"nonce {validity.nonce} must wait for {expected}")

    def _unused_weight(self, transaction: Transaction) -> int:
        return min(max(self.state.refunded_weight, 0), transaction.weight)

    def _record(
        self, raw: bytes, weight: int, class_: DispatchClass, pays: Pays, error: DispatchError | None
    ) -> None:
        info = DispatchInfo(WireWeight.of(weight), class_, pays)
        outcome = System.ExtrinsicFailed(error.failure, info) if error else System.ExtrinsicSuccess(info)
        self._system.emit(outcome)
        self._encode_new_events()
        self.extrinsics.append(raw)
        self.weight += weight
        self.length += len(raw)

    def _encode_new_events(self) -> None:
        """Done as it goes, so that an event that does not encode costs its extrinsic, not the block."""
        fresh = self.state.events[len(self._encoded_events) :]
        self._encoded_events += [self._encode_event(record) for record in fresh]
