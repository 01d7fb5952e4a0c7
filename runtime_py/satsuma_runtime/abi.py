"""Solidity's ABI, by signature text such as `balanceOf(address)(uint256)`: inputs, then any outputs.

Values follow the rest of the bindings: an `address` is 20 `bytes`, and arrays and structs are tuples.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from satsuma_runtime.addresses import Address, Hash, keccak_256, to_hex
from satsuma_runtime.errors import BadValue
from satsuma_runtime.values import Fields

if TYPE_CHECKING:
    from eth_abi.codec import ABICodec

_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_HASHED_WHEN_INDEXED = re.compile(r"string|bytes|.*[\])]")
_BUILT_IN_ERRORS = ("Error(string)", "Panic(uint256)")


@dataclass(frozen=True, slots=True)
class Log:
    """What a contract emitted."""

    address: Address
    topics: tuple[Hash, ...]
    data: bytes


@dataclass(frozen=True, slots=True)
class Parameter:
    type: str
    name: str
    indexed: bool


@dataclass(frozen=True, slots=True)
class Signature:
    """A function, error or event. `hash` is an event's topic, and starts with the others' selector."""

    name: str
    parameters: tuple[Parameter, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    hash: Hash


@lru_cache(maxsize=1024)
def parse(text: str) -> Signature:
    """Parameters may carry names and `indexed`, as in Solidity, except inside a struct."""
    name, bracket, rest = text.strip().partition("(")
    lists = _split(bracket + rest, after=")")
    if not _NAME.fullmatch(name) or len(lists) not in (1, 2) or any(x[0] + x[-1] != "()" for x in lists):
        raise BadValue(f"{text[:200]!r} is not a signature such as balanceOf(address)(uint256)")
    parameters, results = (_parameters(each[1:-1]) for each in (*lists, "()")[:2])
    inputs, outputs = (tuple(each.type for each in side) for side in (parameters, results))
    return Signature(name, parameters, inputs, outputs, keccak_256(f"{name}({','.join(inputs)})".encode()))


def selector(signature: str) -> bytes:
    return parse(signature).hash[:4]


def encode(types: Sequence[str], values: Sequence[Any]) -> bytes:
    """Solidity's `abi.encode`."""
    from eth_abi.exceptions import EncodingError

    if len(types) != len(values):
        raise BadValue(f"({','.join(types)}) takes {len(types)} values, not {len(values)}")
    try:
        return _codec().encode(types, values)
    except EncodingError as error:
        raise BadValue(f"the values do not fit ({','.join(types)}): {error}") from None


def decode(types: Sequence[str], data: bytes) -> tuple[Any, ...]:
    """Solidity's `abi.decode`."""
    from eth_abi.exceptions import DecodingError

    try:
        return _codec().decode(types, data)
    except (DecodingError, OverflowError, UnicodeDecodeError) as error:
        raise BadValue(f"{len(data)} bytes do not decode as ({','.join(types)}): {error}") from None


def encode_call(signature: str, *arguments: Any) -> bytes:
    return selector(signature) + encode(parse(signature).inputs, arguments)


def decode_call(signature: str, data: bytes) -> tuple[Any, ...]:
    """The arguments in a call's input, or in a custom error's revert data."""
    if data[:4] != selector(signature):
        raise BadValue(f"{to_hex(data[:4])} is not the selector of {signature}")
    return decode(parse(signature).inputs, data[4:])


def decode_result(signature: str, output: bytes) -> Any:
    """A function's one result, a tuple of several, or None if it declares none."""
    results = decode(parse(signature).outputs, output)
    return results if len(results) > 1 else next(iter(results), None)


def decode_log(signature: str, log: Log) -> Fields | None:
    """An event's arguments by name, or None if the log is another event.

    Give the signature in full: `Transfer(address indexed from, address indexed to, uint256 value)`.
    An indexed string, array or struct comes back as its hash, which is all that a log holds of it.
    """
    event = parse(signature)
    if log.topics[:1] != (event.hash,) or len(log.topics) != 1 + sum(p.indexed for p in event.parameters):
        return None
    topics = iter(log.topics[1:])
    unindexed = iter(decode([each.type for each in event.parameters if not each.indexed], log.data))

    def value(parameter: Parameter) -> Any:
        if not parameter.indexed:
            return next(unindexed)
        hashed = _HASHED_WHEN_INDEXED.fullmatch(parameter.type)
        return next(topics) if hashed else decode([parameter.type], next(topics))[0]

    return Fields({each.name or str(index): value(each) for index, each in enumerate(event.parameters)})


def explain_revert(data: bytes, errors: Iterable[str] = ()) -> str:
    """Revert data in words. `errors` are the signatures of custom errors; any other is shown in hex."""
    for signature in (*_BUILT_IN_ERRORS, *errors):
        try:
            arguments = decode_call(signature, data)
        except BadValue:
            continue
        if signature == "Error(string)":
            return str(arguments[0])
        return f"{parse(signature).name}({', '.join(map(_show, arguments))})"
    return to_hex(data) if data else "no reason given"


def _show(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_show, value))})"
    return to_hex(value) if isinstance(value, bytes) else repr(value)


def _split(text: str, after: str) -> list[str]:
    """Cut `text` after each `after` that is outside all brackets."""
    pieces, start, depth = [], 0, 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == after and depth == 0:
            pieces.append(text[start : position + 1])
            start = position + 1
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]


def _parameters(text: str) -> tuple[Parameter, ...]:
    from eth_abi.grammar import normalize

    parameters = []
    for piece in _split(text, after=","):
        written, *words = re.sub(r",\s+", ",", piece.removesuffix(",")).split() or [""]
        kind = normalize(written)  # type: ignore[no-untyped-call]
        if not _codec().is_encodable_type(kind):
            raise BadValue(f"{written[:200]!r} is not an ABI type")
        names = [word for word in words if word != "indexed"]
        parameters.append(Parameter(kind, names[-1] if names else "", "indexed" in words))
    return tuple(parameters)


@cache
def _codec() -> "ABICodec":
    """eth-abi's codec, but giving addresses as bytes. It is slow to import, so that waits until here."""
    from eth_abi.codec import ABICodec
    from eth_abi.decoding import AddressDecoder
    from eth_abi.registry import BaseEquals, registry

    class BytesAddressDecoder(AddressDecoder):
        decoder_fn = staticmethod(bytes)  # type: ignore[assignment]

    ours = registry.copy()  # type: ignore[no-untyped-call]
    ours.unregister_decoder("address")
    ours.register_decoder(BaseEquals("address"), BytesAddressDecoder, label="address")  # type: ignore[no-untyped-call]
    return ABICodec(ours)
