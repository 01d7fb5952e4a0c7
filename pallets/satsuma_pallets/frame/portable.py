"""The portable type registry of Substrate's metadata, filled from the shapes of codecs."""

from collections.abc import Sequence
from typing import Any

from satsuma_pallets.primitives import codec
from satsuma_pallets.primitives.codec import Codec
from satsuma_pallets.primitives.scale import codec_of
from satsuma_pallets.primitives.types import H256, U8, U32, Choice, Compact32, Record

_PRIMITIVES = ["bool", "char", "str", "u8", "u16", "u32", "u64", "u128", "u256"]

TypeId = Compact32


class Field(Record):
    name: str | None
    type: TypeId
    type_name: str | None
    docs: list[str]


class Variant(Record):
    name: str
    fields: list[Field]
    index: U8
    docs: list[str]


class Definition(Choice):
    pass


class OfComposite(Definition):
    fields: list[Field]


class OfVariants(Definition):
    cases: list[Variant]


class OfSequence(Definition):
    item: TypeId


class OfArray(Definition):
    size: U32
    item: TypeId


class OfTuple(Definition):
    items: list[TypeId]


class OfPrimitive(Definition):
    index: U8


class OfCompact(Definition):
    inner: TypeId


class PortableType(Record):
    id: TypeId
    path: list[str]
    parameters: list[tuple[str, TypeId | None]]
    definition: Definition
    docs: list[str]


class TypeRegistry:
    """Numbers each codec on first sight, with all that it is made of."""

    def __init__(self) -> None:
        self._ids: dict[Codec[Any], int] = {}
        self._types: dict[int, PortableType] = {}

    @property
    def types(self) -> list[PortableType]:
        return [self._types[index] for index in range(len(self._types))]

    def id_of(self, kind: Codec[Any]) -> int:
        if kind not in self._ids:
            index = self._ids[kind] = len(self._ids)  # Before its parts, one of which may be itself.
            parameters = [(each.name or "", self.id_of(each.codec)) for each in _parameters(kind)]
            path = kind.path.split("::") if kind.path else []
            definition, docs = self._define(kind.shape), kind.docs.splitlines()
            self._types[index] = PortableType(index, path, [*parameters], definition, docs)
        return self._ids[kind]

    def _define(self, shape: codec.Shape) -> Definition:
        match shape:
            case codec.PrimitiveShape(name):
                return OfPrimitive(_PRIMITIVES.index(name))
            case codec.CompactShape(inner):
                return OfCompact(self.id_of(inner))
            case codec.ArrayShape(size, item):
                return OfArray(size, self.id_of(item))
            case codec.SequenceShape(item):
                return OfSequence(self.id_of(item))
            case codec.TupleShape(items):
                return OfTuple([self.id_of(item) for item in items])
            case codec.CompositeShape(fields):
                return OfComposite(self._fields(fields))
            case codec.VariantShape(variants):
                return OfVariants(
                    [Variant(v.name, self._fields(v.fields), v.index, v.docs.splitlines()) for v in variants]
                )

    def _fields(self, fields: Sequence[codec.Field]) -> list[Field]:
        return [Field(each.name, self.id_of(each.codec), _name(each.codec), []) for each in fields]


def _parameters(kind: Codec[Any]) -> Sequence[codec.Field]:
    """Two types are plain here but generic in Rust, and @polkadot/api reads them by their parameters."""
    match kind.path, kind.shape:
        case "Result", codec.VariantShape([ok, error]):
            return [codec.Field("T", ok.fields[0].codec), codec.Field("E", error.fields[0].codec)]
        case "frame_system::EventRecord", codec.CompositeShape([_, event, _]):
            return [codec.Field("E", event.codec), codec.Field("T", codec_of(H256))]
    return kind.parameters


def _name(kind: Codec[Any]) -> str:
    """How a client labels a field's type."""
    if kind.path == "Option":
        return f"Option<{_name(kind.parameters[0].codec)}>"
    match kind.shape:
        case codec.PrimitiveShape(name):
            return name
        case codec.CompactShape(inner):
            return f"Compact<{_name(inner)}>"
        case codec.ArrayShape(size, item):
            return f"[{_name(item)}; {size}]"
        case codec.SequenceShape(item):
            return f"Vec<{_name(item)}>"
        case codec.TupleShape(items):
            return f"({', '.join(map(_name, items))})"
    return kind.path.rpartition("::")[2]
