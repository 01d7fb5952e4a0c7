"""What Satsuma has deployed, it owns: each product is watched, and nothing acts through an unsound one.

    Operating <-> Halted
        `-> Sunset <-'

Hazards: a halt stops Satsuma's own operations, and nobody else's use of the contracts; and `on_finalize`
must run after that of Kpi, or a breach at home would halt a block late.
"""

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, DefaultMap, Hasher, Map, Value
from satsuma_pallets.governance.authority import Name, ProposalObserver, ensure_voted, without_delay
from satsuma_pallets.governance.claims import Build, BuildObserver, Contract
from satsuma_pallets.governance.formulas import pinned, work_out
from satsuma_pallets.governance.operation import ActionGuard, Terms
from satsuma_pallets.governance.orders import ExpectEmpty
from satsuma_pallets.governance.ownership import (
    Adoption,
    ByGuardian,
    Checkup,
    HaltCause,
    Health,
    Invariant,
    ProductRecord,
    ProductState,
    Relocation,
)
from satsuma_pallets.governance.paths import impossible
from satsuma_pallets.governance.views import Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.kpi import MAX_INVARIANT_KPIS, Kpi
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.operations import Operations
from satsuma_pallets.primitives.types import H256, U32, U128
from satsuma_pallets.registry import Registry
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.treasury import ForProduct, Treasury

INVARIANTS_GAS = 2_500_000
MAX_KPI_NAME_BYTES = 64
REMEMBERED_PLACES = 16


class ProductObserver:
    """A pallet that follows products. Its hooks must not raise."""

    def on_breached(self, product: str, invariant: str) -> None:
        """Called in every block that ends with the invariant breached."""

    def on_sunset(self, product: str) -> None:
        """The product has ended, and its reserve is returned next."""


