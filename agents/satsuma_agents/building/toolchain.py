"""solc, OpenZeppelin and forge, from their makers' npm packages, installed to the cache on first need."""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from satsuma_agents.building import process
from satsuma_agents.building.cache import cache_folder, sole_writer
from satsuma_agents.building.errors import ToolchainError, clipped

MIN_NODE_VERSION = 20
INSTALL_TIMEOUT_S = 600
PROBE_TIMEOUT_S = 30

_PACKAGE = Path(__file__).with_name("npm")
_PACKAGE_FILES = ("package.json", "package-lock.json", "solc.cjs")
_INSTALL_NODE = f"install Node.js {MIN_NODE_VERSION} or later, with npm"


@dataclass(frozen=True)
class Toolchain:
    folder: Path
    node: Path

    @property
    def solc(self) -> list[Path]:
        return [self.node, self.folder / "solc.cjs"]

    @property
    def forge(self) -> Path:
        found = sorted(self.folder.glob("node_modules/@foundry-rs/forge-*/bin/forge"))
        if not found:
            raise ToolchainError("npm has no build of forge for this system: use Linux or macOS")
        return found[0]

    @property
    def paths(self) -> list[Path]:
        """What the tools must be able to read. Some builds of Node.js keep shared libraries beside it."""
        return [self.folder, self.node, self.node.parent.parent / "lib"]

    def package_file(self, path: str) -> Path:
        return self.folder / "node_modules" / path


@cache
def fingerprint() -> str:
    """Changes whenever a pinned version does."""
    return hashlib.sha256(b"".join((_PACKAGE / name).read_bytes() for name in _PACKAGE_FILES)).hexdigest()[
        :16
    ]


def toolchain() -> Toolchain:
    """The installed tools. Of several processes that find none, one installs and the others wait."""
    node, folder = _node(), _folder()
    if not folder.is_dir():
        with sole_writer(folder):
            if not folder.is_dir():
                _install(node, folder)
    return Toolchain(folder, node)


def preflight() -> None:
    """Raises `ToolchainError`, naming the cause and the remedy, unless every gate can run here."""
    if importlib.util.find_spec("slither") is None:
        raise ToolchainError("Slither is not installed: run `pip install slither-analyzer`")
    tools = toolchain()
    for command in (tools.solc, [tools.forge]):
        if (fault := _fault_when_confined(tools, command)) is not None:
            needed = "Linux 5.13 or later with Landlock on" if sys.platform == "linux" else "sandbox-exec"
            raise ToolchainError(
                f"{command[-1].name} does not run confined ({fault}): that needs {needed}; to go without, "
                f"set {process.UNCONFINED_VARIABLE}=1, which trusts the builder with this machine"
            )


def _fault_when_confined(tools: Toolchain, command: list[Path]) -> str | None:
    try:
        with process.workspace({}) as folder:
            finished = process.run(
                [*command, "--version"],
                folder,
                timeout_s=PROBE_TIMEOUT_S,
                environment={"HOME": str(folder)},
                confined_to=tools.paths,
            )
    except (ToolchainError, process.OutOfTime) as error:
        return str(error)
    return None if finished.ok else _one_line(finished.stderr)


def _one_line(text: str) -> str:
    return " ".join(clipped(text, 300).split())


def _folder() -> Path:
    return cache_folder() / f"toolchain-{sys.platform}-{os.uname().machine}-{fingerprint()}"


def _node() -> Path:
    found = shutil.which("node")
    if found is None:
        raise ToolchainError(f"node is not on the PATH: {_INSTALL_NODE}")
    return _node_binary(found)


@cache
def _node_binary(command: str) -> Path:
    """The program itself: a version manager's shim does not work in an empty environment."""
    script = "process.versions.node + ' ' + process.execPath"
    try:
        answer = subprocess.check_output([command, "-p", script], text=True, timeout=PROBE_TIMEOUT_S)
        version, binary = answer.strip().split(" ", 1)
        too_old = int(version.split(".")[0]) < MIN_NODE_VERSION
    except (OSError, ValueError, subprocess.SubprocessError):
        raise ToolchainError(f"{command} does not run: {_INSTALL_NODE}") from None
    if too_old:
        raise ToolchainError(f"{command} is version {version}: {_INSTALL_NODE}")
    return Path(binary)


def _install(node: Path, folder: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise ToolchainError(f"npm is not on the PATH: {_INSTALL_NODE}")
    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    process.write_files(partial, {name: (_PACKAGE / name).read_text() for name in _PACKAGE_FILES})
    command = [npm, "ci", "--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"]
    failed = "npm could not install solc, OpenZeppelin and forge: check that it reaches its registry"
    try:
        finished = process.run(command, partial, timeout_s=INSTALL_TIMEOUT_S, environment=os.environ)
    except process.OutOfTime as late:
        raise ToolchainError(f"{failed} (it {late})") from None
    if not finished.ok:
        raise ToolchainError(f"{failed} ({_one_line(finished.stderr)})")
    Toolchain(partial, node).forge.chmod(0o755)
    partial.rename(folder)
