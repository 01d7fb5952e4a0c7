"""The processes of a run. None outlives the lab."""

import re
import select
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from satsuma_lab.commands import Mistake
from satsuma_lab.run_folder import RunFolder
from satsuma_runtime import Chain, Head, Satsuma

START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 10


class Process:
    """A `satsuma` command. It has a session of its own, so Ctrl-C reaches only the lab, which stops it."""

    def __init__(self, name: str, arguments: Sequence[object], log: Path) -> None:
        self.name, self.log = name, log
        # -P keeps the current folder off the child's import path.
        self._command = [sys.executable, "-P", "-m", "satsuma_lab.child", *map(str, arguments)]
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    @property
    def last_words(self) -> str:
        lines = self.log.read_text(errors="replace").splitlines()
        return lines[-1].removeprefix("satsuma: ") if lines else "it said nothing"

    def start(self) -> None:
        with self.log.open("ab") as log:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self._command, stdin=pipe, stdout=pipe, stderr=log, start_new_session=True
            )

    def address(self) -> str:
        """Wait for a node to say where it answers."""
        output = self._process.stdout
        assert output is not None
        spoke, _, _ = select.select([output], [], [], START_TIMEOUT_S)
        if found := re.search(rb"ws://\S+", output.readline() if spoke else b""):
            return found[0].decode()
        self.stop()
        raise Mistake(f"the {self.name} node did not start: {self.last_words}")

    def stop(self) -> None:
        with self._process as process:
            process.terminate()
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(STOP_TIMEOUT_S)
            finally:
                process.kill()


@dataclass(frozen=True)
class Chains:
    home: Satsuma
    remote: Chain
    nodes: tuple[Process, ...]
    pinned: tuple[Head, Head] | None = None
    """The blocks at which a position is read, in place of the latest."""


@contextmanager
def start_nodes(folder: RunFolder, flags: Mapping[str, Sequence[object]], logs: Path) -> Iterator[Chains]:
    """Start both of a run's nodes at once, each with its own `flags`, and connect to them."""
    with ExitStack() as running:
        nodes = []
        for chain in ("satsuma", "tangerine"):
            stored = ("--chain", folder.spec(chain), "--base-path", folder.database(chain))
            node = Process(chain, ["node", *stored, *flags[chain]], logs / f"{chain}.log")
            nodes.append(running.enter_context(node))
        home = running.enter_context(Satsuma.connect(nodes[0].address()))
        remote = running.enter_context(Chain.connect(nodes[1].address()))
        yield Chains(home, remote, tuple(nodes))
