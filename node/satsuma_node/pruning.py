"""Which trie nodes a pruned database still needs.

States share most of their nodes, so each stored node has a count of what refers to it: its stored parents,
and the kept states whose root it is. A block's work follows what it changed, not the size of the state.
"""

from satsuma_node.database import Database, Rows, Table
from satsuma_pallets.primitives.trie import CHILD_PREFIX, EMPTY_ROOT, Trie
from satsuma_pallets.primitives.trie.node import HASH_SIZE, decode

# Anyone can store a value whose bytes are those of a node, so the two uses of a hash are counted apart.
_NODE, _VALUE = b"n", b"v"


class References:
    """The changes that one block makes. `created` holds its new nodes and long values."""

    def __init__(self, database: Database, created: dict[bytes, bytes]) -> None:
        self._database = database
        self._created = created
        self._counts: dict[bytes, int] = {}
        self._nodes: dict[bytes, bytes | None] = {}

    def keep(self, state_root: bytes) -> None:
        self._add(state_root, 1)

    def release(self, state_root: bytes) -> None:
        self._add(state_root, -1)

    def rows(self) -> Rows:
        counts = {key: count.to_bytes(8) if count else None for key, count in self._counts.items()}
        return {Table.TRIE: self._nodes, Table.REFERENCES: counts}

    def _add(self, state_root: bytes, change: int) -> None:
        main = Trie(self._fetch, state_root)
        roots = [state_root, *(main.get(key) or EMPTY_ROOT for key in main.keys(CHILD_PREFIX))]
        ahead = [_NODE + root for root in roots if root != EMPTY_ROOT]
        while ahead:
            key = ahead.pop()
            before = self._count(key)
            after = self._counts[key] = before + change
            if before and after:
                continue
            digest = key[1:]
            data = self._fetch(digest)
            assert data is not None
            self._nodes[digest] = (
                data if self._count(_NODE + digest) or self._count(_VALUE + digest) else None
            )
            if key.startswith(_NODE):
                ahead += _referred(data)

    def _count(self, key: bytes) -> int:
        count = self._counts.get(key)
        return int.from_bytes(self._database.get(Table.REFERENCES, key) or b"") if count is None else count

    def _fetch(self, digest: bytes) -> bytes | None:
        return self._created.get(digest) or self._database.trie_node(digest)


def _referred(data: bytes) -> list[bytes]:
    """A child that is held inline is too short to hold a hash itself."""
    node = decode(data)
    children = [_NODE + child[1:] for child in node.children if len(child) > HASH_SIZE]
    return [*children, _VALUE + node.value] if node.hashed and node.value else children
