"""Writing a trie. A batch of changes is applied in one descent, so each new node is hashed once."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from satsuma_pallets.primitives.codec import encode_compact
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.trie.lookup import DIGITS, INDEX, Trie
from satsuma_pallets.primitives.trie.node import EMPTY_ROOT, HASH_SIZE, NO_CHILDREN, Node, encode, reference


@dataclass(frozen=True, slots=True)
class Update:
    root: bytes
    created: dict[bytes, bytes]
    """The new nodes and long values by hash. The new trie is readable once they can be fetched."""


def update(trie: Trie, changes: Mapping[bytes, bytes | None], version: int = 1) -> Update:
    """Write and delete (`None`) keys. State version 1 hashes values over 32 bytes; version 0 none."""
    if not changes:
        return Update(trie.root, {})
    batch = _Batch(trie, changes, hash_long_values=version == 1)
    top = batch.apply(trie.top(), 0, len(changes), 0)
    return Update(EMPTY_ROOT if top is None else batch.store(top, encode(top)), batch.created)


def root_of(entries: Mapping[bytes, bytes | None], version: int = 1) -> bytes:
    return update(Trie(lambda _: None), entries, version).root


def ordered_root(items: Iterable[bytes]) -> bytes:
    """The root of a list, such as a block's extrinsics."""
    return root_of({encode_compact(index): item for index, item in enumerate(items)}, version=0)


class _Batch:
    def __init__(self, trie: Trie, changes: Mapping[bytes, bytes | None], hash_long_values: bool) -> None:
        ordered = sorted(changes)
        self.keys = [key.hex() for key in ordered]
        self.values = [changes[key] for key in ordered]
        self.trie = trie
        self.hash_long_values = hash_long_values
        self.created: dict[bytes, bytes] = {}

    def apply(self, node: Node | None, low: int, high: int, depth: int) -> Node | None:
        """What `node` becomes after changes `low` to `high`, whose first `depth` nibbles lead to it."""
        keys = self.keys
        first, last = keys[low], keys[high - 1]

        # One change, and nothing else here to keep: a leaf, or nothing.
        if first is last and (node is None or (not node.bitmap and node.partial == first[depth:])):
            value, hashed = self._value(low)
            return None if value is None else Node(first[depth:], value, hashed, 0, NO_CHILDREN)

        # The node here holds the nibbles that the old node and all the changed keys share. If the old
        # node has more, it moves down a level.
        partial = first[depth:] if node is None else node.partial
        changed: dict[int, Node | None] = {}
        if node is None or not (first.startswith(partial, depth) and last.startswith(partial, depth)):
            shared = min(_shared(partial, first[depth:]), _shared(partial, last[depth:]))
            if node is not None:
                changed[INDEX[partial[shared]]] = _moved(node, partial[shared + 1 :])
            node = Node(partial[:shared], None, False, 0, NO_CHILDREN)
        depth += len(node.partial)

        # A key that ends here sets the value.
        if len(first) == depth:
            node = Node(node.partial, *self._value(low), node.bitmap, node.children)
            low += 1

        # Every other key goes to the child that its next nibble names.
        while low < high:
            index = INDEX[keys[low][depth]]
            end = bisect_left(keys, keys[low][: depth + 1] + "g", low, high)
            child = changed.get(index) or self._take(node.children[index])
            changed[index] = self.apply(child, low, end, depth + 1)
            low = end
        return self._join(node, changed)

    def _join(self, node: Node, changed: dict[int, Node | None]) -> Node | None:
        bitmap = node.bitmap
        for index, child in changed.items():
            bitmap = bitmap & ~(1 << index) if child is None else bitmap | 1 << index

        # A node without a value needs two children. With one it merges into that, and with none it goes.
        if node.value is None and bitmap.bit_count() < 2:
            index = bitmap.bit_length() - 1
            only = changed.get(index) or self._take(node.children[index]) if bitmap else None
            return None if only is None else _moved(only, node.partial + DIGITS[index] + only.partial)

        children = list(node.children)
        for index, child in changed.items():
            if child is None:
                children[index] = b""
            else:
                data = encode(child)
                children[index] = reference(data if len(data) < HASH_SIZE else self.store(child, data))
        return Node(node.partial, node.value, node.hashed, bitmap, children)

    def _value(self, position: int) -> tuple[bytes | None, bool]:
        value = self.values[position]
        if value is None or len(value) <= HASH_SIZE or not self.hash_long_values:
            return value, False
        digest = blake2_256(value)
        self.created[digest] = value
        return digest, True

    def _take(self, child: bytes) -> Node | None:
        """Load a child that is about to be replaced, and so has no more use for its place in the cache."""
        cache = self.trie.cache
        return (cache.pop(child[1:], None) if cache else None) or self.trie.child(child)

    def store(self, node: Node, data: bytes) -> bytes:
        digest = blake2_256(data)
        self.created[digest] = data
        if self.trie.cache is not None:
            self.trie.cache.keep(digest, node)
        return digest


def _moved(node: Node, partial: str) -> Node:
    return Node(partial, node.value, node.hashed, node.bitmap, node.children)


def _shared(one: str, other: str) -> int:
    """The length of the common prefix."""
    for position, (digit, other_digit) in enumerate(zip(one, other, strict=False)):
        if digit != other_digit:
            return position
    return min(len(one), len(other))
