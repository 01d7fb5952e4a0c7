"""The one journaled overlay that pallets and the EVM share."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from satsuma_pallets.frame.events import EventRecord, Initialization, Phase
from satsuma_pallets.primitives.trie import Update

MAIN = b""
"""The name of the main trie. A child trie has any other."""

Changes = dict[bytes, bytes | None]
"""Writes to one trie. `None` deletes."""

Checkpoint = tuple[int, int]

_ABSENT: Any = object()


class Backend(Protocol):
    """The state of one finished block."""

    def get(self, key: bytes, child: bytes = MAIN) -> bytes | None: ...

    def child_root(self, child: bytes, changes: Mapping[bytes, bytes | None]) -> bytes:
        """The root that a child trie would have after `changes`."""

    def update(self, main: Changes, children: Mapping[bytes, Changes]) -> Update:
        """The next state's root and new trie nodes. This state stays as it is."""


class State:
    """Everything that a block has done so far. A rollback undoes all of it together."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.main: Changes = {}
        self.children: dict[bytes, Changes] = {}
        self.indexed: dict[bytes, bytes] = {}
        """For the node to keep and serve. The runtime can never read it back in a later block."""
        self.scratch: dict[Hashable, Any] = {}
        """Forgotten at the end of the block. Write it with `set_scratch`, and never mutate a value."""
        self.events: list[EventRecord] = []
        self.phase: Phase = Initialization()
        self.refunded_weight = 0
        """Handed back by the current extrinsic. No rollback touches it: work that was not done stays so."""
        self._undo: list[tuple[dict[Any, Any], Any, Any]] = []
        self._reads: set[bytes] | None = None

    def get(self, key: bytes) -> bytes | None:
        if self._reads is not None:
            self._reads.add(key)
        value: bytes | None = self.main.get(key, _ABSENT)
        return self.backend.get(key) if value is _ABSENT else value

    def put(self, key: bytes, value: bytes | None) -> None:
        self._write(self.main, key, value)

    def changed(self, key: bytes) -> bool:
        """Whether the key's value differs from the one that the block began with."""
        return key in self.main and self.main[key] != self.backend.get(key)

    def child_get(self, child: bytes, key: bytes) -> bytes | None:
        changes = self.children.get(child, {})
        return changes[key] if key in changes else self.backend.get(key, child)

    def child_put(self, child: bytes, key: bytes, value: bytes | None) -> None:
        self._write(self.children.setdefault(child, {}), key, value)

    def child_root(self, child: bytes) -> bytes:
        return self.backend.child_root(child, self.children.get(child, {}))

    def index(self, key: bytes, value: bytes) -> None:
        self._write(self.indexed, key, value)

    def set_scratch(self, key: Hashable, value: object) -> None:
        self._write(self.scratch, key, value)

    def checkpoint(self) -> Checkpoint:
        """A point to roll back to. There is nothing to commit: an unused checkpoint costs nothing."""
        return len(self._undo), len(self.events)

    def rollback(self, checkpoint: Checkpoint) -> None:
        writes, events = checkpoint
        while len(self._undo) > writes:
            table, key, previous = self._undo.pop()
            if previous is _ABSENT:
                del table[key]
            else:
                table[key] = previous
        del self.events[events:]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing: an exception undoes whatever the body did."""
        checkpoint = self.checkpoint()
        try:
            yield
        except BaseException:
            self.rollback(checkpoint)
            raise

    @contextmanager
    def recording_reads(self) -> Iterator[set[bytes]]:
        """Collect the main-trie keys that the body reads."""
        outer, reads = self._reads, set[bytes]()
        self._reads = reads
        try:
            yield reads
        finally:
            self._reads = outer
            if outer is not None:
                outer.update(reads)

    def _write(self, table: dict[Any, Any], key: Hashable, value: object) -> None:
        self._undo.append((table, key, table.get(key, _ABSENT)))
        table[key] = value
