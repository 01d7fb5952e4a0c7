"""The runtime APIs that clients reach through `state_call`."""

from collections.abc import Callable
from enum import IntEnum
from types import GenericAlias
from typing import TypeVar, get_type_hints

from satsuma_pallets.frame.errors import DispatchResult, Err, Ok
from satsuma_pallets.frame.executive import Executive, WrongRuntime
from satsuma_pallets.frame.limits import BASE_EXTRINSIC_WEIGHT, PICOSECONDS_PER_GAS, DispatchClass, WireWeight
from satsuma_pallets.frame.metadata import VERSIONS, Function, encode_metadata
from satsuma_pallets.frame.state import Backend
from satsuma_pallets.frame.transaction import decode
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError, contained
from satsuma_pallets.frame.version import RuntimeVersion
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.extrinsic import Extrinsic
from satsuma_pallets.primitives.scale import codec_of, docs_of
from satsuma_pallets.primitives.types import H256, U32, U64, U128, AccountId, Choice, Record
from satsuma_pallets.transaction_payment import InclusionFee, TransactionPayment

Method = TypeVar("Method", bound=Callable[..., object])
At = tuple[Header, Backend]
"""A block, and the state that it left."""

_FOR_EVER = 2**64 - 1
_FUNCTIONS: dict[str, Function] = {}


class ApiError(ValueError):
    """There is no such function, or the bytes are not its arguments."""


class FeeInfo(Record, path="pallet_transaction_payment::types::RuntimeDispatchInfo"):
    """`partial_fee` leaves out the tip."""

    weight: WireWeight
    class_: DispatchClass
    partial_fee: U128


class FeeDetails(Record):
    inclusion_fee: InclusionFee | None
    tip: U128


class TransactionSource(IntEnum):
    """Where an extrinsic came from. All are treated alike."""

    InBlock = 0
    Local = 1
    External = 2


class ValidTransaction(Record):
    priority: U64
    requires: list[bytes]
    provides: list[bytes]
    longevity: U64
    propagate: bool


class Refusal(Choice, path="sp_runtime::transaction_validity::TransactionValidityError"):
    """Why an extrinsic gets no place in a block."""


class InvalidRefusal(Refusal, name="Invalid", unnamed=True):
    kind: Invalid


class TransactionValidity(Choice, path="Result"):
    pass


class Admitted(TransactionValidity, name="Ok", unnamed=True):
    transaction: ValidTransaction


class NotAdmitted(TransactionValidity, name="Err", unnamed=True):
    refusal: Refusal


class Application(Choice, path="Result"):
    pass


class Applied(Application, name="Ok", unnamed=True):
    result: DispatchResult


class NotApplied(Application, name="Err", unnamed=True):
    refusal: Refusal


def _in(api: str) -> Callable[[Method], Method]:
    """Serve a method as `<api>_<name>`. Its annotations give the codecs and the metadata."""

    def register(method: Method) -> Method:
        hints = get_type_hints(method, include_extras=True)
        parameters = {name: hint for name, hint in hints.items() if name not in ("at", "return")}
        function = Function(api, method.__name__, parameters, hints["return"], docs_of(method))
        _FUNCTIONS[f"{api}_{function.name}"] = function
        return method

    return register


