"""Reading a trie."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from satsuma_pallets.primitives.trie.node import EMPTY_ROOT, HASH_SIZE, Node, TrieError, decode

Fetch = Callable[[bytes], bytes | None]
"""From a hash to the node or the long value that has it."""

DIGITS = "0123456789abcdef"
INDEX = {digit: index for index, digit in enumerate(DIGITS)}


class MissingNode(TrieError):
    """A node on the way to a key is not at hand, so the key is neither present nor absent."""


class NodeCache(dict[bytes, Node]):
    """Decoded nodes by hash. Any tries may share one, since a hash fixes its node."""

    def __init__(self, capacity: int = 30_000) -> None:
        self.capacity = capacity

    def keep(self, digest: bytes, node: Node) -> None:
        if len(self) >= self.capacity:  # The upper nodes, which matter most, are back after one walk.
            self.clear()
        self[digest] = node


@dataclass(slots=True)
class Trie:
    """The trie with this root. A change makes another one: see `update`."""

    fetch: Fetch
    root: bytes = EMPTY_ROOT
    cache: NodeCache | None = None

    def get(self, key: bytes) -> bytes | None:
        """The key's value, which may be empty, or None if the key is absent."""
        nibbles, depth = key.hex(), 0
        node = self.top()
        while node is not None and nibbles.startswith(node.partial, depth):
            depth += len(node.partial)
            if depth == len(nibbles):
                return self._preimage(node.value) if node.hashed and node.value else node.value
            node = self.child(node.children[INDEX[nibbles[depth]]])
            depth += 1
        return None

    def keys(self, prefix: bytes = b"", after: bytes | None = None) -> Iterator[bytes]:
        """In order, the keys that start with `prefix` and are greater than `after`."""
        wanted = prefix.hex()
        least = wanted if after is None else max(wanted, after.hex() + "0")

        def may_hold(path: str) -> bool:
            return path >= least[: len(path)] and path[: len(wanted)] == wanted[: len(path)]

        node, path = self.top(), ""
        ahead: list[tuple[str, bytes]] = []
        while node is not None:
            path += node.partial
            if node.value is not None and path >= least and path.startswith(wanted):
                yield bytes.fromhex(path)
            below = zip(reversed(DIGITS), reversed(node.children), strict=True)
            ahead += [(path + digit, child) for digit, child in below if child and may_hold(path + digit)]
            path, child = ahead.pop() if ahead else ("", b"")
            node = self.child(child)

    def top(self) -> Node | None:
        return None if self.root == EMPTY_ROOT else self._load(self.root)

    def child(self, reference: bytes) -> Node | None:
        if len(reference) > HASH_SIZE:
            return self._load(reference[1:])
        return decode(reference[1:]) if reference else None

    def _load(self, digest: bytes) -> Node:
        if self.cache is None:
            return decode(self._preimage(digest))
        node = self.cache.get(digest)
        if node is None:
            node = decode(self._preimage(digest))
            self.cache.keep(digest, node)
        return node

    def _preimage(self, digest: bytes) -> bytes:
        data = self.fetch(digest)
        if data is None:
            raise MissingNode(f"trie node 0x{digest.hex()} is missing")
        return data
