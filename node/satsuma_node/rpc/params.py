"""From JSON to a method's arguments, as its annotations say.

`bytes` is 0x-prefixed hex, `int` a number or a hex quantity, and `Any` the JSON as it came. `bool`,
`str`, `list[T]` and `T | None` mean what they say, and `Annotated[T, parse]` calls `parse` on the JSON.
A parser refuses by raising `ValueError`.
"""

import inspect
import re
from binascii import unhexlify
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from satsuma_node.rpc.errors import InvalidParams
from satsuma_node.rpc.limits import MAX_ITEMS

T = TypeVar("T")
Parser = Callable[[Any], Any]

_QUANTITY = re.compile(r"0x[0-9a-fA-F]{1,64}")


def parse_bytes(value: object) -> bytes:
    if isinstance(value, str) and value.startswith("0x"):
        try:
            return unhexlify(value[2:])
        except ValueError:
            pass
    raise ValueError("expected 0x and an even number of hex digits")


def parse_quantity(value: object) -> int:
    if type(value) is int and value >= 0:
        return value
    if isinstance(value, str) and _QUANTITY.fullmatch(value):
        return int(value, 16)
    raise ValueError("expected a whole number, or one in hex")


def sized(size: int) -> Callable[[object], bytes]:
    def parse(value: object) -> bytes:
        data = parse_bytes(value)
        if len(data) != size:
            raise ValueError(f"expected {size} bytes, not {len(data)}")
        return data

    return parse


def exactly(kind: type[T], name: str) -> Callable[[object], T]:
    def parse(value: object) -> T:
        if not isinstance(value, kind):
            raise ValueError(f"expected {name}")
        return value

    return parse


def bounded_list(item: Callable[[Any], T], limit: int) -> Callable[[object], list[T]]:
    def parse(value: object) -> list[T]:
        if not isinstance(value, list) or len(value) > limit:
            raise ValueError(f"expected a list of at most {limit} items")
        return [item(each) for each in value]

    return parse


Hash = Annotated[bytes, sized(32)]

_PLAIN: dict[Any, Parser] = {
    bytes: parse_bytes,
    int: parse_quantity,
    bool: exactly(bool, "true or false"),
    str: exactly(str, "a string"),
    Any: lambda value: value,
}


def parser_of(hint: Any) -> Parser:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        parse: Parser = arguments[-1]
        return parse
    if origin is list:
        return bounded_list(parser_of(arguments[0]), MAX_ITEMS)
    if origin in (Union, UnionType):
        (present,) = [parser_of(each) for each in arguments if each is not NoneType]
        return lambda value: None if value is None else present(value)
    return _PLAIN[hint]


class Parameters:
    """A function's parameters after the first `skip`, which the server supplies."""

    def __init__(self, function: Callable[..., object], skip: int) -> None:
        declared = list(inspect.signature(function, eval_str=True).parameters.values())[skip:]
        self._declared = [(each.name, parser_of(each.annotation), each.default) for each in declared]
        self._names = [each.name for each in declared]

    def parse(self, given: object) -> list[Any]:
        """Take a list by position or an object by name. A null stands for a parameter's default."""
        if isinstance(given, dict) and given.keys() <= set(self._names):
            given = [given.get(name) for name in self._names]
        if not isinstance(given, list) or len(given) > len(self._names):
            raise InvalidParams(f"the parameters are [{', '.join(self._names)}]")
        arguments = []
        for position, (name, parse, default) in enumerate(self._declared):
            value = given[position] if position < len(given) else None
            try:
                defaulted = value is None and default is not inspect.Parameter.empty
                arguments.append(default if defaulted else parse(value))
            except ValueError as error:
                raise InvalidParams(f"{name}: {error}") from None
        return arguments
