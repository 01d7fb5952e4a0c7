"""The contracts that the charter and the releases name, and the decoding of their calls and logs."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from satsuma_explorer.documents import Document
from satsuma_runtime import Address, BadValue, Hash, Log, abi, from_hex
from satsuma_runtime.abi import Signature

_DECLARED_EVENT = re.compile(r"^\s*event (\w{1,64}\([^()]{0,600}\));", re.MULTILINE)


class Source(BaseModel):
    path: str
    content: str


class _Parameter(BaseModel):
    name: str
    type: str
    components: list["_Parameter"] = []
    indexed: bool = False

    @property
    def canonical(self) -> str:
        return self.type.replace("tuple", f"({','.join(each.canonical for each in self.components)})")


class AbiEntry(BaseModel):
    type: str
    name: str = ""
    inputs: list[_Parameter] = []
    outputs: list[_Parameter] = []
    mutability: str = Field(default="nonpayable", alias="stateMutability")

    @property
    def signature(self) -> str:
        inputs = ", ".join(f"{p.canonical}{' indexed' * p.indexed} {p.name}".strip() for p in self.inputs)
        outputs = ",".join(each.canonical for each in self.outputs)
        return f"{self.name}({inputs})" + f"({outputs})" * bool(outputs)


class Deployment(BaseModel):
    name: str
    chain: str
    address: Annotated[str, Field(pattern=r"^0x[0-9a-fA-F]{40}$")]
    description: str = ""
    abi: list[AbiEntry]


class Work(BaseModel):
    sources: list[Source]
    manual: str
    plan: dict[str, Any]

    @property
    def files(self) -> dict[str, str]:
        sources = {each.path: each.content for each in self.sources}
        return sources | {"MANUAL.md": self.manual, "plan.json": json.dumps(self.plan, indent=2)}


class Release(BaseModel):
    component: str
    builder: str
    product: Work
    contracts: list[Deployment]


class Charter(BaseModel):
    brief: str
    world: list[Deployment]
    library: list[Source]


@dataclass(frozen=True)
class Known:
    """A contract with a name. `build` is None for one that the world began with."""

    deployment: Deployment
    build: int | None
    sources: list[Source]


@dataclass(frozen=True)
class Decoded:
    name: str
    arguments: dict[str, Any]


class Directory:
    """Grows as the chain is read. A selector that any known contract declares is decoded everywhere."""

    def __init__(self) -> None:
        self.contracts: dict[tuple[str, Address], Known] = {}
        self._functions: dict[bytes, str] = {}
        self._errors: dict[bytes, str] = {}
        self._events: dict[tuple[Hash, int], str] = {}

    def learn_charter(self, document: Document) -> None:
        if charter := document.read(Charter):
            self._learn_events(charter.library)
            for contract in charter.world:
                own = [s for s in charter.library if s.path.lower().endswith(f"/{contract.name.lower()}.sol")]
                self._learn(Known(contract, None, own))

    def learn_release(self, document: Document, build: int) -> None:
        if release := document.read(Release):
            self._learn_events(release.product.sources)
            for contract in release.contracts:
                self._learn(Known(contract, build, release.product.sources))

    def find(self, address: Address, chain: str) -> Known | None:
        """On this chain if it is there, since each chain's calls also name the other's contracts."""
        places = (chain, "satsuma", "tangerine")
        return next(filter(None, (self.contracts.get((each, address)) for each in places)), None)

    def call(self, data: bytes) -> Decoded | None:
        if signature := self._functions.get(data[:4]):
            with suppress(BadValue):
                parsed, values = abi.parse(signature), abi.decode_call(signature, data)
                names = [each.name or str(position) for position, each in enumerate(parsed.parameters)]
                return Decoded(parsed.name, dict(zip(names, values, strict=True)))
        return None

    def log(self, log: Log) -> Decoded | None:
        if log.topics and (signature := self._events.get((log.topics[0], len(log.topics) - 1))):
            with suppress(BadValue):
                return Decoded(abi.parse(signature).name, dict(abi.decode_log(signature, log) or {}))
        return None

    def revert(self, data: bytes) -> str:
        return abi.explain_revert(data, filter(None, [self._errors.get(data[:4])]))

    def _learn(self, known: Known) -> None:
        self.contracts[known.deployment.chain, from_hex(known.deployment.address)] = known
        for entry in known.deployment.abi:
            self._declare(entry.type, entry.signature)

    def _learn_events(self, sources: Iterable[Source]) -> None:
        """A release has no ABI for what its contracts create, such as a pool, but it has the source."""
        for source in sources:
            for declaration in _DECLARED_EVENT.findall(source.content):
                self._declare("event", " ".join(declaration.split()))

    def _declare(self, kind: str, signature: str) -> None:
        """The first declaration stands, so that a later build cannot rename an earlier one's arguments."""
        parsed = _parsed(signature)
        if parsed and kind == "event":
            self._events.setdefault((parsed.hash, sum(p.indexed for p in parsed.parameters)), signature)
        elif parsed and kind in ("function", "error"):
            (self._errors if kind == "error" else self._functions).setdefault(parsed.hash[:4], signature)


def _parsed(signature: str) -> Signature | None:
    try:
        return abi.parse(signature)
    except ValueError:
        return None
