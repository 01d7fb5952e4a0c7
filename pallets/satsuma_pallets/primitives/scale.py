"""From an annotation to its codec."""

import dataclasses
from collections.abc import Callable, Sequence
from enum import IntEnum
from inspect import cleandoc
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin, get_type_hints

from satsuma_pallets.primitives import codec
from satsuma_pallets.primitives.codec import Arm, Codec, Field, TupleShape
from satsuma_pallets.primitives.types import Array, Choice, Compact, MaxLen, Record, Uint

R = TypeVar("R")

UNBOUNDED = 2**32 - 1


def docs_of(declaration: object) -> str:
    return cleandoc(declaration.__doc__ or "").strip()


def fields_of(record: type[Record]) -> dict[str, Any]:
    """A record's attribute names, in order, with their annotations."""
    hints = get_type_hints(record, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(record)}  # type: ignore[arg-type]


class Codecs:
    """Builds each type's codec once.

    A runtime has its own, since `RuntimeCall` and `Event` mean something else in each. A class with an
    encoding of its own supplies it from a classmethod, `__codec__(codecs)`.
    """

    def __init__(self) -> None:
        self._built: dict[Any, Codec[Any]] = {}

    def define(self, hint: Any, built: Codec[Any]) -> None:
        self._built[hint] = built

    def of(self, hint: Any) -> Codec[Any]:
        built = self._built.get(hint)
        if built is None:
            built = self._built[hint] = self._build(hint, UNBOUNDED)
        return built

    def fields(self, hints: dict[str, Any], unnamed: bool = False) -> list[Field]:
        return [Field(None if unnamed else name.rstrip("_"), self.of(hint)) for name, hint in hints.items()]

    def body(self, record: type[Record]) -> Codec[Any]:
        """A record's fields alone, without the index that it may have as a variant or an event."""
        hints = fields_of(record)
        return codec.composite(self.fields(hints, record.unnamed_fields), record, _getter(list(hints)))

    def _build(self, hint: Any, limit: int) -> Codec[Any]:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return self._marked(arguments[0], arguments[-1])
        if origin is list:
            return codec.sequence(self.of(arguments[0]), limit)
        if origin is tuple:
            items = [self.of(argument) for argument in arguments]
            built = codec.composite([Field(None, item) for item in items], lambda *parts: parts, tuple)
            built.shape = TupleShape(items)
            return built
        if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
            return codec.option(self.of(next(each for each in arguments if each is not NoneType)))
        if hint is bool:
            return codec.boolean()
        if hint is bytes:
            return codec.blob(limit)
        if hint is str:
            return codec.text(limit)
        if isinstance(hint, type):
            return self._declared(hint)
        raise TypeError(f"{hint!r} has no SCALE encoding")

    def _marked(self, base: Any, marker: object) -> Codec[Any]:
        match marker:
            case Uint(bits):
                return codec.uint(bits)
            case Compact(bits):
                return codec.compact(bits)
            case Array(size, path):
                return codec.array(size, path)
            case MaxLen(limit):
                return self._build(base, limit)
            case Codec():
                return marker
        raise TypeError(f"{marker!r} is not a SCALE marker")

    def _declared(self, cls: type) -> Codec[Any]:
        if hasattr(cls, "__codec__"):
            custom: Codec[Any] = cls.__codec__(self)
            return custom
        if issubclass(cls, IntEnum):
            arms = [Arm(member.value, member.name, member, codec.constant(member)) for member in cls]
            path = f"{cls.__module__}.{cls.__qualname__}".replace(".", "::")
            return codec.enumeration(arms, lambda member: member, path, docs_of(cls))
        if issubclass(cls, Choice):
            if Choice not in cls.__bases__:
                raise TypeError(f"{cls.__name__} is a variant: annotate with its enum")
            arms = [Arm(v.variant_index, v.variant_name, v, self.body(v), docs_of(v)) for v in cls.variants]
            return codec.enumeration(arms, type, cls.type_path, docs_of(cls))
        if issubclass(cls, Record):
            built = self.body(cls)
            built.path, built.docs = cls.type_path, docs_of(cls)
            return built
        raise TypeError(f"{cls.__name__} has no SCALE encoding: give `int` a width, such as U32")


def _getter(names: list[str]) -> Callable[[Any], Sequence[Any]]:
    if len(names) > 1:  # With fewer, attrgetter does not return a tuple.
        return attrgetter(*names)
    return lambda value: [getattr(value, name) for name in names]


_STATIC = Codecs()


def codec_of(hint: Any) -> Codec[Any]:
    """The codec of a type that holds no runtime call or event."""
    return _STATIC.of(hint)


def encode(value: Record) -> bytes:
    """Encode a record, or a variant with its index."""
    kind = type(value)
    if isinstance(value, Choice):
        kind = next(base for base in kind.__mro__ if Choice in base.__bases__)
    return _STATIC.of(kind).encode(value)


def decode(kind: type[R], data: bytes) -> R:
    """Decode all of `data` as a record or an enum."""
    value: R = _STATIC.of(kind).decode(data)
    return value
