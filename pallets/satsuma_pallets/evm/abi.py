"""Solidity's ABI, by eth-abi, with addresses as 20 bytes. Slow to import: import it where it is used."""

from typing import Any

from eth_abi.codec import ABICodec
from eth_abi.decoding import AddressDecoder, ContextFramesBytesIO
from eth_abi.exceptions import DecodingError
from eth_abi.grammar import parse
from eth_abi.registry import BaseEquals, registry

_ERROR_SELECTOR = bytes.fromhex("08c379a0")

_MAX_READS_PER_BYTE = 8


class _RawAddressDecoder(AddressDecoder):
    decoder_fn = staticmethod(bytes)  # type: ignore[assignment]


class _BoundedStream(ContextFramesBytesIO):
    """Many offsets may point at one long item, so a short input could otherwise decode to gigabytes."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)  # type: ignore[no-untyped-call]
        self._allowance = _MAX_READS_PER_BYTE * len(data)

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self._allowance -= len(data)
        if self._allowance < 0:
            raise DecodingError("items overlap")
        return data


class _Codec(ABICodec):
    stream_class = _BoundedStream


_registry = registry.copy()  # type: ignore[no-untyped-call]
_registry.unregister_decoder("address")
_registry.register_decoder(BaseEquals("address"), _RawAddressDecoder)  # type: ignore[no-untyped-call]
_codec = _Codec(_registry)

encode = _codec.encode


def decode(types: list[str], data: bytes) -> tuple[Any, ...]:
    """Raises `ValueError` unless `data` holds values of `types`."""
    try:
        return _codec.decode(types, data)
    except (DecodingError, OverflowError) as error:
        raise ValueError(f"not an encoding of ({','.join(types)})") from error


def split_types(types: str) -> list[str]:
    """`address,(uint8,bytes)` gives `address` and `(uint8,bytes)`."""
    return [part.to_type_str() for part in parse(f"({types})").components] if types else []


def revert_data(reason: str) -> bytes:
    """What Solidity's `revert(reason)` returns."""
    return _ERROR_SELECTOR + encode(["string"], [reason])


def revert_reason(data: bytes) -> str | None:
    """The text of a `revert(reason)`, and None for any other revert data."""
    try:
        return str(decode(["string"], data[4:])[0]) if data.startswith(_ERROR_SELECTOR) else None
    except ValueError:
        return None
