"""The chain on disk. A block is written in one LMDB transaction: wholly, or not at all."""

import fcntl
import os
from collections.abc import Mapping
from contextlib import ExitStack
from enum import Enum
from pathlib import Path

import lmdb

from satsuma_node.errors import SetupError

FORMAT = b"1"
MAX_BYTES = 1 << 40  # Address space, not disk: the file grows as it fills.


class Table(Enum):
    META = b"meta"  # The format, the chain spec that the database was made from, and how it is pruned.
    HEADERS = b"headers"  # By `number_key`, like the next two.
    BODIES = b"bodies"
    JUSTIFICATIONS = b"justifications"
    NUMBERS = b"numbers"  # From a block's hash to its `number_key`.
    TRIE = b"trie"  # Nodes and long values by hash.
    REFERENCES = b"references"  # What still uses each of those, if the database is pruned.
    INDEX = b"index"  # What the runtime hands the node to serve, such as documents.
    CODES = b"codes"  # Each value of `:code`, by the `number_key` of the first block that has it.
    RUNTIMES = b"runtimes"  # By the value of `:code`: what that runtime said of itself.


class Access(Enum):
    DURABLE = "durable"
    THROWAWAY = "throwaway"  # No fsync: a crash of the machine may corrupt it.
    READ_ONLY = "read-only"


Rows = Mapping[Table, Mapping[bytes, bytes | None]]
"""None deletes."""


def number_key(number: int) -> bytes:
    """Big-endian, so that the last row is the newest block."""
    return number.to_bytes(8, "big")


class Database:
    _reader: "lmdb.Transaction[bytes]"

    def __init__(self, folder: Path, access: Access) -> None:
        self.folder = folder
        self.read_only = access is Access.READ_ONLY
        with ExitStack() as opened:
            try:
                self._lock(opened)
                self._open(opened, sync=access is Access.DURABLE)
            except (OSError, lmdb.Error) as error:
                raise SetupError(
                    f"cannot open a database in {folder} ({error}): choose another --base-path"
                ) from None
            self._opened = opened.pop_all()

    def get(self, table: Table, key: bytes) -> bytes | None:
        return self._reader.get(key, db=self._tables[table])

    def trie_node(self, digest: bytes) -> bytes | None:
        return self._reader.get(digest)

    def last(self, table: Table) -> bytes | None:
        with self._reader.cursor(self._tables[table]) as cursor:
            return cursor.value() if cursor.last() else None

    def latest(self, table: Table, key: bytes) -> bytes | None:
        """The row with this key, or else the one before where it would be."""
        with self._reader.cursor(self._tables[table]) as cursor:
            found = (cursor.key() == key or cursor.prev()) if cursor.set_range(key) else cursor.last()
            return cursor.value() if found else None

    def write(self, rows: Rows) -> None:
        self._reader.abort()  # An open reader would keep LMDB from reusing pages.
        try:
            with self._env.begin(write=True) as writer:
                for table, entries in rows.items():
                    rows_of = self._tables[table]
                    for key, value in entries.items():
                        if value is None:
                            writer.delete(key, db=rows_of)
                        else:
                            writer.put(key, value, db=rows_of)
        except lmdb.Error as error:
            raise SetupError(f"cannot write to {self.folder} ({error}): make room, and start again") from None
        finally:
            self._reader = self._env.begin(self._tables[Table.TRIE])

    def size(self) -> int:
        """In bytes, with the pages that are free for reuse."""
        return (self._env.info()["last_pgno"] + 1) * self._env.stat()["psize"]

    def close(self) -> None:
        self._opened.close()

    def _lock(self, opened: ExitStack) -> None:
        """Lock the folder itself: that needs no file, and the lock dies with the process."""
        if not self.read_only:
            self.folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self.folder, os.O_RDONLY)
        opened.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if self.read_only else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(
                f"another node is using {self.folder}: stop it, or choose another --base-path"
            ) from None

    def _open(self, opened: ExitStack, sync: bool) -> None:
        self._env = lmdb.Environment(
            str(self.folder),
            map_size=MAX_BYTES,
            max_dbs=len(Table),
            readonly=self.read_only,
            lock=not self.read_only,
            sync=sync,
            readahead=False,
        )
        opened.callback(self._env.close)
        meta = self._env.open_db(Table.META.value, create=not self.read_only)
        with self._env.begin(meta) as reader:
            found = reader.get(b"format")
        if found not in (None, FORMAT):
            raise SetupError(
                f"the database in {self.folder} has format {found.decode(errors='replace')}, and this "
                f"release reads format {FORMAT.decode()}: use the release that wrote it"
            )
        self._tables = {table: self._env.open_db(table.value, create=not self.read_only) for table in Table}
        self._reader = self._env.begin(self._tables[Table.TRIE])
        if found is None:
            self.write({Table.META: {b"format": FORMAT}})
