"""Chain values as plain Python, and their conversion to and from typed records.

| On chain | Plain |
| --- | --- |
| bytes of any kind; text; integer; bool | `bytes`; `str`; `int`; `bool` |
| struct; sequence or tuple | `Fields`; `tuple` |
| wrapper of one unnamed field; option | the inner value; that or None |
| variant without fields; with fields | its name; `Variant` |
| runtime call; runtime event; dispatch error | `Call`; `Event`; `"Pallet.Error"` |
"""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cache, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, NoReturn, TypeVar, Union, get_args, get_origin, get_type_hints

from satsuma_runtime.addresses import Hash
from satsuma_runtime.errors import BadValue

T = TypeVar("T")


class Fields(dict[str, Any]):
    """A struct. It is read-only because every reader of the same bytes shares it."""

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        raise TypeError("a chain value is read-only: copy it with dict()")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Fields, (dict(self),)


@dataclass(frozen=True, slots=True)
class Head:
    """A block, and so the state after it. `time_ms` is chain time."""

    number: int
    hash: Hash
    time_ms: int

    @property
    def time_s(self) -> int:
        return self.time_ms // 1000


@dataclass(frozen=True, slots=True)
class Variant:
    """A variant of an enum, with its fields."""

    name: str
    value: Any


class Case:
    """Marks a dataclass as the variant of its name. A union of such classes is the enum."""


@dataclass(frozen=True, slots=True)
class Call:
    """A call of any pallet. Arguments may hold records, lists and other calls, and are kept plain."""

    pallet: str
    name: str
    arguments: Mapping[str, Any] = field(default_factory=Fields)

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", plain(self.arguments))

    @property
    def label(self) -> str:
        return f"{self.pallet}.{self.name}"

    def __getitem__(self, argument: str) -> Any:
        return self.arguments[argument]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that a pallet reported. `extrinsic` is its cause's index in the block, or None for a hook."""

    pallet: str
    name: str
    fields: Mapping[str, Any]
    extrinsic: int | None = None

    @property
    def label(self) -> str:
        return f"{self.pallet}.{self.name}"

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]


def plain(value: Any) -> Any:
    """Take records, enums and lists in `value` down to their plain form."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Call):
        return value
    if isinstance(value, Variant):
        return Variant(value.name, plain(value.value))
    if isinstance(value, Mapping):
        return Fields({name: plain(each) for name, each in value.items()})
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    if dataclasses.is_dataclass(value):
        fields = plain({f.name.rstrip("_"): getattr(value, f.name) for f in dataclasses.fields(value)})
        return Variant(type(value).__name__, fields) if isinstance(value, Case) else fields
    return value


def convert(kind: type[T], value: Any) -> T:
    """Make a `kind` from a plain value.

    A dataclass takes the fields that it names (`from_` takes `from`), and an `Enum` the member whose
    value is the variant's name. Tuples, options and unions of `Case`s convert what they hold.
    """
    try:
        converted: T = _converter(kind)(value)  # type: ignore[arg-type]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BadValue(f"the chain's value is not a {getattr(kind, '__name__', kind)}: {error!r}") from error
    return converted


@cache
def _converter(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType) and NoneType in arguments:
        some = _converter(reduce(or_, (each for each in arguments if each is not NoneType)))
        return lambda value: None if value is None else some(value)
    if origin in (Union, UnionType) and all(issubclass(each, Case) for each in arguments):
        cases = {each.__name__: _converter(each) for each in arguments}
        return lambda variant: cases[variant.name](variant.value)
    if origin is tuple and arguments[-1] is ...:
        item = _converter(arguments[0])
        return lambda values: tuple(map(item, values))
    if origin is tuple:
        parts = [_converter(each) for each in arguments]
        return lambda values: tuple(part(value) for part, value in zip(parts, values, strict=True))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and kind not in (Call, Event, Variant):
        hints = get_type_hints(kind)
        fields = [(each.name, _converter(hints[each.name])) for each in dataclasses.fields(kind)]
        return lambda value: kind(**{name: make(value[name.rstrip("_")]) for name, make in fields})
    return lambda value: value
