"""Both chains as the pages see them."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Protocol

from satsuma_explorer.contracts import Directory
from satsuma_explorer.documents import Document, fetch_document
from satsuma_explorer.follower import Follower
from satsuma_explorer.index import Index
from satsuma_runtime import Chain, Hash, Head, Satsuma, address_of, keyless

SEATS = ("governance", "skeptical", "optimistic")

_TIMEOUT_S = 20
_DOCUMENTS_KEPT = 256


class Spending(Protocol):
    """What one mind has cost in one role. The chains do not know it, so whoever runs the minds must say."""

    @property
    def role(self) -> str: ...
    @property
    def mind(self) -> str: ...
    @property
    def calls(self) -> int: ...
    @property
    def cost_usd(self) -> Decimal: ...


Accounts = Callable[[], Sequence[Spending]]


class Site:
    """It belongs to one thread. A page reads each chain at `heads`, which only `refresh` moves."""

    def __init__(self, satsuma_url: str, tangerine_url: str, spending: Accounts | None = None) -> None:
        self.home, self.remote = Satsuma(satsuma_url, _TIMEOUT_S), Chain(tangerine_url, _TIMEOUT_S)
        self.chains = {"satsuma": self.home, "tangerine": self.remote}
        self.spending = spending
        self.index, self.directory = Index(), Directory()
        self.heads: dict[str, Head] = {}
        self.names: dict[bytes, str] = {}
        """Who holds each account and address that has a part to play."""
        self._follower = Follower(self.home, self.remote, self.index, self.directory)
        self._published = lru_cache(_DOCUMENTS_KEPT)(self._fetch)

    def close(self) -> None:
        for each in (self.home, self.remote, self.index):
            each.close()

    @property
    def at(self) -> Head:
        return self.heads["satsuma"]

    @property
    def unread(self) -> int:
        """How many blocks the index lacks."""
        return sum(max(head.number - self._follower.reached[name], 0) for name, head in self.heads.items())

    @property
    def start_ms(self) -> int:
        """Chain time is shown from here."""
        return self.at.time_ms if self._follower.start_ms is None else self._follower.start_ms

    @property
    def missed(self) -> dict[str, int]:
        return self._follower.missed

    def refresh(self, budget_s: float) -> bool:
        """Move to the finalised heads, index for about this long, and say whether that was enough."""
        self.heads = {name: chain.head() for name, chain in self.chains.items()}
        holders = {keyless(name): name for name in ("timelock", "executor", "treasury")}
        if roles := self.home.registry.roles(self.at):
            holders |= {key: f"{seat} seat" for key, seat in zip(roles.seats, SEATS, strict=False)}
            holders |= {roles.proposer: "proposer", roles.operator: "operator", roles.guardian: "guardian"}
        self.names = holders | {address_of(account): name for account, name in holders.items()}
        return self._follower.advance(self.heads, budget_s)

    def document(self, digest: Hash) -> Document:
        try:
            return self._published(digest)
        except KeyError:
            return Document(digest, None)

    def _fetch(self, digest: Hash) -> Document:
        document = fetch_document(self.home, digest)
        if document.content is None:
            raise KeyError(digest)  # It may yet be published, so its absence is not kept.
        return document
