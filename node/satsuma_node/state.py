"""The state of the newest block, as the runtime's backend."""

from collections.abc import Mapping

from satsuma_pallets.frame.state import MAIN, Changes
from satsuma_pallets.primitives.trie import CHILD_PREFIX, StateTrie, Trie

CACHED_BYTES = 32 << 20
_ENTRY_BYTES = 200  # What a dictionary and two objects add to a key and a value.


class HeadState(StateTrie):
    """Follows the head, and remembers what was read or written so that few reads walk the trie."""

    def __init__(self, main: Trie) -> None:
        super().__init__(main)
        self._values: Changes = {}
        self._bytes = 0

    def get(self, key: bytes, child: bytes = MAIN) -> bytes | None:
        if child:
            return self.trie(child).get(key)
        if key in self._values:
            return self._values[key]
        value = self.main.get(key)
        self._remember({key: value})
        return value

    def advance(self, root: bytes, main: Changes, children: Mapping[bytes, Changes]) -> None:
        self.main = Trie(self.main.fetch, root, self.main.cache)
        self._remember(main)
        for child in children:
            self._values.pop(CHILD_PREFIX + child, None)

    def _remember(self, values: Changes) -> None:
        self._values.update(values)
        self._bytes += sum([len(key) + len(value or b"") + _ENTRY_BYTES for key, value in values.items()])
        if self._bytes > CACHED_BYTES:
            self._values.clear()
            self._bytes = 0
