"""Every facade is compared with the metadata that a node serves, so that the two cannot drift apart."""

import dataclasses
import inspect
from collections.abc import Sequence
from enum import Enum
from types import NoneType
from typing import get_args, get_origin, get_type_hints

import pytest

from satsuma_runtime import (
    Assessments,
    Call,
    Case,
    Governor,
    Issues,
    Kpi,
    Ledger,
    Operations,
    Products,
    Registry,
    Treasury,
)

FACADES = [Products, Issues, Assessments, Registry, Kpi, Governor, Treasury, Ledger, Operations]
KEYS = {"document": bytes(32), "token": bytes(20), "name": "a", "claim": "a", "subject": "a"}
KEYS |= {"product": "a", "key": bytes(32), "uses": ["a"]}
NOT_READERS = {"preview", "payload_hash"}


def declared(types, type_id):
    """A type of the metadata, in a form that can be compared with an annotation's."""
    definition = types.definitions[type_id]
    ((form, detail),) = definition["def"].items()

    def fields(each):
        if each and not each[0]["name"]:
            return declared(types, each[0]["type"])
        return [(field["name"], declared(types, field["type"])) for field in each]

    match form, definition["path"][-1:]:
        case "variant", ["RuntimeCall"]:
            return Call
        case "variant", ["Option"]:
            return "option", fields(detail["variants"][1]["fields"])
        case "variant", _:
            return {variant["name"]: fields(variant["fields"]) for variant in detail["variants"]}
        case "composite", _:
            return fields(detail["fields"])
        case "sequence" | "array", _:
            is_bytes = types.definitions[detail["type"]]["def"] == {"primitive": "u8"}
            return bytes if is_bytes else ("list", declared(types, detail["type"]))
    return {"bool": bool, "str": str}.get(detail, int)


def annotated(hint):
    arguments = get_args(hint)
    if hint in (Call, bytes, str, bool, int):
        return hint
    if get_origin(hint) in (tuple, Sequence):
        return "list", annotated(arguments[0])
    if NoneType in arguments:
        return "option", annotated(arguments[0])
    if arguments:
        assert all(issubclass(case, Case) for case in arguments)
        return {case.__name__: annotated(case) for case in arguments}
    if issubclass(hint, Enum):
        return {member.value: [] for member in hint}
    return [(field.name, annotated(get_type_hints(hint)[field.name])) for field in dataclasses.fields(hint)]


def public(facade, kind):
    return {name: each for name, each in inspect.getmembers(facade, kind) if not name.startswith("_")}


@pytest.mark.parametrize("facade", FACADES)
def test_each_call_of_the_pallet_has_a_builder_with_its_parameters(satsuma, facade):
    metadata = satsuma.metadata()
    pallets = metadata.types.definitions[metadata.extrinsic_types["Call"]]["def"]["variant"]["variants"]
    (calls,) = (each["fields"][0]["type"] for each in pallets if each["name"] == facade.__name__)

    built = {}
    for name, builder in public(facade, inspect.ismethod).items():
        hints = {
            parameter: hint for parameter, hint in get_type_hints(builder).items() if parameter != "return"
        }
        assert builder(*hints) == Call(facade.__name__, name, {parameter: parameter for parameter in hints})
        built[name] = [(parameter, annotated(hint)) for parameter, hint in hints.items()]

    assert built == declared(metadata.types, calls)


@pytest.mark.parametrize("facade", FACADES)
def test_each_reader_converts_to_a_record_of_the_stored_shape(satsuma, facade, monkeypatch):
    reads, query_many = set(), satsuma.query_many

    def record(pallet, item, keys, *, into, at):
        if pallet == facade.__name__:
            reads.add((item, into))
        return query_many(pallet, item, keys, into=into, at=at)

    monkeypatch.setattr(satsuma, "query_many", record)
    for name, reader in public(facade, inspect.isfunction).items():
        if name not in NOT_READERS:
            _, *parameters, at = inspect.signature(reader).parameters
            assert at == "at"
            reader(facade(satsuma), *(KEYS.get(parameter, 0) for parameter in parameters))

    metadata = satsuma.metadata()
    typed = {item: annotated(into) for item, into in reads if into}
    assert typed
    assert typed == {
        item: declared(metadata.types, metadata.storage(facade.__name__, item).value_type) for item in typed
    }
