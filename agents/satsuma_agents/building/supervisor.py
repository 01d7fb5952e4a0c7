"""Runs one command and kills all that it started when it ends, runs out of time or loses its parent.

This file is a script with no imports from the package, started by `process.run`. Its standard input is a
pipe that the parent holds open and never writes to, so that the pipe ends when the parent does.
"""

import contextlib
import ctypes
import json
import os
import platform
import resource
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable

TIMED_OUT = 124
NOT_STARTED = 125
INTERRUPTED = 126
MAX_FILE_BYTES = 256 << 20

# For each machine: its audit architecture, and the number of socket(2).
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _X32_CALLS = 425, 0x40000000
_LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 444, 445, 446
_SET_PDEATHSIG, _SET_SECCOMP, _SET_NO_NEW_PRIVS = 1, 22, 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8

_libc = ctypes.CDLL(None, use_errno=True)


def _system_call(what: str, function: str, *arguments: int | bytes) -> int:
    padded = [ctypes.c_long(a) if isinstance(a, int) else a for a in (*arguments, 0, 0, 0, 0)]
    result: int = getattr(_libc, function)(*padded)
    if result < 0:
        raise OSError(f"{what} is not available ({os.strerror(ctypes.get_errno())})")
    return result


def _forbid_sockets() -> None:
    """Installs a seccomp filter that fails socket(2), and io_uring, which can make sockets without it."""
    if platform.machine() not in _MACHINES:
        raise OSError(f"there is no seccomp filter for {platform.machine()}")
    architecture, socket_call = _MACHINES[platform.machine()]
    load, jump_if_equal, jump_if_at_least, finish = 0x20, 0x15, 0x35, 0x06
    allow, fail_with_eacces = 0x7FFF0000, 0x0005000D
    program = [
        (load, 0, 0, 4),
        (jump_if_equal, 0, 5, architecture),
        (load, 0, 0, 0),
        (jump_if_at_least, 3, 0, _X32_CALLS),
        (jump_if_equal, 2, 0, socket_call),
        (jump_if_equal, 1, 0, _IO_URING_SETUP),
        (finish, 0, 0, allow),
        (finish, 0, 0, fail_with_eacces),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    _system_call("seccomp", "prctl", _SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)))


def _restrict_files(readable: list[str], writable: list[str]) -> None:
    """Leaves the process no file outside these paths, by Landlock."""
    version = _system_call("Landlock", "syscall", _LANDLOCK_CREATE, 0, 0, 1)
    # Versions 2 and 3 each know one more right: to move a file between folders, and to truncate one.
    everything = (1 << (12 + min(version, 3))) - 1
    rules = _system_call("Landlock", "syscall", _LANDLOCK_CREATE, struct.pack("Q", everything), 8)
    for paths, rights in ((readable, _EXECUTE | _READ_FILE | _READ_DIR), (writable, everything)):
        for path in filter(os.path.exists, paths):
            granted = rights if os.path.isdir(path) else rights & (_EXECUTE | _READ_FILE | _WRITE_FILE)  # noqa: PTH112
            rule = struct.pack("=Qi", granted, os.open(path, os.O_PATH))
            _system_call("Landlock", "syscall", _LANDLOCK_ADD, rules, 1, rule)
    _system_call("Landlock", "syscall", _LANDLOCK_RESTRICT, rules)


def _seatbelt(readable: list[str], writable: list[str]) -> list[str]:
    """The same confinement on macOS, as the start of a command line."""

    def subpaths(paths: list[str]) -> str:
        return " ".join(f"(subpath {json.dumps(os.path.realpath(p), ensure_ascii=False)})" for p in paths)

    profile = (
        "(version 1) (allow default) (deny network*) (deny file-write* file-read-data)"
        f'(allow file-read-data (literal "/") {subpaths(readable + writable)})'
        f"(allow file-write* {subpaths(writable)})"
    )
    return ["/usr/bin/sandbox-exec", "-p", profile]


def _supervise(
    command: list[str], timeout_s: float, readable: list[str] | None, writable: list[str], stdin: str
) -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # The limit in force is lower already.
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
    on_linux = sys.platform == "linux"
    if readable is not None and on_linux:
        _system_call("no_new_privs", "prctl", _SET_NO_NEW_PRIVS, 1)
        _forbid_sockets()
        _restrict_files(readable, writable)
    elif readable is not None:
        command = _seatbelt(readable, writable) + command

    def die_with_supervisor() -> None:
        if on_linux:
            _system_call("prctl", "prctl", _SET_PDEATHSIG, signal.SIGKILL)

    over = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: over.set())
    child = subprocess.Popen(
        command,
        stdin=os.open(stdin, os.O_RDONLY),
        start_new_session=True,
        preexec_fn=die_with_supervisor,  # noqa: PLW1509 (no thread has started yet)
    )
    for wait in (child.wait, lambda: os.read(0, 1)):
        threading.Thread(target=_then_set, args=(wait, over), daemon=True).start()
    in_time = over.wait(timeout_s)
    status = child.returncode
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    if status is None:
        return INTERRUPTED if in_time else TIMED_OUT
    return min(abs(status), TIMED_OUT - 1)


def _then_set(wait: Callable[[], object], event: threading.Event) -> None:
    wait()
    event.set()


if __name__ == "__main__":
    try:
        sys.exit(_supervise(**json.loads(sys.argv[1])))
    except OSError as error:
        print(error, file=sys.stderr)
        sys.exit(NOT_STARTED)