class RuntimeApi:
    """`formats` is the metadata by its version. With `runtime_version`, it may be an earlier release's."""

    def __init__(
        self, executive: Executive, runtime_version: RuntimeVersion, formats: dict[int, bytes]
    ) -> None:
        self._executive, self._runtime = executive, executive.runtime
        self.runtime_version = runtime_version
        self.formats = formats

    @classmethod
    def of(cls, executive: Executive) -> "RuntimeApi":
        runtime, functions = executive.runtime, list(_FUNCTIONS.values())
        formats = {version: encode_metadata(runtime, functions, version) for version in VERSIONS}
        return cls(executive, runtime.version, formats)

    def call(self, name: str, data: bytes, header: Header, backend: Backend) -> bytes:
        """Run a function on the state that `header` left. Arguments and result are SCALE."""
        function = _FUNCTIONS.get(name)
        if function is None:
            raise ApiError(f"the runtime has no function {name[:100]}")
        parameters = GenericAlias(tuple, tuple(function.parameters.values()))
        try:
            arguments = codec_of(parameters).decode(data)
        except DecodeError as error:
            raise ApiError(f"the arguments of {name} do not decode: {error}") from None
        return codec_of(function.result).encode(getattr(self, function.name)((header, backend), *arguments))

    @_in("Core")
    def version(self, at: At) -> RuntimeVersion:
        """The runtime's name and versions."""
        return self.runtime_version

    @_in("Metadata")
    def metadata(self, at: At) -> bytes:
        """The metadata in its oldest format."""
        return self.formats[min(self.formats)]

    @_in("Metadata")
    def metadata_at_version(self, at: At, version: U32) -> bytes | None:
        """The metadata in one of its formats."""
        return self.formats.get(version)

    @_in("Metadata")
    def metadata_versions(self, at: At) -> list[U32]:
        """The formats in which the metadata is served."""
        return list(self.formats)

    @_in("BlockBuilder")
    def apply_extrinsic(self, at: At, extrinsic: Extrinsic) -> Application:
        """A dry run: what would come of an extrinsic, if it were the first of the next block."""
        header, backend = at
        try:
            transaction = self._executive.validate(extrinsic, header, backend)
            builder = self._executive.begin(header, backend, self._executive.time_ms(backend) + 1)
            failed = builder.apply(transaction)
        except TransactionValidityError as error:
            return NotApplied(InvalidRefusal(error.kind))
        except WrongRuntime as error:
            raise ApiError(str(error)) from None
        return Applied(Err(failed.failure) if failed else Ok())

    @_in("AccountNonceApi")
    def account_nonce(self, at: At, account: AccountId) -> U32:
        """The nonce that the account's next extrinsic needs."""
        return self._executive.nonce(at[1], account)

    @_in("TransactionPaymentApi")
    def query_info(self, at: At, uxt: Extrinsic, len: U32) -> FeeInfo:
        """What an extrinsic would pay at most. Its signature is not checked: clients send a blank one."""
        weight, fee = self._fee(uxt)
        total = fee.total if fee else 0
        return FeeInfo(WireWeight.of(BASE_EXTRINSIC_WEIGHT + weight), DispatchClass.Normal, total)

    @_in("TransactionPaymentApi")
    def query_fee_details(self, at: At, uxt: Extrinsic, len: U32) -> FeeDetails:
        """The parts of that fee."""
        return FeeDetails(self._fee(uxt)[1], 0)

    @_in("TransactionPaymentApi")
    def query_weight_to_fee(self, at: At, weight: WireWeight) -> U128:
        """The price of a weight."""
        gas = weight.ref_time // PICOSECONDS_PER_GAS
        return self._runtime[TransactionPayment].inclusion_fee(gas, 0).adjusted_weight_fee

    @_in("TransactionPaymentApi")
    def query_length_to_fee(self, at: At, length: U32) -> U128:
        """The price of so many bytes."""
        return self._runtime[TransactionPayment].inclusion_fee(0, length).len_fee

    @_in("TaggedTransactionQueue")
    def validate_transaction(
        self, at: At, source: TransactionSource, tx: Extrinsic, block_hash: H256
    ) -> TransactionValidity:
        """Whether the pool would take an extrinsic, and what must come before it."""
        header, backend = at
        try:
            transaction = self._executive.validate(tx, header, backend)
        except TransactionValidityError as error:
            return NotAdmitted(InvalidRefusal(error.kind))
        validity, signer = transaction.validity, transaction.signer
        requires, provides = [], [transaction.hash]
        if (sender := validity.sender) is not None:
            tag = codec_of(tuple[AccountId, U64]).encode
            provides = [tag((sender, validity.nonce))]
            if validity.nonce > self._executive.nonce(backend, sender):
                requires = [tag((sender, validity.nonce - 1))]
        longevity = max(signer.last_block - header.number, 0) if signer and signer.last_block else _FOR_EVER
        priority = min(validity.priority, _FOR_EVER)
        return Admitted(ValidTransaction(priority, requires, provides, longevity, True))

    def _fee(self, raw: bytes) -> tuple[int, InclusionFee | None]:
        try:
            with contained():
                decoded = decode(self._runtime, raw)
        except TransactionValidityError as error:
            raise ApiError(str(error)) from None
        fee = self._runtime[TransactionPayment].inclusion_fee(decoded.weight, len(raw))
        return decoded.weight, fee if decoded.signing else None
