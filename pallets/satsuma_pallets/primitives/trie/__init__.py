"""Substrate's base-16 Patricia-Merkle trie.

`node` is the encoding, `lookup` reads, `update` writes, `proof` convinces someone who holds only a
root, and `state` joins a main trie to its child tries.
"""

from satsuma_pallets.primitives.trie.lookup import Fetch, MissingNode, NodeCache, Trie
from satsuma_pallets.primitives.trie.node import EMPTY_ROOT, TrieError
from satsuma_pallets.primitives.trie.proof import Proof, prove
from satsuma_pallets.primitives.trie.state import CHILD_PREFIX, StateTrie
from satsuma_pallets.primitives.trie.update import Update, ordered_root, root_of, update

__all__ = [
    "CHILD_PREFIX",
    "EMPTY_ROOT",
    "Fetch",
    "MissingNode",
    "NodeCache",
    "Proof",
    "StateTrie",
    "Trie",
    "TrieError",
    "Update",
    "ordered_root",
    "prove",
    "root_of",
    "update",
]
