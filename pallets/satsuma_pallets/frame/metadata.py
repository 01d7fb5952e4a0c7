"""Metadata V14 and V15, derived from the pallets' declarations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.portable import PortableType, TypeId, TypeRegistry
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.storage import Item, Keyed
from satsuma_pallets.primitives import codec, extrinsic
from satsuma_pallets.primitives.codec import Arm, Codec, Field
from satsuma_pallets.primitives.extrinsic import Era, Extrinsic, MetadataHashMode, MultiAddress
from satsuma_pallets.primitives.scale import codec_of, docs_of, encode
from satsuma_pallets.primitives.signatures import MultiSignature
from satsuma_pallets.primitives.types import (
    H256,
    U8,
    U32,
    U128,
    Array,
    Bytes32,
    Choice,
    Compact32,
    Compact128,
    Record,
)

VERSIONS = 14, 15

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


class ReserveData(Record, path="pallet_balances::types::ReserveData"):
    """Never stored. @polkadot/api makes an empty list of these whenever it shows a balance."""

    id: Annotated[bytes, Array(8)]
    amount: U128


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


class MetadataV14(Record):
    types: list[PortableType]
    pallets: list[PalletEntry]
    extrinsic: TypeId
    extrinsic_version: U8
    extensions: list[Extension]
    runtime: TypeId


class FunctionEntry(Record):
    name: str
    parameters: list[tuple[str, TypeId]]
    result: TypeId
    docs: list[str]


class ApiEntry(Record):
    name: str
    functions: list[FunctionEntry]
    docs: list[str]


class MetadataV15(Record):
    types: list[PortableType]
    documented_pallets: list[tuple[PalletEntry, list[str]]]
    extrinsic_version: U8
    extrinsic_parts: tuple[TypeId, TypeId, TypeId, TypeId]
    extensions: list[Extension]
    runtime: TypeId
    apis: list[ApiEntry]
    outer_enums: tuple[TypeId, TypeId, TypeId]
    custom: list[tuple[str, TypeId, bytes]]


@dataclass(frozen=True)
class Function:
    """One function of a runtime API."""

    api: str
    name: str
    parameters: dict[str, Any]
    result: Any
    docs: str


def encode_metadata(runtime: Runtime, functions: Sequence[Function], version: int) -> bytes:
    registry = TypeRegistry()
    ordered = sorted(runtime.pallets, key=lambda pallet: pallet.index)
    pallets = [_pallet(registry, runtime, each) for each in ordered]
    carried = {
        name: _struct(f"{crate}::{name}", [Field(field, codec_of(hint)) for field, hint in fields.items()])
        for name, (crate, fields, _) in _EXTENSIONS.items()
    }
    extensions = [
        Extension(name, registry.id_of(carried[name]), registry.id_of(codec_of(implied)))
        for name, (_, _, implied) in _EXTENSIONS.items()
    ]
    unchecked = _unchecked_extrinsic(runtime, list(carried.values()))
    extrinsic_id = registry.id_of(unchecked)
    runtime_id = registry.id_of(_struct(f"{runtime.name}_runtime::Runtime", []))
    registry.id_of(codec_of(ReserveData))
    metadata: Record
    if version == 14:
        metadata = MetadataV14(
            registry.types, pallets, extrinsic_id, extrinsic.VERSION, extensions, runtime_id
        )
    else:
        address, call, signature, extra = (registry.id_of(each.codec) for each in unchecked.parameters)
        outer = call, registry.id_of(runtime.codecs.of(Event)), registry.id_of(_outer_error(runtime))
        apis = _apis(registry, functions, unchecked)
        documented = [
            (entry, docs_of(each).splitlines()) for entry, each in zip(pallets, ordered, strict=True)
        ]
        parts = address, call, signature, extra
        metadata = MetadataV15(
            registry.types, documented, extrinsic.VERSION, parts, extensions, runtime_id, apis, outer, []
        )
    return b"meta" + bytes([version]) + encode(metadata)


def _struct(path: str, fields: list[Field]) -> Codec[Any]:
    built: Codec[Any] = codec.composite(fields, lambda *parts: parts, tuple)
    built.path = path
    return built


def _unchecked_extrinsic(runtime: Runtime, carried: list[Codec[Any]]) -> Codec[Any]:
    extra = _struct("", [Field(None, each) for each in carried])
    extra.shape = codec.TupleShape(carried)
    unchecked = _struct(
        "sp_runtime::generic::unchecked_extrinsic::UncheckedExtrinsic", [Field(None, codec_of(bytes))]
    )
    unchecked.parameters = [
        Field("Address", codec_of(MultiAddress)),
        Field("Call", runtime.call_codec),
        Field("Signature", codec_of(MultiSignature)),
        Field("Extra", extra),
    ]
    return unchecked


def _outer_error(runtime: Runtime) -> Codec[Any]:
    arms = [
        Arm(pallet.index, pallet.name, pallet, codec.wrapper(enums.errors))
        for pallet, enums in runtime.enums.items()
        if enums.errors
    ]
    return codec.enumeration(arms, lambda error: error, f"{runtime.name}_runtime::RuntimeError")


def _apis(registry: TypeRegistry, functions: Sequence[Function], unchecked: Codec[Any]) -> list[ApiEntry]:
    def id_of(hint: Any) -> int:
        return registry.id_of(unchecked if hint is Extrinsic else codec_of(hint))

    apis: dict[str, ApiEntry] = {}
    for each in functions:
        parameters = [(name, id_of(hint)) for name, hint in each.parameters.items()]
        entry = FunctionEntry(each.name, parameters, id_of(each.result), each.docs.splitlines())
        apis.setdefault(each.api, ApiEntry(each.api, [], [])).functions.append(entry)
    return list(apis.values())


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
