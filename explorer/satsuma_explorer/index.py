"""What the explorer remembers of both chains, so that no page has to scan one.

It is a private temporary database, rebuilt from the chains at each start. Every read is a look-up or a
bounded range of a primary key.
"""

import pickle
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from satsuma_runtime import Event, Hash

NEWEST = 2**62

_TABLES = """
CREATE TABLE entries (id INTEGER PRIMARY KEY, chain, block, time_ms, event);
CREATE INDEX entries_by_block ON entries (chain, block);
CREATE TABLE tags (tag, entry, PRIMARY KEY (tag, entry)) WITHOUT ROWID;
CREATE TABLE extrinsics (hash PRIMARY KEY, chain, block, position) WITHOUT ROWID;
CREATE TABLE points (series, n, time_ms, value, PRIMARY KEY (series, n)) WITHOUT ROWID;
"""
_TAGGED = "SELECT entries.* FROM tags JOIN entries ON id = entry WHERE tag = ?"

Tag = str | bytes


@dataclass(frozen=True, slots=True)
class Entry:
    """An event, and where it happened. Ids rise in the order of the events on each chain."""

    id: int
    chain: str
    block: int
    time_ms: int
    event: Event

    @property
    def path(self) -> str:
        """The page of its extrinsic, or of its block if a hook caused it."""
        block = f"/{self.chain}/blocks/{self.block}"
        return block if self.event.extrinsic is None else f"{block}/{self.event.extrinsic}"


@dataclass(frozen=True, slots=True)
class Point:
    """`value` is None where the reading was unreadable."""

    time_ms: int
    value: float | None


class Index:
    """It belongs to one thread."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None)
        self._db.executescript("PRAGMA journal_mode = OFF;" + _TABLES)

    def close(self) -> None:
        self._db.close()

    def add(self, chain: str, block: int, time_ms: int, event: Event, tags: Iterable[Tag]) -> None:
        row = (chain, block, time_ms, pickle.dumps(event))
        entry = self._db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        self._db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(tag, entry) for tag in tags])

    def latest(self, tag: Tag, limit: int, before: int = NEWEST) -> list[Entry]:
        """Newest first."""
        return self._entries(f"{_TAGGED} AND entry < ? ORDER BY entry DESC LIMIT ?", tag, before, limit)

    def earliest(self, tag: Tag, limit: int, after: int = 0) -> list[Entry]:
        """Oldest first."""
        return self._entries(f"{_TAGGED} AND entry > ? ORDER BY entry LIMIT ?", tag, after, limit)

    def first(self, tag: Tag) -> Entry | None:
        return next(iter(self.earliest(tag, 1)), None)

    def beside(self, entry: Entry) -> list[Entry]:
        """The entries of the same extrinsic, itself included, in order."""
        query = "SELECT * FROM entries WHERE chain = ? AND block = ? ORDER BY id"
        block = self._entries(query, entry.chain, entry.block)
        return [each for each in block if each.event.extrinsic == entry.event.extrinsic]

    def following(self, entry: Entry, labels: Collection[str]) -> Entry | None:
        """The next entry of the same extrinsic that has one of these labels."""
        return next((e for e in self.beside(entry) if e.id > entry.id and e.event.label in labels), None)

    def add_extrinsic(self, digest: Hash, chain: str, block: int, position: int) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO extrinsics VALUES (?, ?, ?, ?)", (digest, chain, block, position)
        )

    def extrinsic_path(self, digest: Hash) -> str | None:
        found = self._db.execute("SELECT chain, block, position FROM extrinsics WHERE hash = ?", (digest,))
        return next((f"/{chain}/blocks/{block}/{position}" for chain, block, position in found), None)

    def add_point(self, series: str, point: Point) -> None:
        row = (series, self.length(series) + 1, point.time_ms, point.value)
        self._db.execute("INSERT INTO points VALUES (?, ?, ?, ?)", row)

    def length(self, series: str) -> int:
        return int(
            self._db.execute("SELECT MAX(n) FROM points WHERE series = ?", (series,)).fetchone()[0] or 0
        )

    def sample(self, series: str, most: int) -> list[Point]:
        """At most this many evenly spaced points, with the first and the last among them."""
        last = self.length(series) - 1
        chosen = {1 + last * step // (most - 1) for step in range(most)}
        query = f"SELECT time_ms, value FROM points WHERE series = ? AND n IN ({','.join('?' * len(chosen))})"
        return [Point(*row) for row in self._db.execute(f"{query} ORDER BY n", (series, *chosen))]

    def _entries(self, query: str, *parameters: object) -> list[Entry]:
        rows = self._db.execute(query, parameters)
        return [
            Entry(n, chain, block, time_ms, pickle.loads(event)) for n, chain, block, time_ms, event in rows
        ]
