"""What a node asks of a runtime: validate an extrinsic, build a block, check someone else's."""

from collections.abc import Sequence
from dataclasses import replace

from satsuma_pallets.frame.builder import Block, BlockBuilder
from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.state import Backend, State
from satsuma_pallets.frame.transaction import Transaction, authenticate, decode, stale
from satsuma_pallets.frame.validity import TransactionValidityError, contained
from satsuma_pallets.frame.version import CODE_KEY
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.transaction_payment import unaffordable

__all__ = ["Block", "BlockBuilder", "Executive", "InvalidBlock", "Transaction", "WrongRuntime"]


class InvalidBlock(ValueError):
    """The block is not what executing its extrinsics gives."""


class WrongRuntime(ValueError):
    """The state names rules that this runtime does not implement."""


class Executive:
    """In each method, `backend` is the state that `parent` left."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    def validate(self, raw: bytes, parent: Header, backend: Backend) -> Transaction:
        """Admit an extrinsic to the pool, or raise `TransactionValidityError`. A future nonce passes."""
        runtime = self.runtime
        with runtime.on(State(backend)), contained():
            transaction = authenticate(runtime, decode(runtime, raw), parent)
            call, signer = transaction.call, transaction.signer
            if signer is None:
                transaction = replace(transaction, validity=call.spec.pallet.validate_unsigned(call))
            validity = transaction.validity
            if validity.sender is not None:
                account = runtime[System].account.get(validity.sender)
                if validity.nonce < account.nonce:
                    raise stale(validity.nonce, account.nonce)
                if signer is not None and account.data.free < signer.fee:
                    raise unaffordable(signer.fee)
        return transaction

    def begin(self, parent: Header, backend: Backend, time_ms: int) -> BlockBuilder:
        needed, ours = backend.get(CODE_KEY) or b"", self.runtime.version.code
        if needed != ours:
            raise WrongRuntime(f"the chain runs {needed.decode(errors='replace')!r}, not {ours.decode()!r}")
        return BlockBuilder(self.runtime, parent, backend, time_ms)

    def execute(self, header: Header, extrinsics: Sequence[bytes], parent: Header, backend: Backend) -> Block:
        """Build a block again from its extrinsics, and demand the same header. The seal is not checked."""
        try:
            block = self._rebuild(extrinsics, parent, backend)
        except (TransactionValidityError, DispatchError) as error:
            raise InvalidBlock(f"block {header.number} holds an invalid extrinsic: {error}") from error
        claimed = header.unsealed()
        for part in ("parent_hash", "number", "extrinsics_root", "digest", "state_root"):
            if getattr(claimed, part) != getattr(block.header, part):
                raise InvalidBlock(f"block {header.number} has the wrong {part.replace('_', ' ')}")
        return block

    def nonce(self, backend: Backend, account: bytes) -> int:
        with self.runtime.on(State(backend)):
            return self.runtime[System].nonce(account)

    def time_ms(self, backend: Backend) -> int:
        with self.runtime.on(State(backend)):
            return self.runtime[Timestamp].now.get()

    def _rebuild(self, extrinsics: Sequence[bytes], parent: Header, backend: Backend) -> Block:
        runtime = self.runtime
        with contained():
            inherent = decode(runtime, extrinsics[0]) if extrinsics else None
        if inherent is None or inherent.signing or inherent.call.spec.method is not Timestamp.set:
            raise InvalidBlock(f"block {parent.number + 1} does not begin with its timestamp")
        builder = self.begin(parent, backend, *inherent.call.arguments)
        for raw in extrinsics[1:]:
            with runtime.on(builder.state), contained():
                transaction = authenticate(runtime, decode(runtime, raw), parent)
            builder.apply(transaction)
        return builder.finish()
