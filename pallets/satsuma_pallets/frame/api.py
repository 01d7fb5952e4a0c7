"""The runtime APIs that clients reach through `state_call`."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from satsuma_pallets.frame import metadata
from satsuma_pallets.frame.executive import Executive
from satsuma_pallets.frame.limits import BASE_EXTRINSIC_WEIGHT, PICOSECONDS_PER_GAS, DispatchClass, WireWeight
from satsuma_pallets.frame.state import Backend
from satsuma_pallets.frame.transaction import decode
from satsuma_pallets.frame.validity import TransactionValidityError, contained
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.scale import codec_of, encode
from satsuma_pallets.primitives.types import H256, U8, U32, U64, U128, AccountId, Record
from satsuma_pallets.transaction_payment import InclusionFee, TransactionPayment

_OK, _INVALID_TRANSACTION = b"\x00", b"\x01\x00"
_FOR_EVER = 2**64 - 1


class ApiError(ValueError):
    """There is no such function, or the bytes are not its arguments."""


class FeeInfo(Record):
    """`partial_fee` leaves out the tip."""

    weight: WireWeight
    class_: DispatchClass
    partial_fee: U128


class FeeDetails(Record):
    inclusion_fee: InclusionFee | None
    tip: U128


class ValidTransaction(Record):
    priority: U64
    requires: list[bytes]
    provides: list[bytes]
    longevity: U64
    propagate: bool


class RuntimeApi:
    def __init__(self, executive: Executive) -> None:
        self._executive, self._runtime = executive, executive.runtime

    @cached_property
    def metadata(self) -> bytes:
        return metadata.encode_metadata(self._runtime)

    def call(self, name: str, data: bytes, header: Header, backend: Backend) -> bytes:
        """Run a function on the state that `header` left. Arguments and result are SCALE."""

        def validate(source: int, body: bytes, at: bytes) -> bytes:
            return self._validate(_extrinsic(body), header, backend)

        price, amount = self._runtime[TransactionPayment].inclusion_fee, codec_of(U128).encode
        functions: dict[str, tuple[Any, Callable[..., bytes]]] = {
            "Core_version": (tuple[()], lambda: encode(self._runtime.version)),
            "Metadata_metadata": (tuple[()], lambda: codec_of(bytes).encode(self.metadata)),
            "Metadata_metadata_versions": (tuple[()], lambda: codec_of(list[U32]).encode([metadata.VERSION])),
            "Metadata_metadata_at_version": (tuple[U32], self._metadata_at),
            "AccountNonceApi_account_nonce": (
                tuple[AccountId],
                lambda account: codec_of(U32).encode(self._executive.nonce(backend, account)),
            ),
            "TransactionPaymentApi_query_info": (
                tuple[bytes, U32],
                lambda body, _: encode(self.fee_info(_extrinsic(body))),
            ),
            "TransactionPaymentApi_query_fee_details": (
                tuple[bytes, U32],
                lambda body, _: encode(FeeDetails(self._fee(_extrinsic(body))[1], 0)),
            ),
            "TransactionPaymentApi_query_weight_to_fee": (
                tuple[WireWeight],
                lambda weight: amount(price(weight.ref_time // PICOSECONDS_PER_GAS, 0).adjusted_weight_fee),
            ),
            "TransactionPaymentApi_query_length_to_fee": (
                tuple[U32],
                lambda size: amount(price(0, size).len_fee),
            ),
            "TaggedTransactionQueue_validate_transaction": (tuple[U8, bytes, H256], validate),
        }
        if name not in functions:
            raise ApiError(f"the runtime has no function {name[:100]}")
        parameters, function = functions[name]
        try:
            return function(*codec_of(parameters).decode(data))
        except DecodeError as error:
            raise ApiError(f"the arguments of {name} do not decode: {error}") from None

    def fee_info(self, raw: bytes) -> FeeInfo:
        """What an extrinsic would pay at most. Its signature is not checked: clients send a blank one."""
        weight, fee = self._fee(raw)
        return FeeInfo(
            WireWeight.of(BASE_EXTRINSIC_WEIGHT + weight), DispatchClass.Normal, fee.total if fee else 0
        )

    def _fee(self, raw: bytes) -> tuple[int, InclusionFee | None]:
        try:
            with contained():
                decoded = decode(self._runtime, raw)
        except TransactionValidityError as error:
            raise ApiError(str(error)) from None
        fee = self._runtime[TransactionPayment].inclusion_fee(decoded.weight, len(raw))
        return decoded.weight, fee if decoded.signing else None

    def _metadata_at(self, version: int) -> bytes:
        return codec_of(bytes | None).encode(self.metadata if version == metadata.VERSION else None)

    def _validate(self, raw: bytes, header: Header, backend: Backend) -> bytes:
        try:
            transaction = self._executive.validate(raw, header, backend)
        except TransactionValidityError as error:
            return _INVALID_TRANSACTION + bytes([error.kind])
        validity, signer = transaction.validity, transaction.signer
        requires, provides = [], [transaction.hash]
        if (sender := validity.sender) is not None:
            tag = codec_of(tuple[AccountId, U32]).encode
            provides = [tag((sender, validity.nonce))]
            if validity.nonce > self._executive.nonce(backend, sender):
                requires = [tag((sender, validity.nonce - 1))]
        longevity = max(signer.last_block - header.number, 0) if signer and signer.last_block else _FOR_EVER
        return _OK + encode(
            ValidTransaction(min(validity.priority, _FOR_EVER), requires, provides, longevity, True)
        )


def _extrinsic(body: bytes) -> bytes:
    """Put back the length that decoding an argument took off."""
    return codec_of(bytes).encode(body)
