"""Published documents. Any key may publish anything, so nothing here trusts a document's shape."""

import json
from dataclasses import dataclass
from difflib import unified_diff
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from satsuma_runtime import Chain, Hash, blake2_256, from_hex, to_hex

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    """`content` is what the node served for `hash`, or None if it had nothing."""

    hash: Hash
    content: bytes | None

    @property
    def path(self) -> str:
        return f"/documents/{to_hex(self.hash)}"

    @cached_property
    def matches(self) -> bool:
        return self.content is not None and blake2_256(self.content) == self.hash

    @cached_property
    def whole(self) -> str:
        return (self.content or b"").decode(errors="replace")

    @cached_property
    def fields(self) -> dict[str, Any]:
        """Empty unless it is a JSON object. The standard parser keeps large integers exact."""
        try:
            parsed = json.loads(self.whole)
        except (ValueError, RecursionError):
            return {}
        return parsed if isinstance(parsed, dict) else {}

    def text(self, name: str, otherwise: str = "") -> str:
        found = self.fields.get(name)
        return found if isinstance(found, str) else otherwise

    def prose(self, name: str) -> str:
        """One of its texts, or all of it if it has no such text."""
        return self.text(name, self.whole)

    def laid_out(self, name: str | None = None) -> str:
        """As indented JSON: all of it, or one field. What is not JSON is left as it is."""
        part = self.fields if name is None else self.fields.get(name)
        try:
            return json.dumps(part, indent=2, ensure_ascii=False) if part else self.whole
        except RecursionError:
            return self.whole

    def read(self, shape: type[M]) -> M | None:
        try:
            return shape.model_validate_json(self.content or b"")
        except ValidationError:
            return None


def fetch_document(home: Chain, digest: Hash) -> Document:
    """Unlike the bindings, this keeps content that does not match, so that a page can say so."""
    served = home.rpc("documents_get", to_hex(digest))
    return Document(digest, None if served is None else from_hex(served))


@dataclass(frozen=True)
class DiffLine:
    kind: str
    text: str


def diff(before: str, after: str) -> list[DiffLine]:
    kinds = {"+": "added", "-": "removed", "@": "hunk", " ": "kept"}
    lines = list(unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
    return [DiffLine(kinds[line[0]], line) for line in lines]
