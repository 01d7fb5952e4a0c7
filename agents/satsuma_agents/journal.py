"""The SQLite journal: what minds were asked, what they answered and cost, and what actors mean to do.

Each write is one transaction on a connection of its own, so threads and processes share the file and a
writer that dies leaves nothing to repair. SQLite's rollback journal is used because WAL needs shared
memory, which containers that share a volume may lack.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from decimal import Decimal
from enum import StrEnum
from math import ceil
from pathlib import Path

FILE_NAME = "journal.sqlite"
FORMAT = 1
LOCK_TIMEOUT_S = 30
PICO = 10**12

_TABLES = (
    """CREATE TABLE calls (
        id INTEGER PRIMARY KEY, role TEXT NOT NULL, brief_hash TEXT NOT NULL, mind TEXT NOT NULL,
        prompt_hash TEXT NOT NULL, cost_picousd INTEGER NOT NULL, outcome TEXT NOT NULL,
        text TEXT NOT NULL DEFAULT '', problem TEXT NOT NULL DEFAULT '', author TEXT NOT NULL DEFAULT '',
        input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0,
        cache_write_tokens INTEGER NOT NULL DEFAULT 0, cache_read_tokens INTEGER NOT NULL DEFAULT 0,
        time_s INTEGER NOT NULL)""",
    "CREATE INDEX calls_by_brief ON calls (role, brief_hash)",
    "CREATE INDEX paid_calls ON calls (time_s, cost_picousd) WHERE cost_picousd > 0",
    "CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
)


class JournalError(Exception):
    """The journal cannot be used; the message says why."""


class Outcome(StrEnum):
    OPEN = "open"
    """In flight, or cut off by a crash. It counts at the cost reserved for it, since it may be billed."""
    ANSWERED = "answered"
    INVALID = "invalid"
    REFUSED = "refused"
    BUSY = "busy"
    """The provider is limited, overloaded or out of reach, and may answer later."""
    FAILED = "failed"


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0


@dataclass(frozen=True)
class Reply:
    """How one call to a mind ended."""

    outcome: Outcome
    text: str = ""
    problem: str = ""
    tokens: Tokens = Tokens()
    cost_usd: Decimal = Decimal(0)
    retry_after_s: float = 0
    author: str = ""
    """The mind that first wrote the text, if this one only repeats it."""


@dataclass(frozen=True)
class RecordedCall:
    mind: str
    author: str
    prompt_hash: str
    outcome: Outcome
    text: str
    problem: str


@dataclass(frozen=True)
class Spending:
    role: str
    mind: str
    calls: int
    """Calls that the provider turned away as busy are not counted."""
    cost_usd: Decimal
    tokens: Tokens


class Journal:
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self._uri = f"{path.resolve().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        if not read_only:
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction(write=not read_only) as db:
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found == 0 and not read_only:
                for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT}"):
                    db.execute(statement)
            elif found != FORMAT:
                raise JournalError(f"{path} has journal format {found}; this release reads format {FORMAT}")

    def open_call(
        self,
        role: str,
        brief_hash: str,
        mind: str,
        prompt_hash: str,
        *,
        reserve_usd: Decimal,
        cap_usd: Decimal,
        window_s: int | None = None,
    ) -> int | None:
        """Record a call before it is made and reserve its worst cost. None if that would pass the cap,
        which is on the last `window_s` seconds, or else on all time.
        """
        with self._transaction(write=True) as db:
            if reserve_usd and _spent_usd(db, window_s) + reserve_usd > cap_usd:
                return None
            return db.execute(
                "INSERT INTO calls (role, brief_hash, mind, prompt_hash, cost_picousd, outcome, time_s)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    role,
                    brief_hash,
                    mind,
                    prompt_hash,
                    ceil(reserve_usd * PICO),
                    Outcome.OPEN,
                    int(time.time()),
                ),
            ).lastrowid

    def close_call(self, call: int, reply: Reply) -> None:
        """Record a reply, replacing the reservation with the real cost."""
        cost = ceil(reply.cost_usd * PICO)
        with self._transaction(write=True) as db:
            db.execute(
                "UPDATE calls SET outcome = ?, text = ?, problem = ?, author = ?, cost_picousd = ?,"
                " input_tokens = ?, output_tokens = ?, cache_write_tokens = ?, cache_read_tokens = ?"
                " WHERE id = ?",
                (reply.outcome, reply.text, reply.problem, reply.author, cost, *astuple(reply.tokens), call),
            )

    def calls(self, role: str, brief_hash: str) -> list[RecordedCall]:
        """Every call made for one brief, oldest first."""
        with self._transaction() as db:
            rows = db.execute(
                "SELECT mind, author, prompt_hash, outcome, text, problem FROM calls"
                " WHERE role = ? AND brief_hash = ? ORDER BY id",
                (role, brief_hash),
            )
            return [
                RecordedCall(mind, author or mind, prompt_hash, Outcome(outcome), text, problem)
                for mind, author, prompt_hash, outcome, text, problem in rows
            ]

    def spent_usd(self, window_s: int | None = None) -> Decimal:
        with self._transaction() as db:
            return _spent_usd(db, window_s)

    def spending(self) -> list[Spending]:
        """Calls, cost and tokens for each role and mind."""
        with self._transaction() as db:
            rows = db.execute(
                "SELECT role, mind, SUM(outcome != ?), SUM(cost_picousd), SUM(input_tokens),"
                " SUM(output_tokens), SUM(cache_write_tokens), SUM(cache_read_tokens)"
                " FROM calls GROUP BY role, mind ORDER BY role, mind",
                (Outcome.BUSY,),
            )
            return [
                Spending(role, mind, calls, Decimal(cost) / PICO, Tokens(*tokens))
                for role, mind, calls, cost, *tokens in rows
            ]

    def note(self, key: str, value: str) -> None:
        """Keep an actor's intent under `key`, replacing the one before."""
        with self._transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (key, value))

    def recall(self, key: str) -> str | None:
        with self._transaction() as db:
            row = db.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
            return None if row is None else str(row[0])

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with (
                closing(sqlite3.connect(self._uri, LOCK_TIMEOUT_S, isolation_level=None, uri=True)) as db,
                db,
            ):
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
        except sqlite3.DatabaseError as error:
            raise JournalError(f"cannot use the journal {self.path}: {error}") from error


def _spent_usd(db: sqlite3.Connection, window_s: int | None) -> Decimal:
    since_s = 0 if window_s is None else time.time() - window_s
    (spent,) = db.execute(
        "SELECT SUM(cost_picousd) FROM calls WHERE cost_picousd > 0 AND time_s > ?", (since_s,)
    ).fetchone()
    return Decimal(spent or 0) / PICO
