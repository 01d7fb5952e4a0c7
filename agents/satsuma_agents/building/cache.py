"""The user's cache: the installed toolchain, and tools' results by the hash of their input."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from satsuma_agents.building.errors import ToolchainError

FOLDER_VARIABLE = "SATSUMA_CACHE"
MAX_RESULTS = 1_000
LOCK_TIMEOUT_S = 900


def cache_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("satsuma")).expanduser().resolve()


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keeps other threads and processes from making `path`. The lock ends with its holder."""
    lock = FileLock(path.with_name(f"{path.name}.lock"), timeout=LOCK_TIMEOUT_S)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ToolchainError(f"another process has held {lock.lock_file} for {LOCK_TIMEOUT_S} s") from None
    except OSError as error:
        raise ToolchainError(
            f"cannot write to {path.parent} ({error.strerror}): name another folder in {FOLDER_VARIABLE}"
        ) from None
    try:
        yield
    finally:
        lock.release()


def cached(tool: str, inputs: object, compute: Callable[[], bytes]) -> bytes:
    """What `compute` gave for these `inputs`, which must be JSON and hold all that the result depends on."""
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
    path = cache_folder() / "results-1" / f"{tool}-{digest}.json"
    with suppress(OSError):
        return path.read_bytes()
    with sole_writer(path):
        with suppress(FileNotFoundError):
            return path.read_bytes()
        result = compute()
        with path.with_suffix(".partial").open("wb") as partial:
            partial.write(result)
            partial.flush()
            os.fsync(partial.fileno())
        Path(partial.name).replace(path)
    _drop_oldest(path.parent)
    return result


def _drop_oldest(folder: Path) -> None:
    with suppress(FileNotFoundError):  # Another process is doing the same.
        for path in sorted(folder.glob("*.json"), key=lambda path: path.stat().st_mtime)[:-MAX_RESULTS]:
            path.unlink()
            path.with_name(f"{path.name}.lock").unlink(missing_ok=True)
