"""An append-only ledger in which each line holds the hash of the one before, and documents stored by hash."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, JsonValue, ValidationError

from satsuma_agents.files import write_whole
from satsuma_agents.nightly.records import Record

FORMAT = 1
_FIRST = "0" * 64

R = TypeVar("R", bound=Record)


class LedgerError(Exception):
    """The message names the first entry or document that does not hold."""


class _Line(BaseModel):
    format: int
    previous: str
    time: AwareDatetime
    run: int
    kind: str
    key: str
    record: JsonValue


@dataclass(frozen=True)
class Entry(Generic[R]):
    run: int
    key: str
    time: datetime
    record: R


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=32).hexdigest()


class Ledger:
    """Opening it checks the whole chain. Only the run that holds the repository appends."""

    def __init__(self, folder: Path) -> None:
        self._path, self._head, self._documents = (
            folder / "ledger.jsonl",
            folder / "head",
            folder / "documents",
        )
        # It shows that the newest lines are not cut off or changed. It is written last, so it is read first.
        anchor = self._head.read_text().strip() if self._head.exists() else _FIRST
        content = self._path.read_bytes() if self._path.exists() else b""
        self._length = content.rfind(b"\n") + 1  # What follows is a write that was cut short.
        self._lines: list[_Line] = []
        hashes = [_FIRST]
        for number, raw in enumerate(content[: self._length].splitlines(), 1):
            self._lines.append(self._checked(number, raw, hashes[-1]))
            hashes.append(digest(raw))
        if anchor not in hashes:
            raise LedgerError(
                f"{self._path} does not end as it did: its last entries were changed or removed"
            )
        self._last = hashes[-1]

    def __len__(self) -> int:
        return len(self._lines)

    def entries(self, kind: type[R], run: int | None = None) -> list[Entry[R]]:
        return [
            Entry(line.run, line.key, line.time, kind.model_validate(line.record))
            for line in self._lines
            if line.kind == kind.__name__ and run in (None, line.run)
        ]

    def append(self, run: int, key: str, record: Record) -> None:
        line = _Line(
            format=FORMAT,
            previous=self._last,
            time=datetime.now(UTC),
            run=run,
            kind=type(record).__name__,
            key=key,
            record=record.model_dump(mode="json"),
        )
        raw = line.model_dump_json().encode()
        with self._path.open("ab") as file:
            file.truncate(self._length)
            file.write(raw + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._lines.append(line)
        self._length, self._last = self._length + len(raw) + 1, digest(raw)
        write_whole(self._head, self._last.encode())

    def store(self, content: bytes) -> str:
        self._documents.mkdir(exist_ok=True)
        write_whole(self._documents / digest(content), content)
        return digest(content)

    def document(self, name: str) -> bytes:
        try:
            content = (self._documents / name).read_bytes()
        except OSError:
            raise LedgerError(f"the document {name} is missing") from None
        if digest(content) != name:
            raise LedgerError(f"the document {name} does not match its hash")
        return content

    def verify_documents(self) -> int:
        """Check every document that an entry names, and return their number."""
        names = {name for line in self._lines for name in _documents_in(line.record)}
        for name in sorted(names):
            self.document(name)
        return len(names)

    def _checked(self, number: int, raw: bytes, previous: str) -> _Line:
        try:
            line = _Line.model_validate_json(raw)
        except ValidationError:
            raise LedgerError(f"entry {number} of {self._path} is not a ledger entry") from None
        if line.format != FORMAT:
            raise LedgerError(
                f"entry {number} has format {line.format}, and this release reads format {FORMAT}"
            )
        if line.previous != previous:
            raise LedgerError(f"entry {number} of {self._path} does not follow entry {number - 1}")
        return line


def _documents_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _documents_in(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name in ("terms", "patch", "diff") and isinstance(each, str):
                yield each
            elif name != "measures":
                yield from _documents_in(each)
