"""SCALE for the types that a chain's metadata declares.

scalecodec does the encoding. Left to itself it guesses whether bytes are text, takes any text that starts
with `0x` for hex, and rounds floats. So each declared type gets a scalecodec class of its own, which
takes and gives exactly the plain form that `values` describes.
"""

from collections.abc import Callable, Mapping, Sequence
from reprlib import repr as brief
from typing import Any

from scalecodec import types as scale
from scalecodec.base import ScaleBytes
from scalecodec.exceptions import InvalidScaleTypeValueException, RemainingScaleBytesNotEmptyException

from satsuma_runtime.errors import BadValue
from satsuma_runtime.values import Call, Event, Fields, Variant, plain

TypeName = int | str
"""A type's id in the metadata or its path there. `Compact` and `Era` are always known."""

Definition = Mapping[str, Any]

_MALFORMED = (ValueError, InvalidScaleTypeValueException, RemainingScaleBytesNotEmptyException)


def _same(value: Any) -> Any:
    return value


def _expect(kind: type, wanted: str, fits: Callable[[Any], bool] = lambda _: True) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if type(value) is not kind or not fits(value):
            raise BadValue(f"expected {wanted}, not {brief(value)}")
        return value

    return check


def _dump_variant(value: Any, names: Sequence[str]) -> dict[str, Any]:
    name, body = (value.name, value.value) if isinstance(value, Variant) else (value, None)
    if name not in names:
        raise BadValue(f"{brief(name)} is not one of {', '.join(names)}")
    return {name: body}


def _dump_call(call: Any) -> Variant:
    _expect(Call, "a Call")(call)
    return Variant(call.pallet, Variant(call.name, call.arguments))


def _load_outer(outer: Variant) -> tuple[str, str, Fields]:
    inner = outer.value
    return (outer.name, inner, Fields()) if isinstance(inner, str) else (outer.name, inner.name, inner.value)


def _load_event_record(record: Fields) -> Event:
    event, phase = record["event"], record["phase"]
    return Event(event.pallet, event.name, event.fields, phase.value if isinstance(phase, Variant) else None)


