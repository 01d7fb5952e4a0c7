"""A whole state: a main trie, which holds the root of each child trie under a reserved key."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from satsuma_pallets.primitives.trie.lookup import Trie
from satsuma_pallets.primitives.trie.node import EMPTY_ROOT
from satsuma_pallets.primitives.trie.proof import prove
from satsuma_pallets.primitives.trie.update import Update, update

CHILD_PREFIX = b":child_storage:default:"

_Changes = Mapping[bytes, bytes | None]


@dataclass(slots=True)
class StateTrie:
    """A `Backend` that reads nothing but trie nodes. The child without a name is the main trie."""

    main: Trie

    def trie(self, child: bytes = b"") -> Trie:
        if not child:
            return self.main
        return Trie(self.main.fetch, self.get(CHILD_PREFIX + child) or EMPTY_ROOT, self.main.cache)

    def get(self, key: bytes, child: bytes = b"") -> bytes | None:
        return self.trie(child).get(key)

    def child_root(self, child: bytes, changes: _Changes) -> bytes:
        return update(self.trie(child), changes).root

    def prove(self, keys: Iterable[bytes], child: bytes = b"") -> list[bytes]:
        """A proof under the state root, which for a child trie begins by proving that trie's root."""
        to_child = prove(self.main, [CHILD_PREFIX + child]) if child else []
        return sorted({*to_child, *prove(self.trie(child), keys)})

    def update(self, main: _Changes, children: Mapping[bytes, _Changes]) -> Update:
        changes = dict(main)
        created: dict[bytes, bytes] = {}
        for child, child_changes in children.items():
            if child_changes:
                updated = update(self.trie(child), child_changes)
                changes[CHILD_PREFIX + child] = None if updated.root == EMPTY_ROOT else updated.root
                created |= updated.created
        updated = update(self.main, changes)
        return Update(updated.root, created | updated.created)
