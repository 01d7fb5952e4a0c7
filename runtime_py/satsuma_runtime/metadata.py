"""What a runtime says about itself: its types, storage, constants and calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from threading import Lock
from typing import Any

from scalecodec.base import RuntimeConfigurationObject, ScaleBytes
from scalecodec.type_registry import load_type_registry_preset
from xxhash import xxh64_intdigest

from satsuma_runtime.addresses import from_hex
from satsuma_runtime.codec import Types
from satsuma_runtime.errors import BadValue
from satsuma_runtime.values import Call, convert

_SMALL_BYTES = 4096
_PARSING = Lock()  # scalecodec keeps its configuration on classes that all threads share.


def _twox(data: bytes, words: int) -> bytes:
    return b"".join(xxh64_intdigest(data, seed).to_bytes(8, "little") for seed in range(words))


_KEY_HASHES: dict[str, Callable[[bytes], bytes]] = {
    "Blake2_128Concat": lambda key: blake2b(key, digest_size=16).digest(),
    "Twox64Concat": lambda key: _twox(key, 1),
    "Identity": lambda key: b"",
}


def storage_prefix(pallet: str, item: str) -> bytes:
    return _twox(pallet.encode(), 2) + _twox(item.encode(), 2)


@dataclass(frozen=True, eq=False)
class StorageItem:
    """A value or a map. `key_parts` are hashers and types. Without a `default`, absent is None."""

    label: str
    prefix: bytes
    key_parts: Sequence[tuple[str, int]]
    value_type: int
    default: bytes | None
    types: Types
    docs: str

    def key(self, parts: Sequence[Any], partial: bool = False) -> bytes:
        """The storage key of an entry, or with `partial` the prefix of those that start with `parts`."""
        if len(parts) > len(self.key_parts) or (len(parts) < len(self.key_parts) and not partial):
            raise BadValue(f"{self.label} takes a key of {len(self.key_parts)} parts, not {len(parts)}")
        key = self.prefix
        for (hasher, type_id), part in zip(self.key_parts, parts, strict=False):
            try:
                encoded = self.types.encode(type_id, part)
            except BadValue as error:
                raise BadValue(f"the key of {self.label}: {error}") from None
            key += _KEY_HASHES[hasher](encoded) + encoded
        return key

    def parts(self, key: bytes) -> tuple[Any, ...]:
        """The inverse of `key`."""
        stream, parts = ScaleBytes(key[len(self.prefix) :]), []
        for hasher, type_id in self.key_parts:
            stream.get_next_bytes(len(_KEY_HASHES[hasher](b"")))
            parts.append(self.types.read(type_id, stream))
        return tuple(parts)

    def value(self, stored: bytes | None, into: Any = None) -> Any:
        encoded = self.default if stored is None else stored
        if encoded is None:
            return None
        decode = _decode_small if len(encoded) <= _SMALL_BYTES else _decode_large
        return decode(self.types, self.value_type, encoded, into)


def _decode(types: Types, type_id: int, encoded: bytes, into: Any) -> Any:
    value = types.decode(type_id, encoded)
    return value if into is None else convert(into, value)


# Most of the state is the same from one block to the next, and decoding is the dear part of a read.
# Large values, such as a full block's events, are kept apart so that memory stays bounded in bytes too.
_decode_small, _decode_large = lru_cache(1024)(_decode), lru_cache(16)(_decode)


class Metadata:
    """One runtime's V14 metadata. It holds no link, and threads may share it."""

    def __init__(self, encoded: bytes) -> None:
        declared = _parse(encoded)
        definitions = {each["id"]: each["type"] for each in declared["types"]["types"]}
        pallets = declared["pallets"]
        errors = {
            (pallet["index"], variant["index"]): f"{pallet['name']}.{variant['name']}"
            for pallet in pallets
            if pallet["error"]
            for variant in definitions[pallet["error"]["ty"]]["def"]["variant"]["variants"]
        }
        self.types = Types(definitions, errors)
        self.pallets: tuple[str, ...] = tuple(pallet["name"] for pallet in pallets)
        self.extensions: dict[str, int] = {
            each["identifier"]: each["ty"] for each in declared["extrinsic"]["signed_extensions"]
        }
        self.extrinsic_types: dict[str, int] = {
            each["name"]: each["type"] for each in definitions[declared["extrinsic"]["ty"]]["params"]
        }
        self._storage = {
            (pallet["name"], entry["name"]): self._item(pallet["name"], entry)
            for pallet in pallets
            if pallet["storage"]
            for entry in pallet["storage"]["entries"]
        }
        self._constants = {
            (pallet["name"], each["name"]): each for pallet in pallets for each in pallet["constants"]
        }

    def storage(self, pallet: str, item: str) -> StorageItem:
        found: StorageItem = self._find(self._storage, "storage item", pallet, item)
        return found

    def storage_items(self, pallet: str) -> dict[str, StorageItem]:
        return {name: item for (owner, name), item in self._storage.items() if owner == pallet}

    def constants(self, pallet: str) -> dict[str, Any]:
        return {name: self.constant(pallet, name) for owner, name in self._constants if owner == pallet}

    def constant(self, pallet: str, name: str) -> Any:
        found = self._find(self._constants, "constant", pallet, name)
        return _decode_small(self.types, found["type"], found["value"], None)

    def encode_call(self, call: Call) -> bytes:
        try:
            return self.types.encode(self.extrinsic_types["Call"], call)
        except BadValue as error:
            raise BadValue(f"{getattr(call, 'label', 'a call')}: {error}") from None

    def decode_call(self, encoded: bytes) -> Call:
        call: Call = self.types.decode(self.extrinsic_types["Call"], encoded)
        return call

    def _find(self, table: Mapping[tuple[str, str], Any], kind: str, pallet: str, name: str) -> Any:
        if (pallet, name) in table:
            return table[pallet, name]
        if pallet not in self.pallets:
            raise BadValue(f"this chain has no pallet {pallet}; it has {', '.join(self.pallets)}")
        known = ", ".join(each for owner, each in table if owner == pallet) or "none"
        raise BadValue(f"{pallet} has no {kind} {name}; it has {known}")

    def _item(self, pallet: str, entry: Mapping[str, Any]) -> StorageItem:
        ((form, detail),) = entry["type"].items()
        key_parts, value_type = [], detail
        if form == "Map":
            hashers, key, value_type = detail["hashers"], detail["key"], detail["value"]
            key_types = self.types.definitions[key]["def"]["tuple"] if len(hashers) > 1 else [key]
            key_parts = list(zip(hashers, key_types, strict=True))
        default = entry["default"] if entry["modifier"] == "Default" else None
        name, docs = entry["name"], " ".join(entry["documentation"])
        return StorageItem(
            f"{pallet}.{name}", storage_prefix(pallet, name), key_parts, value_type, default, self.types, docs
        )


@lru_cache(maxsize=8)
def read_metadata(encoded_hex: str) -> Metadata:
    """Parsing is slow, so all of a process's links to one runtime share the result."""
    return Metadata(from_hex(encoded_hex))


def _parse(encoded: bytes) -> dict[str, Any]:
    if encoded[:5] != b"meta\x0e":
        raise BadValue("the node's metadata is not version 14")
    with _PARSING:
        configuration = RuntimeConfigurationObject()
        configuration.update_type_registry(load_type_registry_preset("core"))
        parsed = configuration.create_scale_object("MetadataVersioned", ScaleBytes(encoded))
        parsed.decode()
    # Defaults and constants are bytes, which scalecodec has turned to text wherever they were valid UTF-8.
    for pallet in parsed.pallets:
        for entry in pallet["storage"]["entries"] if pallet.value["storage"] else ():
            entry.value["default"] = bytes(entry["default"].value_object)
        for constant in pallet.constants:
            constant.value["value"] = bytes(constant["value"].value_object)
    declared: dict[str, Any] = parsed.value[1]["V14"]
    return declared
