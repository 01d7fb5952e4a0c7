"""Runs a tool in a private workspace, within a time limit, and optionally cut off from the host."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from satsuma_agents.building import supervisor
from satsuma_agents.building.errors import ToolchainError

UNCONFINED_VARIABLE = "SATSUMA_UNCONFINED"

# What any program needs in order to start: the loader, shared libraries and their settings.
_SYSTEM_PATHS = (
    *("/bin", "/lib", "/lib64", "/usr", "/nix/store", "/etc/ld.so.cache", "/etc/ssl/openssl.cnf"),
    *("/System", "/Library/Apple", "/private/var/db/dyld", "/private/var/select", "/opt/homebrew"),
    "/dev/urandom",
)


class OutOfTime(Exception):
    """The tool ran past its limit and was killed."""


@dataclass(frozen=True)
class Finished:
    ok: bool
    stdout: bytes
    stderr: str


@contextmanager
def workspace(files: Mapping[str, str]) -> Iterator[Path]:
    """A new folder holding `files`. No other attempt, process or user has it, so it has one writer."""
    with tempfile.TemporaryDirectory(prefix="satsuma-build-") as name:
        folder = Path(name).resolve()
        write_files(folder, files)
        yield folder


def write_folder(target: Path, files: Mapping[str, str]) -> None:
    """Writes the folder whole, and once: if it is there already, it stays as it is."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        write_files(Path(scratch, target.name), files)
        if not target.exists():
            Path(scratch, target.name).rename(target)


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode())


def run(
    command: Sequence[str | Path],
    folder: Path,
    *,
    timeout_s: float,
    environment: Mapping[str, str],
    stdin: Path = Path(os.devnull),
    confined_to: Sequence[Path] | None = None,
) -> Finished:
    """Runs `command` in `folder`, with `environment` and no other variable.

    With `confined_to`, the command has no network, writes only in `folder`, and reads only that, those
    paths and the system's libraries.
    """
    confined = confined_to is not None and os.environ.get(UNCONFINED_VARIABLE) != "1"
    order = {
        "command": [str(part) for part in command],
        "timeout_s": timeout_s,
        "readable": [*_SYSTEM_PATHS, *map(str, confined_to or ())] if confined else None,
        "writable": [str(folder), os.devnull],
        "stdin": str(stdin),
    }
    with (
        tempfile.TemporaryFile(dir=folder) as stdout,
        tempfile.TemporaryFile(dir=folder) as stderr,
        subprocess.Popen(
            [sys.executable, "-I", "-S", supervisor.__file__, json.dumps(order)],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
        ) as process,
    ):
        status = process.wait()
        stdout.seek(0)
        stderr.seek(0)
        finished = Finished(status == 0, stdout.read(), stderr.read().decode(errors="replace").strip())
    name = Path(command[0]).name
    if status == supervisor.TIMED_OUT:
        raise OutOfTime(f"did not finish within {timeout_s:g} s")
    if status == supervisor.NOT_STARTED:
        raise ToolchainError(f"{name} could not be started: {finished.stderr}")
    if status == supervisor.INTERRUPTED or status < 0:
        raise ToolchainError(f"{name} was interrupted")
    return finished