class Products(Pallet, BuildObserver, ProposalObserver, ActionGuard):
    """Deployed builds, each with a manifest, a reserve, and the causes for which it is halted."""

    patience_s = Constant[U32]("How long an invariant may be unreadable before nothing may act.", 300)

    names = Value[list[Name]](
        "The products that are not sunset. Each has its first claim's name.", default=[]
    )
    products = Map[Name, ProductRecord]("Every product.")
    manifests = Map[Name, Adoption]("Each product's invariants and fix paths.")
    checkups = DefaultMap[Name, list[Checkup]]("How each product's invariants stand.", default=[])
    sunsets = DefaultMap[U32, list[Name]](
        "The products that each landing proposal will end.", Hasher.TWOX_64_CONCAT, default=[]
    )

    class Moved(Event):
        """A product was opened, halted, resumed or sunset."""

        product: Name
        state: ProductState

    class Adopted(Event):
        """A vote adopted a manifest."""

        product: Name
        document: H256

    class Checked(Event):
        """An invariant's health changed."""

        product: Name
        invariant: Name
        health: Health

    class Relocated(Event):
        """A fix moved a contract. The `dependents` are claims that may still be bound to its old place."""

        product: Name
        relocation: Relocation
        dependents: list[Name]

    Unknown = Error("There is no such product, or it is sunset.")
    OtherBuild = Error("The manifest is for a build other than the deployed one.")
    BadInvariants = Error("A manifest needs invariants with short, distinct names that read a contract.")
    TooManyInvariants = Error("The chain has no room for these invariants.")
    FalsePath = Error("The manifest declares a fix path that the contract cannot take.")
    NotHolding = Error("An invariant is breached or cannot be read.")
    NotHalted = Error("The product is not halted.")
    CausesRemain = Error("A cause of the halt still stands.")
    OlderThanHalt = Error("The product has been halted since this proposal was submitted.")
    InUse = Error("An operation or another claim depends on the product.")
    Halted = Error("A product that the operation depends on is halted.")
    NoManifest = Error("A product that the operation depends on has no manifest.")
    Unwatched = Error("An invariant of a product that the operation depends on has long been unreadable.")

    @call(weight=INVARIANTS_GAS)
    def adopt(self, origin: Origin, product: Name, build: U32, manifest: Adoption) -> None:
        """Adopt or replace the manifest of a product's deployed `build`, by vote. The invariants that
        Satsuma can read itself must hold.
        """
        ensure_voted(origin, self.runtime.state)
        self.runtime[Registry].ensure_published(manifest.document)
        record, kpi = self.live(product), self.runtime[Kpi]
        if build != record.build:
            raise self.OtherBuild()
        self._ensure_true(product, manifest)
        self._unwatch(product, keep=manifest.invariants)
        known = {each.invariant: each for each in self.checkups.get(product)}
        checkups, now_s = [], self.runtime[Timestamp].now_s()
        for invariant in manifest.invariants:
            if invariant.name not in known:
                kpi.track(kpi_name(product, invariant.name), invariant.formula, locked=True)
            checkups.append(known.get(invariant.name) or Checkup(invariant.name, Health.Unreadable, now_s))
        self.checkups.put(product, checkups)
        if sum(len(self.checkups.get(each)) for each in self.names.get()) > MAX_INVARIANT_KPIS:
            raise self.TooManyInvariants()
        record.manifest = manifest.document
        self.products.put(product, record)
        self.manifests.put(product, manifest)
        self.emit(self.Adopted(product, manifest.document))

    @call()
    @without_delay
    def top_up(self, origin: Origin, product: Name, amount: U128) -> None:
        """Add compute units to a product's reserve, by vote. Only fixes spend it, until its sunset."""
        ensure_voted(origin, self.runtime.state)
        self.live(product)
        self.runtime[Treasury].escrow(ForProduct(product), amount)

    @call()
    def halt(self, origin: Origin, product: Name) -> None:
        """Halt a product at once. The guardian only."""
        self.runtime[Registry].ensure_guardian(origin)
        self._stand_down(product)
        self.add_cause(product, ByGuardian(self.runtime[System].number.get()))

    @call()
    def stand_down(self, origin: Origin, product: Name) -> None:
        """Withdraw the guardian's cause. The guardian only, and the product stays halted until a vote."""
        self.runtime[Registry].ensure_guardian(origin)
        self._stand_down(product)

    @call(weight=INVARIANTS_GAS)
    def resume(self, origin: Origin, product: Name) -> None:
        """Resume a halted product, by vote, once no cause stands and every invariant holds."""
        proposal, record = ensure_voted(origin, self.runtime.state), self.live(product)
        if record.state is not ProductState.Halted or record.halted_at is None:
            raise self.NotHalted()
        if record.causes:
            raise self.CausesRemain()
        if self.runtime[Governor].proposals[proposal].proposed_at <= record.halted_at:
            raise self.OlderThanHalt()
        manifest = self.manifests.get(product)
        for invariant in manifest.invariants if manifest else []:
            proven = self.runtime[Kpi].value(kpi_name(product, invariant.name))
            if not (work_out(self.runtime, invariant.formula) if self._at_home(invariant) else proven):
                raise self.NotHolding(invariant.name)
        self._move(product, record, ProductState.Operating)

    @call(weight=500_000)
    def sunset(self, origin: Origin, product: Name) -> None:
        """End a product that nothing depends on, by vote. Once tangerine shows that its custody holds none
        of the treasury's tokens, its claims are released and its reserve is returned.
        """
        proposal, record = ensure_voted(origin, self.runtime.state), self._unused(product)
        governor = self.runtime[Governor]
        if not governor.taking_orders():
            raise governor.OrderInFollowUp()
        for cap in self.runtime[Treasury].limits.get().caps:
            custody = self.runtime[Ledger].custody(cap.claim) if cap.claim in record.claims else None
            if custody and custody.site is Site.Tangerine:
                governor.order(ExpectEmpty(cap.token, custody.address))
        self.sunsets.put(proposal, [*self.sunsets.get(proposal), product])

    def on_finalize(self) -> None:
        for product in self.names.get():
            self._check(product)

    def on_deployed(self, build: int, record: Build, replaced: list[Contract]) -> None:
        product = record.provides[0]
        if record.issue is None:
            self.names.put([*self.names.get(), product])
            opened = ProductRecord(ProductState.Operating, record.provides, build, [], [])
            self._move(product, opened, ProductState.Operating)
            return
        ledger, owned = self.runtime[Ledger], self.live(product)
        for old in replaced:
            if ledger.find(old.claim, old.name) != old.place:
                relocation = Relocation(old.name, old.site, old.place.address)
                owned.former = [*owned.former, relocation][-REMEMBERED_PLACES:]
                self.emit(self.Relocated(product, relocation, ledger.dependents(record.provides)))
        owned.build = build
        self.products.put(product, owned)

    def on_landing(self, proposal: int) -> None:
        for product in self.sunsets.get(proposal):
            record = self._unused(product)
            for observer in self.runtime.implementing(ProductObserver):
                observer.on_sunset(product)
            self._unwatch(product, keep=[])
            self.manifests.remove(product)
            self.names.put([each for each in self.names.get() if each != product])
            self.runtime[Ledger].withdraw(record.claims)
            self.runtime[Treasury].release(ForProduct(product))
            record.causes = []
            self._move(product, record, ProductState.Sunset)

    def on_closed(self, proposal: int) -> None:
        self.sunsets.remove(proposal)

    def ensure_may_act(self, terms: Terms) -> None:
        needed = self.runtime[Ledger].needed_by(terms.uses)
        for product in self.names.get():
            record = self.products[product]
            if needed.isdisjoint(record.claims):
                continue
            if record.state is ProductState.Halted:
                raise self.Halted(product)
            if record.manifest is None:
                raise self.NoManifest(product)
            if record.unwatched:
                raise self.Unwatched(product)

    def live(self, product: str) -> ProductRecord:
        record = self.products.get(product)
        if record is None or record.state is ProductState.Sunset:
            raise self.Unknown(product)
        return record

    def contracts(self, product: str) -> dict[str, Contract]:
        claims = self.runtime[Ledger].claims
        return {each.name: each for claim in self.live(product).claims for each in claims[claim].contracts}

    def add_cause(self, product: str, cause: HaltCause) -> None:
        record = self.live(product)
        record.causes.append(cause)
        record.halted_at = self.runtime[System].number.get()
        self.products.put(product, record)
        if record.state is ProductState.Operating:
            self._move(product, record, ProductState.Halted)

    def remove_cause(self, product: str, cause: HaltCause) -> None:
        record = self.live(product)
        record.causes = [each for each in record.causes if each != cause]
        self.products.put(product, record)

    def _ensure_true(self, product: str, manifest: Adoption) -> None:
        names = {kpi_name(product, each.name).encode() for each in manifest.invariants}
        if not names or len(names) < len(manifest.invariants) or max(map(len, names)) > MAX_KPI_NAME_BYTES:
            raise self.BadInvariants()
        for invariant in manifest.invariants:
            if pinned(self.runtime, invariant.formula) is None:
                raise self.BadInvariants(invariant.name)
            if self._at_home(invariant) and not work_out(self.runtime, invariant.formula):
                raise self.NotHolding(invariant.name)
        contracts = self.contracts(product)
        for declared in manifest.paths:
            if declared.contract not in contracts:
                raise self.FalsePath(f"{product} has no contract {declared.contract}")
            for path in declared.paths:
                if reason := impossible(path, contracts[declared.contract]):
                    raise self.FalsePath(reason)

    def _at_home(self, invariant: Invariant) -> bool:
        found = pinned(self.runtime, invariant.formula)
        return found is not None and found[0] is Site.Satsuma

    def _check(self, product: str) -> None:
        kpi, checkups, now_s = self.runtime[Kpi], self.checkups.get(product), self.runtime[Timestamp].now_s()
        for checkup in checkups:
            value = kpi.value(kpi_name(product, checkup.invariant))
            health = Health.Unreadable if value is None else Health.Holding if value else Health.Breached
            if health is not checkup.health:
                checkup.health, checkup.since_s = health, now_s
                self.checkups.put(product, checkups)
                self.emit(self.Checked(product, checkup.invariant, health))
            if health is Health.Breached:
                for observer in self.runtime.implementing(ProductObserver):
                    observer.on_breached(product, checkup.invariant)
        overdue_s = now_s - self.patience_s.value
        unwatched = any(each.health is Health.Unreadable and each.since_s <= overdue_s for each in checkups)
        record = self.products[product]
        if unwatched != record.unwatched:
            record.unwatched = unwatched
            self.products.put(product, record)

    def _unwatch(self, product: str, keep: list[Invariant]) -> None:
        manifest = self.manifests.get(product)
        dropped = [each.name for each in manifest.invariants if each not in keep] if manifest else []
        for name in dropped:
            self.runtime[Kpi].forget(kpi_name(product, name))
        self.checkups.put(product, [c for c in self.checkups.get(product) if c.invariant not in dropped])

    def _unused(self, product: str) -> ProductRecord:
        record, operations = self.live(product), self.runtime[Operations]
        if dependents := self.runtime[Ledger].dependents(record.claims):
            raise self.InUse(f"{dependents[0]} requires it")
        for index in operations.live.get():
            if set(operations.operations[index].terms.uses) & set(record.claims):
                raise self.InUse(f"operation {index} uses it")
        return record

    def _stand_down(self, product: str) -> None:
        for cause in self.live(product).causes:
            if isinstance(cause, ByGuardian):
                self.remove_cause(product, cause)

    def _move(self, product: str, record: ProductRecord, state: ProductState) -> None:
        record.state = state
        self.products.put(product, record)
        self.emit(self.Moved(product, state))


def kpi_name(product: str, invariant: str) -> str:
    """A claim's name has no slash, so no two invariants share a KPI."""
    return f"{product}/{invariant}"
