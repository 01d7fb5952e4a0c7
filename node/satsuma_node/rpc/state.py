"""`state_*` and `childstate_*`: storage at any block, with proofs."""

from itertools import islice
from typing import Annotated

from satsuma_node.node import Node
from satsuma_node.rpc.errors import InvalidParams
from satsuma_node.rpc.limits import MAX_ITEMS, within_reply
from satsuma_node.rpc.methods import Cancel, Methods, Sink
from satsuma_node.rpc.params import Hash, parse_bytes
from satsuma_pallets.frame.state import MAIN
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.trie import CHILD_PREFIX, StateTrie

methods = Methods()


def _parse_child(value: object) -> bytes:
    key = parse_bytes(value)
    if not key.startswith(CHILD_PREFIX) or key == CHILD_PREFIX:
        raise ValueError(f"expected {CHILD_PREFIX.decode()} and a name, in hex")
    return key.removeprefix(CHILD_PREFIX)


Child = Annotated[bytes, _parse_child]


def _state(node: Node, at: bytes | None) -> StateTrie:
    return node.chain.state(node.chain.number_of(at))


@methods.add("childstate_getStorage")
def child_storage(node: Node, child: Child, key: bytes, at: Hash | None = None) -> bytes | None:
    return _state(node, at).get(key, child)


@methods.add("childstate_getStorageHash")
def child_storage_hash(node: Node, child: Child, key: bytes, at: Hash | None = None) -> bytes | None:
    value = child_storage(node, child, key, at)
    return None if value is None else blake2_256(value)


@methods.add("childstate_getStorageSize")
def child_storage_size(node: Node, child: Child, key: bytes, at: Hash | None = None) -> int | None:
    value = child_storage(node, child, key, at)
    return None if value is None else len(value)


@methods.add("childstate_getStorageEntries")
def child_entries(node: Node, child: Child, keys: list[bytes], at: Hash | None = None) -> list[bytes | None]:
    state = _state(node, at)
    return within_reply(state.get(key, child) for key in keys)


@methods.add("childstate_getKeysPaged", "childstate_getKeysPagedAt")
def child_keys_paged(
    node: Node,
    child: Child,
    prefix: bytes | None,
    count: int,
    start_key: bytes | None = None,
    at: Hash | None = None,
) -> list[bytes]:
    if count > MAX_ITEMS:
        raise InvalidParams(f"count: a page holds at most {MAX_ITEMS} keys")
    return list(islice(_state(node, at).trie(child).keys(prefix or b"", start_key), count))


@methods.add("childstate_getKeys")
def child_keys(node: Node, child: Child, prefix: bytes, at: Hash | None = None) -> list[bytes]:
    found = list(islice(_state(node, at).trie(child).keys(prefix), MAX_ITEMS + 1))
    if len(found) > MAX_ITEMS:
        raise InvalidParams(f"more than {MAX_ITEMS} keys have this prefix: use getKeysPaged")
    return found


@methods.add("state_getChildReadProof")
def child_read_proof(node: Node, child: Child, keys: list[bytes], at: Hash | None = None) -> object:
    return {"at": at or node.chain.head.hash, "proof": _state(node, at).prove(keys, child)}


@methods.add("state_getStorage", "state_getStorageAt")
def storage(node: Node, key: bytes, at: Hash | None = None) -> bytes | None:
    return child_storage(node, MAIN, key, at)


@methods.add("state_getStorageHash", "state_getStorageHashAt")
def storage_hash(node: Node, key: bytes, at: Hash | None = None) -> bytes | None:
    return child_storage_hash(node, MAIN, key, at)


@methods.add("state_getStorageSize", "state_getStorageSizeAt")
def storage_size(node: Node, key: bytes, at: Hash | None = None) -> int | None:
    return child_storage_size(node, MAIN, key, at)


@methods.add("state_getKeysPaged", "state_getKeysPagedAt")
def keys_paged(
    node: Node, prefix: bytes | None, count: int, start_key: bytes | None = None, at: Hash | None = None
) -> list[bytes]:
    return child_keys_paged(node, MAIN, prefix, count, start_key, at)


@methods.add("state_getKeys")
def all_keys(node: Node, prefix: bytes, at: Hash | None = None) -> list[bytes]:
    return child_keys(node, MAIN, prefix, at)


@methods.add("state_getReadProof")
def read_proof(node: Node, keys: list[bytes], at: Hash | None = None) -> object:
    return child_read_proof(node, MAIN, keys, at)


@methods.add("state_queryStorageAt")
def query_storage_at(node: Node, keys: list[bytes], at: Hash | None = None) -> object:
    changes = list(zip(keys, child_entries(node, MAIN, keys, at), strict=True))
    return [{"block": at or node.chain.head.hash, "changes": changes}]


@methods.subscription(
    "state_subscribeStorage", notification="state_storage", unsubscribe=["state_unsubscribeStorage"]
)
def subscribe_storage(node: Node, sink: Sink, keys: list[bytes]) -> Cancel:
    """Every value at once, and after that those that a block changes."""
    keys = list(dict.fromkeys(keys))
    sink.watch_keys(len(keys))
    sent: dict[bytes, bytes | None] = {}

    def report(head: Header) -> None:
        values = [(key, node.chain.head_state.get(key)) for key in keys]
        if changes := [(key, value) for key, value in values if key not in sent or sent[key] != value]:
            sent.update(changes)
            sink.send({"block": head.hash, "changes": changes})

    report(node.chain.head)
    return node.chain.listen(report)
