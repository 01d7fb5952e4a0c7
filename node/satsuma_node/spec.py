"""Chain specs: which runtime a chain runs, and its first state."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from satsuma_node.errors import SetupError

FORMAT = 1
SHIPPED = Path(__file__).parent / "chain-specs"
CHAIN_TYPES = "Development", "Local", "Live"

_FIELDS = {"name": str, "id": str, "chainType": str, "runtime": str, "properties": dict, "genesis": dict}


@dataclass(frozen=True)
class ChainSpec:
    name: str
    id: str
    chain_type: str
    runtime: str
    properties: Mapping[str, Any]
    genesis: Mapping[str, Any]
    """From a pallet's name to its `Genesis` record as JSON. A pallet left out takes its defaults."""

    @classmethod
    def load(cls, source: str | Path) -> "ChainSpec":
        """Read a shipped spec by name, or a file."""
        shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.json"))}
        path = shipped.get(str(source), Path(source))
        try:
            return cls._parse(json.loads(path.read_bytes()))
        except OSError as error:
            raise SetupError(
                f"cannot read the chain spec {source} ({error.strerror}): give a file or one of "
                f"{', '.join(shipped)}"
            ) from None
        except (ValueError, RecursionError) as error:
            raise SetupError(f"{source} is not a chain spec ({error}): see docs/node.md") from None

    def to_json(self) -> str:
        values = self.name, self.id, self.chain_type, self.runtime, dict(self.properties), dict(self.genesis)
        return json.dumps({"format": FORMAT, **dict(zip(_FIELDS, values, strict=True))}, indent=2)

    def write(self, path: Path) -> None:
        path.write_text(self.to_json() + "\n", encoding="utf-8")

    def with_genesis(self, **pallets: Mapping[str, Any]) -> "ChainSpec":
        """The same spec with some fields replaced: `spec.with_genesis(Sudo={"key": account})`."""
        merged = {name: {**self.genesis.get(name, {}), **fields} for name, fields in pallets.items()}
        return replace(self, genesis={**self.genesis, **merged})

    def fingerprint(self) -> bytes:
        """Equal for specs that describe the same chain, whatever they call it."""
        return blake2b(json.dumps([self.runtime, dict(self.genesis)], sort_keys=True).encode()).digest()

    @classmethod
    def _parse(cls, document: object) -> "ChainSpec":
        if not isinstance(document, dict):
            raise ValueError("it is not a JSON object")
        if document.get("format") != FORMAT:
            raise ValueError(f"its format is {document.get('format')}, and this release reads {FORMAT}")
        if unknown := document.keys() - {"format", *_FIELDS}:
            raise ValueError(f"it has an unknown field, {min(unknown)}")
        for name, kind in _FIELDS.items():
            if not isinstance(document.get(name), kind):
                raise ValueError(f"its {name} must be {'a string' if kind is str else 'an object'}")
        if not re.fullmatch(r"[\w-]+", document["id"]):  # It names a folder.
            raise ValueError("its id may hold only letters, digits, _ and -")
        if document["chainType"] not in CHAIN_TYPES:
            raise ValueError(f"its chainType must be one of {', '.join(CHAIN_TYPES)}")
        return cls(*(document[name] for name in _FIELDS))
