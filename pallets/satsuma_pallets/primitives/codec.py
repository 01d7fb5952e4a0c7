"""SCALE, as closures that are built once for each type.

Every decoder is safe on hostile bytes: it raises `DecodeError` and never allocates more than its
input could fill. Each codec also carries its shape, from which metadata is written.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class DecodeError(ValueError):
    """The bytes are not an encoding of the type."""


class EncodeError(ValueError):
    """The value does not fit the type."""


@dataclass(frozen=True)
class Field:
    name: str | None
    codec: "Codec[Any]"


@dataclass(frozen=True)
class Variant:
    index: int
    name: str
    fields: Sequence[Field] = ()
    docs: str = ""


@dataclass(frozen=True)
class PrimitiveShape:
    name: str  # "bool", "str", "u8" ... "u256"


@dataclass(frozen=True)
class CompactShape:
    inner: "Codec[int]"


@dataclass(frozen=True)
class ArrayShape:
    size: int
    item: "Codec[Any]"


@dataclass(frozen=True)
class SequenceShape:
    item: "Codec[Any]"


@dataclass(frozen=True)
class TupleShape:
    items: Sequence["Codec[Any]"]


@dataclass(frozen=True)
class CompositeShape:
    fields: Sequence[Field]


@dataclass(frozen=True)
class VariantShape:
    variants: Sequence[Variant]


Shape = (
    PrimitiveShape | CompactShape | ArrayShape | SequenceShape | TupleShape | CompositeShape | VariantShape
)


@dataclass(eq=False, slots=True)
class Codec(Generic[T]):
    """`read(data, position)` returns a value and the position after it."""

    encode: Callable[[T], bytes]
    read: Callable[[bytes, int], tuple[T, int]]
    shape: Shape
    path: str = ""
    docs: str = ""
    parameters: Sequence[Field] = ()  # Generic parameters, which clients use to recognise a type.

    def decode(self, data: bytes) -> T:
        """Decode all of `data`."""
        value, end = self.read(data, 0)
        if end != len(data):
            raise DecodeError(f"{len(data) - end} bytes are left over")
        return value


def _truncated() -> DecodeError:
    return DecodeError("the input ends too soon")


def encode_compact(value: int) -> bytes:
    if value < 1 << 6:
        return (value << 2).to_bytes(1, "little")
    if value < 1 << 14:
        return (value << 2 | 1).to_bytes(2, "little")
    if value < 1 << 30:
        return (value << 2 | 2).to_bytes(4, "little")
    size = (value.bit_length() + 7) // 8
    return bytes([(size - 4) << 2 | 3]) + value.to_bytes(size, "little")


def read_compact(data: bytes, position: int) -> tuple[int, int]:
    if position >= len(data):
        raise _truncated()
    first = data[position]
    mode = first & 3
    if mode == 0:
        return first >> 2, position + 1
    if mode == 3:
        end = position + 5 + (first >> 2)
        value = int.from_bytes(data[position + 1 : end], "little")
        least = max(1 << 30, 1 << 8 * (end - position - 2))
    else:
        end = position + 2 * mode
        value = int.from_bytes(data[position:end], "little") >> 2
        least = 1 << 6 if mode == 1 else 1 << 14
    if end > len(data):
        raise _truncated()
    if value < least:  # One value, one encoding: hashes and signatures depend on it.
        raise DecodeError("a compact integer is not in its shortest form")
    return value, end


@cache
def uint(bits: int) -> Codec[int]:
    size = bits // 8

    def encode(value: int) -> bytes:
        try:
            return value.to_bytes(size, "little")
        except OverflowError:
            raise EncodeError(f"{value} does not fit u{bits}") from None

    def read(data: bytes, position: int) -> tuple[int, int]:
        end = position + size
        if end > len(data):
            raise _truncated()
        return int.from_bytes(data[position:end], "little"), end

    return Codec(encode, read, PrimitiveShape(f"u{bits}"))


def compact(bits: int) -> Codec[int]:
    def encode(value: int) -> bytes:
        if value >> bits:
            raise EncodeError(f"{value} does not fit u{bits}")
        return encode_compact(value)

    def read(data: bytes, position: int) -> tuple[int, int]:
        value, end = read_compact(data, position)
        if value >> bits:
            raise DecodeError(f"a compact integer does not fit u{bits}")
        return value, end

    return Codec(encode, read, CompactShape(uint(bits)))


def boolean() -> Codec[bool]:
    def read(data: bytes, position: int) -> tuple[bool, int]:
        byte = data[position : position + 1]
        if byte not in (b"\x00", b"\x01"):
            raise DecodeError("a bool is neither 0 nor 1") if byte else _truncated()
        return byte == b"\x01", position + 1

    return Codec(lambda value: b"\x01" if value else b"\x00", read, PrimitiveShape("bool"))


@cache
def array(size: int, path: str = "") -> Codec[bytes]:
    def encode(value: bytes) -> bytes:
        if len(value) != size:
            raise EncodeError(f"expected {size} bytes, not {len(value)}")
        return value

    def read(data: bytes, position: int) -> tuple[bytes, int]:
        end = position + size
        if end > len(data):
            raise _truncated()
        return data[position:end], end

    shape = CompositeShape([Field(None, array(size))]) if path else ArrayShape(size, uint(8))
    return Codec(encode, read, shape, path)


def _encode_length(length: int, limit: int) -> bytes:
    if length > limit:
        raise EncodeError(f"a length of {length} is over the limit of {limit}")
    return encode_compact(length)


def _read_length(data: bytes, position: int, limit: int) -> tuple[int, int]:
    length, position = read_compact(data, position)
    if length > limit:
        raise DecodeError(f"a length of {length} is over the limit of {limit}")
    if length > len(data) - position:  # Every item takes at least a byte.
        raise _truncated()
    return length, position


def blob(limit: int) -> Codec[bytes]:
    def read(data: bytes, position: int) -> tuple[bytes, int]:
        length, start = _read_length(data, position, limit)
        return data[start : start + length], start + length

    return Codec(lambda value: _encode_length(len(value), limit) + value, read, SequenceShape(uint(8)))


def text(limit: int) -> Codec[str]:
    raw = blob(limit)

    def read(data: bytes, position: int) -> tuple[str, int]:
        value, end = raw.read(data, position)
        try:
            return value.decode(), end
        except UnicodeDecodeError:
            raise DecodeError("a string is not UTF-8") from None

    return Codec(lambda value: raw.encode(value.encode()), read, PrimitiveShape("str"))


def sequence(item: Codec[T], limit: int) -> Codec[list[T]]:
    encode_item, read_item = item.encode, item.read

    def encode(values: list[T]) -> bytes:
        return _encode_length(len(values), limit) + b"".join(map(encode_item, values))

    def read(data: bytes, position: int) -> tuple[list[T], int]:
        length, position = _read_length(data, position, limit)
        values = []
        for _ in range(length):
            value, position = read_item(data, position)
            values.append(value)
        return values, position

    return Codec(encode, read, SequenceShape(item))


def composite(
    fields: Sequence[Field], make: Callable[..., T], parts: Callable[[T], Sequence[Any]]
) -> Codec[T]:
    """Fields in order. `make` builds a value from them, and `parts` takes one apart."""
    encoders = [field.codec.encode for field in fields]
    readers = [field.codec.read for field in fields]

    def encode(value: T) -> bytes:
        return b"".join([encode(part) for encode, part in zip(encoders, parts(value), strict=True)])

    def read(data: bytes, position: int) -> tuple[T, int]:
        values = []
        for read_field in readers:
            value, position = read_field(data, position)
            values.append(value)
        return make(*values), position

    return Codec(encode, read, CompositeShape(fields))


@dataclass(frozen=True)
class Arm:
    """One variant of an enum: its `body` is a composite, and holds the values that select `key`."""

    index: int
    name: str
    key: object
    body: Codec[Any]
    docs: str = ""


def enumeration(arms: Sequence[Arm], select: Callable[[T], object], path: str, docs: str = "") -> Codec[T]:
    """An index byte, then the body of the arm that `select` picks for the value."""
    encoders = {arm.key: (bytes([arm.index]), arm.body.encode) for arm in arms}
    readers = {arm.index: arm.body.read for arm in arms}
    name = path.rpartition("::")[2]

    def encode(value: T) -> bytes:
        try:
            index, encode_body = encoders[select(value)]
        except KeyError:
            raise EncodeError(f"{value!r} is not a {name}") from None
        return index + encode_body(value)

    def read(data: bytes, position: int) -> tuple[T, int]:
        if position >= len(data):
            raise _truncated()
        read_body = readers.get(data[position])
        if read_body is None:
            raise DecodeError(f"{name} has no variant {data[position]}")
        return read_body(data, position + 1)

    variants = []
    for arm in arms:
        assert isinstance(arm.body.shape, CompositeShape)
        variants.append(Variant(arm.index, arm.name, arm.body.shape.fields, arm.docs))
    return Codec(encode, read, VariantShape(variants), path, docs)


def constant(value: T) -> Codec[T]:
    """The body of a variant that has no fields."""
    return composite([], lambda: value, lambda _: ())


def wrapper(inner: Codec[T]) -> Codec[T]:
    """The body of a variant whose one unnamed field is the value itself."""
    return Codec(inner.encode, inner.read, CompositeShape([Field(None, inner)]))


def option(inner: Codec[T]) -> Codec[T | None]:
    arms = [Arm(0, "None", True, constant(None)), Arm(1, "Some", False, wrapper(inner))]
    codec: Codec[T | None] = enumeration(arms, lambda value: value is None, "Option")
    codec.parameters = [Field("T", inner)]
    return codec
