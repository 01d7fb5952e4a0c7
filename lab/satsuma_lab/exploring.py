"""Starts the explorer, and tells it what the chains cannot: the minds' costs and a run's verdict."""

import socket
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from satsuma_agents.journal import FILE_NAME, Journal, Spending
from satsuma_explorer import Explorer, Site, Verdict, write_report
from satsuma_lab.commands import Mistake
from satsuma_lab.result import Result
from satsuma_lab.view import facts_of

LOOPBACK = "127.0.0.1"

_WARM_UP_S = 5
_SLICE_S = 1


@dataclass(frozen=True)
class Served:
    explorer: Explorer
    url: str

    def report(self, result: Result) -> str:
        verdict = Verdict(
            f"{result.mission} / {result.scenario} / seed {result.seed}",
            result.passed,
            result.reason,
            facts_of(result),
            {each.name: each.passed for each in result.checks},
        )
        while not self.explorer.read(lambda site: site.refresh(_SLICE_S)):
            pass  # In slices, so that Ctrl-C need not wait for all of a long chain.
        return self.explorer.read(lambda site: write_report(site, verdict))


def listen(port: int, option: str, address: str = LOOPBACK) -> socket.socket:
    """`option` is the one by which the user chooses another port."""
    try:
        return socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except OSError as error:
        raise Mistake(
            f"cannot listen on {address}:{port} ({error.strerror}): give another {option}"
        ) from None


def listen_near(port: int) -> socket.socket:
    """On this port, or on a free one if it is taken."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError:
        return socket.create_server((LOOPBACK, 0))


@contextmanager
def exploring(
    satsuma: str,
    tangerine: str,
    journal: Path | None,
    listener: socket.socket | None = None,
    hosts: Collection[str] = (),
) -> Iterator[Served]:
    """Serve the explorer. `journal` is the folder of the minds' journal.

    Without a `listener` it is a run's companion: it takes a free port, and does nothing until it is visited.
    """
    eager = listener is not None

    def open_site() -> Site:
        return Site(satsuma, tangerine, (lambda: _spending(journal / FILE_NAME)) if journal else None)

    with listener or listen_near(0) as bound, closing(Explorer(open_site, hosts, eager)) as explorer:
        if eager:
            explorer.warm_up(_WARM_UP_S)
        with explorer.serving(bound):
            address, port = bound.getsockname()[:2]
            host = {"0.0.0.0": LOOPBACK, "::": "[::1]"}.get(
                address, f"[{address}]" if ":" in address else address
            )
            yield Served(explorer, f"http://{host}:{port}")


def _spending(journal: Path) -> list[Spending]:
    """The agents make the journal, and may not have started yet."""
    return Journal(journal, read_only=True).spending() if journal.exists() else []