class Types:
    """Encodes and decodes a runtime's types. `errors` names each (pallet index, error index)."""

    def __init__(self, definitions: Mapping[int, Definition], errors: Mapping[tuple[int, int], str]) -> None:
        self.definitions = definitions
        self._errors = errors
        self._paths = {"::".join(each["path"]): type_id for type_id, each in definitions.items()}
        self._classes: dict[Any, type] = {}
        natural = _expect(int, "an integer of at least 0", lambda value: value >= 0)
        self._classes["Compact"] = self._classes["Compact<u32>"] = self._adapt(scale.Compact, dump=natural)
        self._classes["Era"] = self._adapt(scale.Era)
        self._classes["Struct"] = self._adapt(scale.Struct)

    def encode(self, name: TypeName, value: Any) -> bytes:
        return self._encode(name, plain(value))

    def decode(self, name: TypeName, data: bytes) -> Any:
        """Decode all of `data`."""
        stream = ScaleBytes(data)
        value = self.read(name, stream)
        if stream.get_remaining_length():
            raise BadValue(f"{stream.get_remaining_length()} bytes are left over after {self._label(name)}")
        return value

    def read(self, name: TypeName, stream: ScaleBytes) -> Any:
        """Decode one value from the front of `stream`."""
        decoder = self.create_scale_object(name, stream)
        try:
            return decoder.decode(check_remaining=False)
        except _MALFORMED as error:
            raise BadValue(f"the bytes are not {self._label(name)}: {error}") from None

    # scalecodec's classes find one another through the next two methods.

    def create_scale_object(self, type_string: TypeName, data: Any = None, **options: Any) -> Any:
        return self.get_decoder_class(type_string)(data=data, **options)

    def get_decoder_class(self, name: TypeName) -> type:
        found = self._classes.get(name)
        if found is None:
            found = self._classes[name] = self._build(self._definition(name))
        return found

    def _encode(self, name: TypeName, value: Any) -> bytes:
        try:
            return bytes(self.create_scale_object(name).encode(value).data)
        except _MALFORMED as error:
            raise BadValue(str(error)) from None

    def _definition(self, name: TypeName) -> Definition:
        try:
            return self.definitions[self._paths[name] if name in self._paths else int(name)]
        except (KeyError, ValueError):
            raise BadValue(f"the runtime has no type {name}") from None

    def _label(self, name: TypeName) -> str:
        path = self.definitions[name]["path"] if isinstance(name, int) else [name]
        return f"a {path[-1]}" if path else f"a value of type {name}"

    def _adapt(
        self, base: type, load: Callable[[Any], Any] = _same, dump: Callable[[Any], Any] = _same, **shape: Any
    ) -> type:
        """Subclass `base`, passing what it decodes through `load` and what it encodes through `dump`."""
        process, process_encode = base.process, base.process_encode  # type: ignore[attr-defined]
        if load is not _same:
            shape["process"] = lambda decoder: load(process(decoder))
        if dump is not _same:
            shape["process_encode"] = lambda encoder, value: process_encode(encoder, dump(value))
        # scalecodec adopts every subclass for all its users, unless its name holds `::`.
        return type(f"plain::{base.__name__}", (base,), {"runtime_config": self, **shape})

    def _adapt_bytes(self, base: type, load: Callable[[Any], Any], dump: Any, **shape: Any) -> type:
        """Like `_adapt`, but `load` gets the bytes that were read, not scalecodec's guess at them."""

        def process(decoder: Any) -> Any:
            base.process(decoder)  # type: ignore[attr-defined]
            return load(decoder.value_object)

        return self._adapt(base, dump=dump, process=process, **shape)

    def _build(self, definition: Definition) -> type:
        ((form, detail),) = definition["def"].items()
        match form:
            case "primitive":
                return self._primitive(detail)
            case "compact":
                return self._classes["Compact"]
            case "composite" if definition["path"][-1:] == ["EventRecord"]:
                return self._adapt(self._fields(detail["fields"]), _load_event_record)
            case "composite":
                return self._fields(detail["fields"])
            case "tuple":
                return self._fields([{"name": None, "type": each} for each in detail])
            case "sequence" | "array":
                return self._items(detail["type"], detail.get("len"))
            case "variant":
                return self._enum(definition["path"], detail["variants"])
        raise BadValue(f"the runtime has a {form} type, which these bindings do not read")

    def _primitive(self, name: str) -> type:
        if name == "str":
            text = _expect(str, "text")
            return self._adapt_bytes(scale.Bytes, bytearray.decode, lambda value: text(value).encode())
        if name == "bool":
            return self._adapt(scale.Bool, dump=_expect(bool, "True or False"))
        return self._adapt(getattr(scale, name.upper()), dump=_expect(int, "an integer"))

    def _items(self, item: int, size: int | None) -> type:
        def fits(value: Sequence[Any]) -> bool:
            return size in (None, len(value))

        count = "" if size is None else f"{size} "
        base = scale.Vec if size is None else scale.FixedLengthArray
        if self.definitions[item]["def"] == {"primitive": "u8"}:
            self._classes["u8"] = scale.U8  # scalecodec reads bytes in one piece only for this very class.
            dump = _expect(bytes, f"{count}bytes", fits)
            return self._adapt_bytes(base, bytes, dump, sub_type="u8", element_count=size)
        items = _expect(tuple, f"a list of {count}items", fits)
        return self._adapt(base, tuple, lambda v: list(items(v)), sub_type=str(item), element_count=size)

    def _fields(self, fields: Sequence[Definition]) -> type:
        names, types = [each["name"] for each in fields], [each["type"] for each in fields]
        if not fields:
            return self._adapt(scale.Null, dump=_nothing)
        if names[0]:
            return self._struct(dict(zip(names, types, strict=True)))
        if len(fields) == 1:
            return self._adapt(scale.Tuple, dump=lambda value: [value], type_mapping=types)
        return self._adapt(scale.Tuple, dump=_expect(tuple, "a tuple"), type_mapping=types)

    def _struct(self, fields: Mapping[str, int]) -> type:
        check = _expect(
            Fields, f"the fields {', '.join(fields)}", lambda value: value.keys() == fields.keys()
        )

        def encode_field(name: str, value: Any) -> bytes:
            try:
                return self._encode(fields[name], value)
            except BadValue as error:
                raise BadValue(f"{name}: {error}") from None

        def process_encode(_: Any, value: Any) -> ScaleBytes:
            check(value)
            return ScaleBytes(b"".join([encode_field(name, value[name]) for name in fields]))

        return self._adapt(scale.Struct, Fields, type_mapping=fields.items(), process_encode=process_encode)

    def _enum(self, path: Sequence[str], variants: Sequence[Definition]) -> type:
        if path[-1] == "Era":
            return self._classes["Era"]
        if path == ["Option"]:
            return self._adapt(scale.Option, sub_type=str(variants[1]["fields"][0]["type"]))
        arms: list[tuple[str | None, Any]] = [(None, None)] * (max(v["index"] for v in variants) + 1)
        for variant in variants:
            body = object()  # A variant's fields are no type of the metadata, so they have no name.
            self._classes[body] = self._fields(variant["fields"])
            arms[variant["index"]] = (variant["name"], body)
        names = [variant["name"] for variant in variants]
        bare = {variant["name"] for variant in variants if not variant["fields"]}

        def load(decoded: Any) -> Any:
            if decoded is None:
                raise ValueError(f"{path[-1]} has no such variant")
            ((name, body),) = decoded.items()
            return name if name in bare else Variant(name, body)

        finish, prepare = self._special(path[-1])
        return self._adapt(
            scale.Enum,
            lambda decoded: finish(load(decoded)),
            lambda value: _dump_variant(prepare(value), names),
            type_mapping=arms,
        )

    def _special(self, enum: str) -> tuple[Callable[[Any], Any], Callable[[Any], Any]]:
        """The enums that have a plain form of their own: how to reach it, and how to leave it."""
        match enum:
            case "RuntimeCall":
                return lambda outer: Call(*_load_outer(outer)), _dump_call
            case "RuntimeEvent":
                return lambda outer: Event(*_load_outer(outer)), _same
            case "DispatchError":
                return self._name_error, _same
            case "MultiAddress":
                return (
                    lambda address: address.value if address.name == "Id" else address,
                    lambda value: value if isinstance(value, Variant) else Variant("Id", value),
                )
        return _same, _same

    def _name_error(self, error: str | Variant) -> str:
        if isinstance(error, str):
            return error
        if error.name == "Module":
            return self._errors[error.value["index"], error.value["error"][0]]
        return f"{error.name}.{error.value}"


def _nothing(value: Any) -> None:
    if value not in (None, (), {}):
        raise BadValue(f"expected no fields, not {brief(value)}")
