"""Metadata V14, derived from the pallets' declarations."""

from typing import Any

from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.portable import PortableType, TypeId, TypeRegistry
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.storage import Item, Keyed
from satsuma_pallets.primitives import codec, extrinsic
from satsuma_pallets.primitives.codec import Codec, Field
from satsuma_pallets.primitives.extrinsic import Era, MetadataHashMode, MultiAddress
from satsuma_pallets.primitives.scale import codec_of, encode
from satsuma_pallets.primitives.signatures import MultiSignature
from satsuma_pallets.primitives.types import H256, U8, U32, Bytes32, Choice, Compact32, Compact128, Record

VERSION = 14

_NOTHING = tuple[()]

# Each extension: its crate, what an extrinsic carries for it, and what a signature covers besides.
_EXTENSIONS: dict[str, tuple[str, dict[str | None, Any], Any]] = {
    "CheckNonZeroSender": ("frame_system", {}, _NOTHING),
    "CheckSpecVersion": ("frame_system", {}, U32),
    "CheckTxVersion": ("frame_system", {}, U32),
    "CheckGenesis": ("frame_system", {}, H256),
    "CheckMortality": ("frame_system", {None: Era}, H256),
    "CheckNonce": ("frame_system", {None: Compact32}, _NOTHING),
    "CheckWeight": ("frame_system", {}, _NOTHING),
    "ChargeTransactionPayment": ("pallet_transaction_payment", {None: Compact128}, _NOTHING),
    "CheckMetadataHash": ("frame_metadata_hash_extension", {"mode": MetadataHashMode}, Bytes32 | None),
}


class EntryType(Choice):
    pass


class PlainEntry(EntryType):
    value: TypeId


class MapEntry(EntryType):
    hashers: list[U8]
    key: TypeId
    value: TypeId


class StorageEntry(Record):
    name: str
    has_default: bool
    type: EntryType
    default: bytes
    docs: list[str]


class ConstantEntry(Record):
    name: str
    type: TypeId
    value: bytes
    docs: list[str]


class PalletEntry(Record):
    name: str
    storage: tuple[str, list[StorageEntry]] | None
    calls: TypeId | None
    events: TypeId | None
    constants: list[ConstantEntry]
    errors: TypeId | None
    index: U8


class Extension(Record):
    identifier: str
    carried: TypeId
    implied: TypeId


class Metadata(Record):
    types: list[PortableType]
    pallets: list[PalletEntry]
    extrinsic: TypeId
    extrinsic_version: U8
    extensions: list[Extension]
    runtime: TypeId


def encode_metadata(runtime: Runtime) -> bytes:
    registry = TypeRegistry()
    pallets = [_pallet(registry, runtime, each) for each in sorted(runtime.pallets, key=lambda p: p.index)]
    carried = {
        name: _struct(f"{crate}::{name}", [Field(field, codec_of(hint)) for field, hint in fields.items()])
        for name, (crate, fields, _) in _EXTENSIONS.items()
    }
    extensions = [
        Extension(name, registry.id_of(carried[name]), registry.id_of(codec_of(implied)))
        for name, (_, _, implied) in _EXTENSIONS.items()
    ]
    extra = _struct("", [Field(None, each) for each in carried.values()])
    extra.shape = codec.TupleShape(list(carried.values()))
    unchecked = _struct(
        "sp_runtime::generic::unchecked_extrinsic::UncheckedExtrinsic", [Field(None, codec_of(bytes))]
    )
    unchecked.parameters = [
        Field("Address", codec_of(MultiAddress)),
        Field("Call", runtime.call_codec),
        Field("Signature", codec_of(MultiSignature)),
        Field("Extra", extra),
    ]
    extrinsic_id = registry.id_of(unchecked)
    runtime_id = registry.id_of(_struct(f"{runtime.name}_runtime::Runtime", []))
    metadata = Metadata(registry.types, pallets, extrinsic_id, extrinsic.VERSION, extensions, runtime_id)
    return b"meta" + bytes([VERSION]) + encode(metadata)


def _struct(path: str, fields: list[Field]) -> Codec[Any]:
    built: Codec[Any] = codec.composite(fields, lambda *parts: parts, tuple)
    built.path = path
    return built


def _pallet(registry: TypeRegistry, runtime: Runtime, pallet: Pallet) -> PalletEntry:
    enums = runtime.enums[pallet]
    entries = [_storage(registry, item) for item in pallet.declared_storage]
    calls, events, errors = (
        registry.id_of(each) if each else None for each in (enums.calls, enums.events, enums.errors)
    )
    constants = [
        ConstantEntry(each.name, registry.id_of(each.codec), each.codec.encode(each.value), [each.docs])
        for each in pallet.declared_constants
    ]
    storage = (pallet.name, entries) if entries else None
    return PalletEntry(pallet.name, storage, calls, events, constants, errors, pallet.index)


def _storage(registry: TypeRegistry, item: Item) -> StorageEntry:
    value = registry.id_of(item.codec)
    kind: EntryType = PlainEntry(value)
    if isinstance(item, Keyed):
        kind = MapEntry([hasher.value for hasher in item.hashers], registry.id_of(item.key_codec), value)
    default = item.encoded_default
    return StorageEntry(
        item.name, default is not None, kind, b"\x00" if default is None else default, [item.docs]
    )
