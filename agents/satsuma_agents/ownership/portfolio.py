"""The products as the assessor's workstreams see them."""

from collections.abc import Iterator
from dataclasses import dataclass

from satsuma_agents.building.abi import Entry
from satsuma_agents.building.records import ChainName
from satsuma_agents.building.release import Release
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Charter
from satsuma_agents.loop.history import History
from satsuma_agents.loop.situation import read_charter
from satsuma_agents.loop.work import Blocked, Work, most_pressing
from satsuma_agents.minds import Adviser
from satsuma_agents.ownership.documents import Manifest, manifest_of
from satsuma_agents.ownership.formulas import Function, Known
from satsuma_runtime import Chain, Contract, Head, Health, ProductRecord, Satsuma, Site, to_hex


@dataclass(frozen=True)
class Owned:
    name: str
    record: ProductRecord
    release: Release
    release_hash: str
    contracts: dict[str, Contract]
    """As the ledger has them, which is what counts."""
    manifest: Manifest | None

    def abi(self, contract: str) -> list[Entry]:
        return self.release.contract(contract).abi

    def specification(self, charter: Charter) -> list[Source]:
        """Root's interface file, unless the charter has dropped the component."""
        component = charter.provider(self.name)
        return [each for each in charter.library if component and each.path == component.interface_path]

    def scope(self, charter: Charter) -> list[Known]:
        """What its invariants may name. Other products are left out, since a fix may move them."""
        own = [
            Known(
                name=name,
                chain=chain_of(each),
                address=to_hex(each.address),
                claim=each.claim,
                functions=functions_of(self.abi(name)),
            )
            for name, each in self.contracts.items()
        ]
        world = [
            Known(name=w.name, chain=w.chain, address=w.address, claim=None, functions=functions_of(w.abi))
            for w in charter.world
        ]
        return own + [each for each in world if each.name not in self.contracts]


class Portfolio:
    """Reads a product's documents again only when its record has changed."""

    def __init__(self, home: Satsuma, remote: Chain, adviser: Adviser) -> None:
        self.home, self.remote, self.adviser, self.history = home, remote, adviser, History(home)
        self._read: dict[tuple[str, ProductRecord], Owned | None] = {}

    def products(self, head: Head) -> Iterator[Owned | Blocked]:
        keys = self.home.products.products(head).items()
        self._read = {key: self._read[key] if key in self._read else self._owned(*key, head) for key in keys}
        for (name, _), owned in self._read.items():
            yield owned or Blocked(f"The release that was attested for {name} cannot be read.")

    def charter(self, head: Head) -> Charter:
        return read_charter(self.home, head)

    def manifest_is_due(self, owned: Owned, head: Head) -> bool:
        """While an invariant is breached the old manifest stands, since a new one could only drop it."""
        if owned.manifest is None:
            return True
        return owned.manifest.release != owned.release_hash and all(
            each.health is not Health.BREACHED for each in self.home.products.checkups(owned.name, head)
        )

    def at(self, chain: ChainName, head: Head) -> tuple[Chain, Head]:
        return (self.home, head) if chain == "satsuma" else (self.remote, self.remote.head())

    def _owned(self, name: str, record: ProductRecord, head: Head) -> Owned | None:
        build, claims = self.home.ledger.build(record.build, head), self.home.ledger.claims(head)
        assert build is not None
        assert build.release is not None
        contracts = {each.name: each for claim in record.claims for each in claims[claim].contracts}
        try:
            release = Release.decode(self.home.documents[build.release])
        except ValueError:
            return None
        if contracts.keys() != {each.name for each in release.contracts}:
            return None
        return Owned(
            name, record, release, to_hex(build.release), contracts, manifest_of(self.home, name, head)
        )


class ProductWork:
    """A workstream that attends to each product in turn. One that is stuck holds up no other."""

    def __init__(self, portfolio: Portfolio) -> None:
        self._portfolio = portfolio
        self._home, self._adviser, self._history = portfolio.home, portfolio.adviser, portfolio.history

    def next(self, head: Head) -> Work:
        return most_pressing(
            self.attend(owned, head) if isinstance(owned, Owned) else self.unreadable(owned)
            for owned in self._portfolio.products(head)
        )

    def attend(self, owned: Owned, head: Head) -> Work:
        raise NotImplementedError

    def unreadable(self, fault: Blocked) -> Work:
        return None


def chain_of(contract: Contract) -> ChainName:
    return "satsuma" if contract.site is Site.SATSUMA else "tangerine"


def functions_of(abi: list[Entry]) -> list[Function]:
    return [
        Function(signature=each.signature, returns=each.returns, mutability=each.mutability)
        for each in abi
        if each.type == "function"
    ]
