"""Compiles Solidity with fixed settings, so that one source always gives one bytecode."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from satsuma_agents.building import process
from satsuma_agents.building.abi import Entry
from satsuma_agents.building.cache import cached
from satsuma_agents.building.errors import ToolchainError
from satsuma_agents.building.imports import UnusableSource, with_imports
from satsuma_agents.building.toolchain import fingerprint, toolchain

EVM_VERSION = "cancun"
OPTIMIZER_RUNS = 200
TIMEOUT_S = 180

_DEPLOYABLE = [
    *("evm.bytecode.object", "evm.deployedBytecode.object", "evm.deployedBytecode.immutableReferences"),
    "storageLayout",
]


class CompileError(Exception):
    """The sources are at fault."""


@dataclass(frozen=True)
class Artifact:
    name: str
    path: str
    abi: list[Entry]
    init: bytes
    runtime: bytes
    immutables: list[tuple[int, int]]
    """The start and length of each part of `runtime` that the constructor fills in."""

    @property
    def constructor(self) -> Entry:
        return next((entry for entry in self.abi if entry.type == "constructor"), Entry(type="constructor"))

    def matches(self, code: bytes) -> bool:
        """Whether `code` is this contract, whatever the values of its immutables."""
        blanked = bytearray(code)
        for start, length in self.immutables:
            blanked[start : start + length] = bytes(length)
        return blanked == self.runtime


@dataclass(frozen=True)
class Compilation:
    sources: dict[str, str]
    output: dict[str, Any]
    """solc's standard JSON output."""

    def interfaces(self, path: str) -> dict[str, list[Entry]]:
        """The ABI of each interface that the file itself declares."""
        nodes = self.output["sources"][path]["ast"]["nodes"]
        return {n["name"]: self._abi(path, n["name"]) for n in nodes if n.get("contractKind") == "interface"}

    def artifact(self, name: str, under: str) -> Artifact:
        """The one contract of this name in a file whose path starts with `under`."""
        contracts = self.output.get("contracts", {})
        paths = [path for path in contracts if path.startswith(under) and name in contracts[path]]
        if len(paths) != 1:
            raise CompileError(f"{len(paths)} contracts under {under} are named {name}; there must be one")
        evm = contracts[paths[0]][name]["evm"]
        init, runtime = evm["bytecode"]["object"], evm["deployedBytecode"]
        if not init:
            raise CompileError(f"{name} is abstract or an interface, so it cannot be deployed")
        if "__$" in init:
            raise CompileError(f"{name} calls a public library function. Nothing is linked: make it internal")
        places = [place for group in runtime["immutableReferences"].values() for place in group]
        return Artifact(
            name=name,
            path=paths[0],
            abi=self._abi(paths[0], name),
            init=bytes.fromhex(init),
            runtime=bytes.fromhex(runtime["object"]),
            immutables=[(place["start"], place["length"]) for place in places],
        )

    def _abi(self, path: str, name: str) -> list[Entry]:
        return [Entry.model_validate(entry) for entry in self.output["contracts"][path][name]["abi"]]


def compile_sources(
    roots: Collection[str], supplied: Mapping[str, str], deployable: Collection[str] = ()
) -> Compilation:
    """Checks `roots` and what they import, and generates code for the `deployable` contracts only."""
    try:
        sources = with_imports(roots, supplied)
    except UnusableSource as error:
        raise CompileError(str(error)) from None
    request = {
        "language": "Solidity",
        "sources": {path: {"content": sources[path]} for path in sorted(sources)},
        "settings": {
            "evmVersion": EVM_VERSION,
            "optimizer": {"enabled": True, "runs": OPTIMIZER_RUNS},
            "metadata": {"bytecodeHash": "none"},
            "outputSelection": {"*": {"": ["ast"], "*": ["abi"], **dict.fromkeys(deployable, _DEPLOYABLE)}},
        },
    }
    output = orjson.loads(cached("solc", [fingerprint(), request], lambda: _run(request)))
    if errors := [e["formattedMessage"] for e in output.get("errors", ()) if e["severity"] == "error"]:
        raise CompileError("".join(errors).strip())
    return Compilation(sources, output)


def _run(request: object) -> bytes:
    with process.workspace({"input.json": orjson.dumps(request).decode()}) as folder:
        try:
            finished = process.run(
                toolchain().solc, folder, timeout_s=TIMEOUT_S, environment={}, stdin=folder / "input.json"
            )
        except process.OutOfTime as late:
            raise CompileError(f"solc {late}") from None
    if not finished.ok:
        if "Maximum call stack size" in finished.stderr:
            raise CompileError("solc ran out of stack: the source is nested too deeply")
        raise ToolchainError(f"solc failed: {finished.stderr[-300:]}")
    return finished.stdout
