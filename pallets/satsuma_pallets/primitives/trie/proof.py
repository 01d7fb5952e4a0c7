"""Proofs of presence and absence. A proof is the set of nodes that looking the keys up touches."""

from collections.abc import Iterable, Sequence

from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.trie.lookup import NodeCache, Trie
from satsuma_pallets.primitives.trie.node import EMPTY_ROOT, TrieError


def prove(trie: Trie, keys: Iterable[bytes]) -> list[bytes]:
    touched: dict[bytes, bytes] = {}

    def fetch(digest: bytes) -> bytes | None:
        data = trie.fetch(digest)
        if data is not None:
            touched[digest] = data
        return data

    recorder = Trie(fetch, trie.root, NodeCache())
    for key in keys:
        recorder.get(key)
    return sorted(touched.values())


class Proof:
    """Reads nodes from anyone against a trusted root. Every refusal is a `TrieError`."""

    def __init__(self, root: bytes, nodes: Sequence[bytes]) -> None:
        self._nodes = {blake2_256(node): node for node in nodes}
        if len(self._nodes) != len(nodes):
            raise TrieError("the proof repeats a node")
        # Provers differ on whether the empty trie's one node is worth sending.
        self._unused = self._nodes.keys() - {root} if root == EMPTY_ROOT else set(self._nodes)
        self._trie = Trie(self._fetch, root, NodeCache())

    def get(self, key: bytes) -> bytes | None:
        """The proven value, or None if the key is proven absent. Unproven, it raises `MissingNode`."""
        return self._trie.get(key)

    def finish(self) -> None:
        """After the last `get`, refuse a proof that is padded with nodes that no key needed."""
        if self._unused:
            raise TrieError(f"the proof has {len(self._unused)} unused nodes")

    def _fetch(self, digest: bytes) -> bytes | None:
        self._unused.discard(digest)
        return self._nodes.get(digest)
