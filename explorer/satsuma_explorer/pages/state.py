"""Any pallet's storage and constants, at any block."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from satsuma_explorer.pages import CHAIN, PAGE_SIZE, Missing, Values, Visit, page
from satsuma_runtime import BadValue, Head, Variant, from_hex, from_ss58, to_hex
from satsuma_runtime.metadata import StorageItem


@page(f"/{CHAIN}/state")
def pallets(visit: Visit) -> Values:
    metadata = visit.chain.metadata(visit.head)
    return {"pallets": {p: (metadata.storage_items(p), metadata.constants(p)) for p in metadata.pallets}}


@page(f"/{CHAIN}/state/{{pallet}}/{{item}}")
def storage(visit: Visit) -> Values:
    pallet, name = visit.parts["pallet"], visit.parts["item"]
    at = visit.chain.head_at(visit.whole_number("at", visit.head.number))
    item = visit.chain.metadata(at).storage(pallet, name)
    texts = [visit.query.get(f"key{part}", "").strip() for part in range(len(item.key_parts))]
    given = tuple(_key_part(item, part, text) for part, text in enumerate(texts[: [*texts, ""].index("")]))
    stored, more = ([], None) if len(given) == len(texts) else _keys(visit, item, given, at)
    keys = [given] if len(given) == len(texts) else [item.parts(key) for key in stored]
    return {
        "item": item,
        "at": at,
        "asked_at": visit.query.get("at", ""),
        "parts": [
            (_type_name(item, kind), text) for (_, kind), text in zip(item.key_parts, texts, strict=True)
        ],
        "rows": list(zip(keys, visit.chain.query_many(pallet, name, keys, at=at), strict=True)),
        "more": more and {**visit.query, "at": at.number, "after": more},
    }


def _keys(
    visit: Visit, item: StorageItem, given: tuple[Any, ...], at: Head
) -> tuple[list[bytes], str | None]:
    """One page of a map's keys, and the key after which the next page starts."""
    after = to_hex(from_hex(visit.query["after"])) if "after" in visit.query else None
    prefix = to_hex(item.key(given, partial=True))
    found = visit.chain.rpc("state_getKeysPaged", prefix, PAGE_SIZE + 1, after, to_hex(at.hash))
    return list(map(from_hex, found[:PAGE_SIZE])), found[PAGE_SIZE - 1] if len(found) > PAGE_SIZE else None


def _key_part(item: StorageItem, part: int, text: str) -> Any:
    """The first reading of the text that the key's type accepts."""
    kind = item.key_parts[part][1]
    readings: tuple[Callable[[str], Any], ...] = (int, from_hex, from_ss58, str, str.encode, _variant)
    for read in readings:
        with suppress(BadValue, ValueError, TypeError):
            item.types.encode(kind, value := read(text))
            return value
    raise Missing(
        f"“{text[:80]}” is not a key of type {_type_name(item, kind)}. "
        "Write a number, hexadecimal, an SS58 address, a name, or a variant such as “Build 0”."
    )


def _variant(text: str) -> Variant:
    name, number = text.split()
    return Variant(name, int(number))


def _type_name(item: StorageItem, kind: int) -> str:
    definition = item.types.definitions[kind]
    return str(definition["path"][-1] if definition["path"] else definition["def"].get("primitive", "bytes"))
