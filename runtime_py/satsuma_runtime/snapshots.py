"""Raw state by block. A block's state never changes, so nothing is fetched twice while it is recent."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from satsuma_runtime.addresses import Hash, from_hex, to_hex
from satsuma_runtime.link import Link
from satsuma_runtime.metadata import Metadata, read_metadata, storage_prefix
from satsuma_runtime.values import Head

_WRITTEN_BY = storage_prefix("Upgrade", "WrittenBy")
_NUMBER = storage_prefix("System", "Number")
_NOW = storage_prefix("Timestamp", "Now")

_BLOCKS_KEPT = 8
_KEYS_KEPT = 4096
_KEYS_A_REQUEST = 256


@dataclass(slots=True)
class Snapshot:
    """What is known of one block. `wanted` are the storage keys that a reader has asked for."""

    head: Head
    metadata: Metadata
    values: dict[bytes, bytes | None]
    wanted: set[bytes] = field(default_factory=set)
    extrinsic_hashes: tuple[Hash, ...] | None = None


class Snapshots:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._recent: OrderedDict[Hash, Snapshot] = OrderedDict()
        self._runtimes: dict[bytes | None, Metadata] = {}
        self._followed: set[bytes] = set()

    def follow(self, block_hash: Hash) -> Snapshot:
        """Move to a new head, fetching with it what was read at the last one.

        A program that follows the chain reads much the same at every block, so this is its only request.
        """
        ahead = list(self._followed) if len(self._followed) < _KEYS_A_REQUEST else []
        snapshot = self.at(block_hash, ahead)
        self._followed = snapshot.wanted
        return snapshot

    def at(self, block_hash: Hash, ahead: Sequence[bytes] = ()) -> Snapshot:
        if block_hash in self._recent:
            self._recent.move_to_end(block_hash)
            return self._recent[block_hash]
        values = self._fetch([_WRITTEN_BY, _NUMBER, _NOW, *ahead], block_hash)
        number, time_ms = (int.from_bytes(values[key] or b"", "little") for key in (_NUMBER, _NOW))
        version = values[_WRITTEN_BY]
        if version not in self._runtimes:  # A node gives a block's metadata for the runtime that follows it.
            parent = self._link.request("chain_getBlockHash", max(number - 1, 0))
            self._runtimes[version] = read_metadata(self._link.request("state_getMetadata", parent))
        snapshot = Snapshot(Head(number, block_hash, time_ms), self._runtimes[version], values)
        self._recent[block_hash] = snapshot
        if len(self._recent) > _BLOCKS_KEPT:
            self._recent.popitem(last=False)
        return snapshot

    def read(self, snapshot: Snapshot, keys: Sequence[bytes]) -> list[bytes | None]:
        if len(snapshot.values) > _KEYS_KEPT:
            snapshot.values.clear()
            snapshot.wanted.clear()
        if missing := [key for key in keys if key not in snapshot.values]:
            snapshot.values.update(self._fetch(missing, snapshot.head.hash))
        snapshot.wanted.update(keys)
        return [snapshot.values[key] for key in keys]

    def keys(self, snapshot: Snapshot, prefix: bytes) -> list[bytes]:
        """Every key under `prefix`, in the trie's order."""
        found: list[str] = []
        block = to_hex(snapshot.head.hash)
        while True:
            after = found[-1] if found else None
            page = self._link.request("state_getKeysPaged", to_hex(prefix), _KEYS_A_REQUEST, after, block)
            found += page
            if len(page) < _KEYS_A_REQUEST:
                return [from_hex(key) for key in found]

    def _fetch(self, keys: Sequence[bytes], block_hash: Hash) -> dict[bytes, bytes | None]:
        values: dict[bytes, bytes | None] = dict.fromkeys(keys)
        for start in range(0, len(keys), _KEYS_A_REQUEST):
            page = [to_hex(key) for key in keys[start : start + _KEYS_A_REQUEST]]
            for change_set in self._link.request("state_queryStorageAt", page, to_hex(block_hash)):
                for key, value in change_set["changes"]:
                    values[from_hex(key)] = None if value is None else from_hex(value)
        return values
