"""A live chain."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

from satsuma_runtime.addresses import AccountId, Hash, blake2_256, from_hex, to_hex
from satsuma_runtime.documents import Documents
from satsuma_runtime.errors import BadValue
from satsuma_runtime.evm import Evm
from satsuma_runtime.extrinsics import UNSIGNED, Block, Submission, decode_extrinsic, submit
from satsuma_runtime.link import Link
from satsuma_runtime.metadata import Metadata, StorageItem
from satsuma_runtime.rehearsal import Outcome, Step, rehearse
from satsuma_runtime.snapshots import Snapshot, Snapshots
from satsuma_runtime.values import Call, Event, Head, plain


class Chain:
    """Reads one node's chain. It belongs to one thread.

    Every read takes `at`, and without it uses the finalised head. Pass the same `Head` to several reads
    for a consistent view, and to spare each of them a request.
    """

    def __init__(self, url: str, timeout_s: float = 30) -> None:
        """Contact nothing yet: the first request opens the link."""
        self._link = Link(url, timeout_s)
        self._snapshots = Snapshots(self._link)
        self.url = self._link.url
        self.evm = Evm(self)
        self.documents = Documents(self)

    @classmethod
    def connect(cls, url: str = "ws://127.0.0.1:9944", timeout_s: float = 30) -> Self:
        """Reach the node now, or raise `LinkDown`. `timeout_s` bounds each request."""
        chain = cls(url, timeout_s)
        chain.head()
        return chain

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def rpc(self, method: str, *params: Any) -> Any:
        """Any JSON-RPC method but a subscription. It is sent a second time if the link had dropped."""
        return self._link.request(method, *params)

    # Blocks

    def head(self) -> Head:
        """The latest finalised block."""
        return self._snapshot(None).head

    def head_at(self, block: int | Hash) -> Head:
        """The block with this number or hash."""
        if isinstance(block, int):
            found = self.rpc("chain_getBlockHash", block) if block >= 0 else None
            if found is None:
                raise BadValue(f"the chain has no block {block}")
            block = from_hex(found)
        return self._snapshots.at(block).head

    @cached_property
    def genesis_hash(self) -> Hash:
        return from_hex(self.rpc("chain_getBlockHash", 0))

    def block(self, at: Head | None = None) -> Block:
        snapshot = self._snapshot(at)
        block = self.rpc("chain_getBlock", to_hex(snapshot.head.hash))["block"]
        extrinsics = tuple(decode_extrinsic(snapshot.metadata, from_hex(x)) for x in block["extrinsics"])
        header = block["header"]
        return Block(snapshot.head, from_hex(header["parentHash"]), from_hex(header["stateRoot"]), extrinsics)

    def extrinsic_hashes(self, at: Head | None = None) -> tuple[Hash, ...]:
        """Those of one block, in order. It is much cheaper than `block`, as nothing is decoded."""
        snapshot = self._snapshot(at)
        if snapshot.extrinsic_hashes is None:
            body = self.rpc("chain_getBlock", to_hex(snapshot.head.hash))["block"]["extrinsics"]
            snapshot.extrinsic_hashes = tuple(blake2_256(from_hex(each)) for each in body)
        return snapshot.extrinsic_hashes

    def events(self, at: Head | None = None) -> tuple[Event, ...]:
        """The events of one block, in order."""
        return self.query("System", "Events", at=at) or ()

    # State

    def metadata(self, at: Head | None = None) -> Metadata:
        return self._snapshot(at).metadata

    def constant(self, pallet: str, name: str, at: Head | None = None) -> Any:
        return self.metadata(at).constant(pallet, name)

    def query(self, pallet: str, item: str, *key: Any, into: Any = None, at: Head | None = None) -> Any:
        """A stored value: plain, or converted `into` a type. An absent one reads as its default, or None."""
        return self.query_many(pallet, item, [key], into=into, at=at)[0]

    def query_many(
        self, pallet: str, item: str, keys: Iterable[Any], *, into: Any = None, at: Head | None = None
    ) -> list[Any]:
        """Several entries of a map in one request. A key with several parts is a tuple."""
        snapshot = self._snapshot(at)
        storage = snapshot.metadata.storage(pallet, item)
        encoded = [_storage_key(storage, plain(key if isinstance(key, tuple) else (key,))) for key in keys]
        return [storage.value(stored, into) for stored in self._snapshots.read(snapshot, encoded)]

    def entries(
        self, pallet: str, item: str, *first_parts: Any, into: Any = None, at: Head | None = None
    ) -> dict[Any, Any]:
        """A whole map, or the entries whose key starts with `first_parts`, in no useful order."""
        snapshot = self._snapshot(at)
        storage = snapshot.metadata.storage(pallet, item)
        keys = self._snapshots.keys(snapshot, storage.key(first_parts, partial=True))
        found = zip(map(storage.parts, keys), self._snapshots.read(snapshot, keys), strict=True)
        return {key[0] if len(key) == 1 else key: storage.value(stored, into) for key, stored in found}

    def nonce(self, account: AccountId, at: Head | None = None) -> int:
        return int(self.query("System", "Account", account, at=at)["nonce"])

    def balance(self, account: AccountId, at: Head | None = None) -> int:
        """The free balance in the chain's own token, in its smallest unit."""
        return int(self.query("System", "Account", account, at=at)["data"]["free"])

    # Calls. `Signer` submits signed ones.

    def encode_call(self, call: Call, at: Head | None = None) -> bytes:
        return self.metadata(at).encode_call(call)

    def decode_call(self, encoded: bytes, at: Head | None = None) -> Call:
        return self.metadata(at).decode_call(encoded)

    def submit_unsigned(self, call: Call, at: Head | None = None) -> Submission:
        """Hand the pool a call that proves itself, and return at once. Raises `Refused` if it does not."""
        at = at or self.head()
        return submit(self, UNSIGNED + self.encode_call(call, at), at)

    def rehearse(self, steps: Sequence[Step], at: Head | None = None) -> tuple[Outcome, ...]:
        """Run steps, from any origin, on a copy of the state that is then discarded. One outcome a step."""
        return rehearse(self, steps, at or self.head())

    def seal(self) -> Head:
        """Make and finalise a block, on a node with manual sealing."""
        sealed = self._link.request_once("engine_createBlock", True, True, None)
        return self._snapshots.follow(from_hex(sealed["hash"])).head

    def _snapshot(self, at: Head | None) -> Snapshot:
        if at is None:
            return self._snapshots.follow(from_hex(self.rpc("chain_getFinalizedHead")))
        return self._snapshots.at(at.hash)


@lru_cache(maxsize=4096)
def _storage_key(storage: StorageItem, parts: tuple[Any, ...]) -> bytes:
    return storage.key(parts)
