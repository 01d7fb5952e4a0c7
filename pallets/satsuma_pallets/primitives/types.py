"""The vocabulary in which pallets declare their types.

A type is an ordinary annotation: mypy sees `int` or `bytes`, and `scale.Codecs` reads the marker
beside it. `bool`, `bytes`, `str`, `list[T]`, `tuple[A, B]`, `T | None` and `IntEnum` need no marker.
A ready-made `Codec` is a marker too.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, dataclass_transform


@dataclass(frozen=True)
class Uint:
    """A fixed-width little-endian integer."""

    bits: int


@dataclass(frozen=True)
class Compact:
    """A variable-width integer."""

    bits: int


@dataclass(frozen=True)
class Array:
    """Exactly `size` bytes. With a path, metadata shows a named wrapper around them."""

    size: int
    path: str = ""


@dataclass(frozen=True)
class MaxLen:
    """A bound on the items of a list, or the bytes of `bytes` or `str`. Longer input does not decode."""

    limit: int


U8 = Annotated[int, Uint(8)]
U16 = Annotated[int, Uint(16)]
U32 = Annotated[int, Uint(32)]
U64 = Annotated[int, Uint(64)]
U128 = Annotated[int, Uint(128)]
U256 = Annotated[int, Uint(256)]
Compact32 = Annotated[int, Compact(32)]
Compact64 = Annotated[int, Compact(64)]
Compact128 = Annotated[int, Compact(128)]
Bytes4 = Annotated[bytes, Array(4)]
Bytes32 = Annotated[bytes, Array(32)]
Bytes64 = Annotated[bytes, Array(64)]
H160 = Annotated[bytes, Array(20, "primitive_types::H160")]
H256 = Annotated[bytes, Array(32, "primitive_types::H256")]
AccountId = Annotated[bytes, Array(32, "sp_core::crypto::AccountId32")]


@dataclass_transform()
class Record:
    """A struct. Each subclass is a dataclass whose fields are encoded in order.

    `path` is the name that metadata gives the type, and `unnamed` hides its field names there, as in
    a Rust tuple struct. A field's trailing underscore (`from_`) is dropped.
    """

    type_path: ClassVar[str]
    unnamed_fields: ClassVar[bool]

    def __init_subclass__(cls, path: str = "", unnamed: bool = False) -> None:
        cls.type_path = path or f"{cls.__module__}.{cls.__qualname__}".replace(".", "::")
        cls.unnamed_fields = unnamed
        cls.__doc__ = cls.__doc__ or " "  # Or `dataclass` would document the class with its signature.
        dataclass(cls)


class Choice(Record):
    """An enum with fields. A direct subclass is the enum, and the subclasses of that are its variants.

    Variants are numbered in order of declaration unless they give an `index`, and are known by their
    class name unless they give a `name`.
    """

    variants: ClassVar[list[type["Choice"]]]
    variant_index: ClassVar[int]
    variant_name: ClassVar[str]

    def __init_subclass__(cls, index: int | None = None, name: str = "", **record: Any) -> None:
        super().__init_subclass__(**record)
        if Choice in cls.__bases__:
            cls.variants = []
            return
        following = cls.variants[-1].variant_index + 1 if cls.variants else 0
        cls.variant_index = following if index is None else index
        cls.variant_name = name or cls.__name__
        cls.variants.append(cls)
