"""From JSON to a declared type, for chain specs.

Bytes are 0x and hex, and an account may also be an SS58 address. An integer may be a decimal
string. An enum is its variant's name, or `{name: fields}`. A class with a `parse` method may be text.
"""

import dataclasses
from enum import IntEnum
from types import NoneType
from typing import Annotated, Any, TypeVar, get_args, get_origin

from satsuma_pallets.primitives.scale import Codecs, fields_of
from satsuma_pallets.primitives.ss58 import parse_account
from satsuma_pallets.primitives.types import AccountId, Choice, Record

T = TypeVar("T")

_JSON_NAMES: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class JsonError(ValueError):
    """The message begins with the path of the value at fault: `Balances.balances[2][0]`."""


def from_json(codecs: Codecs, hint: Any, json: object, path: str) -> Any:
    try:
        value = _convert(codecs, hint, json, path)
        if get_origin(hint) is Annotated:
            codecs.of(hint).encode(value)  # The codec knows each marker's bounds.
    except JsonError:
        raise
    except ValueError as error:
        raise JsonError(f"{path}: {error}") from None
    return value


def _convert(codecs: Codecs, hint: Any, json: object, path: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint == AccountId:
        return parse_account(_expect(str, json))
    if origin is Annotated:
        return _convert(codecs, arguments[0], json, path)
    if origin in (list, tuple):
        items = _expect(list, json)
        hints = arguments * len(items) if origin is list else arguments
        if len(items) != len(hints):
            raise ValueError(f"expected {len(hints)} items, not {len(items)}")
        return origin(from_json(codecs, hints[i], item, f"{path}[{i}]") for i, item in enumerate(items))
    if NoneType in arguments:
        inner = next(each for each in arguments if each is not NoneType)
        return None if json is None else from_json(codecs, inner, json, path)
    if hint in (bool, int, str, bytes):
        return _scalar(hint, json)
    return _declared(codecs, hint, json, path)


def _scalar(kind: type, json: object) -> object:
    if kind is int and isinstance(json, str) and json.isdecimal():
        return int(json)
    if kind is bytes:
        if not (isinstance(json, str) and json.startswith("0x")):
            raise ValueError("expected 0x and hex digits")
        return bytes.fromhex(json[2:])
    return _expect(kind, json)


def _declared(codecs: Codecs, kind: Any, json: object, path: str) -> Any:
    if isinstance(json, str) and hasattr(kind, "parse"):
        return kind.parse(json)
    if issubclass(kind, IntEnum):
        return _named({member.name: member for member in kind}, _expect(str, json))
    if not issubclass(kind, Choice):
        return _record(codecs, kind, json, path)
    chosen = {json: {}} if isinstance(json, str) else _expect(dict, json)
    if len(chosen) != 1:
        raise ValueError("expected one key, the name of a variant")
    [(name, fields)] = chosen.items()
    variant = _named({each.variant_name: each for each in kind.variants}, name)
    return _record(codecs, variant, fields, f"{path}.{name}")


def _record(codecs: Codecs, kind: type[Record], json: object, path: str) -> Record:
    hints = fields_of(kind)
    if kind.unnamed_fields and len(hints) == 1:
        return kind(*(from_json(codecs, hint, json, path) for hint in hints.values()))
    attributes = {name.rstrip("_"): name for name in hints}
    values = {}
    for key, item in _expect(dict, json).items():
        attribute = _named(attributes, key)
        values[attribute] = from_json(codecs, hints[attribute], item, f"{path}.{key}")
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        has_default = field.default is not dataclasses.MISSING or callable(field.default_factory)
        if field.name not in values and not has_default:
            raise ValueError(f"{field.name.rstrip('_')!r} is missing")
    return kind(**values)


def _named(options: dict[str, T], name: str) -> T:
    if name not in options:
        raise ValueError(f"{name!r} is unknown; expected {' or '.join(options) or 'nothing'}")
    return options[name]


def _expect(kind: type[T], json: object) -> T:
    if type(json) is not kind:  # Not `isinstance`, to which true is a number.
        raise ValueError(f"expected {_JSON_NAMES[kind]}, not {json!r:.60}")
    return json
