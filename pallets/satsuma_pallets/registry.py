"""Who Satsuma is, what it is for, and what it may never exceed.

Everything here but documents and the loop's report belongs to root. No vote reaches it.
"""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Hasher, Map, OptionalValue, Value
from satsuma_pallets.governance.authority import Name, Text
from satsuma_pallets.governance.formulas import Formula
from satsuma_pallets.governance.views import VIEW_GAS, AtClaim, Bounds, Directory, View, evaluate
from satsuma_pallets.kpi import Kpi
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.types import H256, U32, AccountId, MaxLen, Record
from satsuma_pallets.system import System

SEATS = 3
MAX_MEASURES = 16
CEILINGS_GAS = MAX_MEASURES * VIEW_GAS
MAX_DOCUMENT_BYTES = 1 << 20

Document = Annotated[bytes, MaxLen(MAX_DOCUMENT_BYTES)]


class Measure(Record):
    """A key result or a ceiling: a view call, and the range that its value should be in."""

    name: Name
    description: Text
    view: View
    bounds: Bounds


Measures = Annotated[list[Measure], MaxLen(MAX_MEASURES)]


class Roles(Record):
    """The keys that act for Satsuma. The seats are governance, skeptical and optimistic, in that order."""

    seats: Annotated[list[AccountId], MaxLen(SEATS)]
    proposer: AccountId
    operator: AccountId
    guardian: AccountId


class Publication(Record):
    block: U32
    size: U32


class Standing(IntEnum):
    """What the loop says that it is doing."""

    Working = 0
    Idle = 1
    Blocked = 2


class LoopReport(Record):
    standing: Standing
    document: H256
    block: U32


class Registry(Pallet):
    """Satsuma's identity, objective, key results, ceilings and keys, and the hashes of its documents."""

    class Genesis(Record):
        identity: Name = "Satsuma"
        objective: Text = ""
        charter: Document | None = None
        key_results: Measures | None = None
        ceilings: Measures | None = None
        roles: Roles | None = None

    identity = Value[Name]("This agent's name.", default="")
    objective = Value[Text]("What Satsuma is for.", default="")
    charter = OptionalValue[H256]("The document that holds the brief, the world and the required claims.")
    key_results = Value[Measures]("What success means. Each is read as the KPI of its name.", default=[])
    ceilings = Value[Measures]("Limits that no proposal or operation may exceed.", default=[])
    roles = OptionalValue[Roles]("The keys that act for Satsuma.")
    roles_since = Value[U32]("The block in which root last named those keys.", default=0)
    documents = Map[H256, Publication]("Published documents, by their BLAKE2-256 hash.", Hasher.IDENTITY)
    loop_report = OptionalValue[LoopReport]("What the loop last said that it was doing, and why.")

    class ObjectiveSet(Event):
        """Root set the objective and its key results."""

    class CeilingsSet(Event):
        """Root set the ceilings."""

    class CharterSet(Event):
        """Root set the charter."""

        document: H256

    class RolesSet(Event):
        """Root set the keys that act for Satsuma."""

    class Published(Event):
        """A document was published."""

        hash: H256
        size: U32

    class Reported(Event):
        """The loop said what it is doing."""

        standing: Standing
        document: H256

    RepeatedName = Error("Two key results, or two ceilings, have the same name.")
    BadRoles = Error("There must be three seats, and no key may hold two roles.")
    NoRoles = Error("Root has not named the keys that act for Satsuma.")
    UnknownDocument = Error("No document with this hash has been published.")
    CeilingExceeded = Error("A ceiling is exceeded, or cannot be read.")

    @call(weight=500_000)
    def set_objective(self, origin: Origin, objective: Text, key_results: Measures) -> None:
        """Replace the objective and its key results. Root only."""
        origin.ensure_root()
        self._set_objective(objective, key_results)

    @call()
    def set_ceilings(self, origin: Origin, ceilings: Measures) -> None:
        """Replace the ceilings. Root only."""
        origin.ensure_root()
        self._set_ceilings(ceilings)

    @call()
    def set_charter(self, origin: Origin, document: H256) -> None:
        """Replace the charter with a published document. Root only."""
        origin.ensure_root()
        self.ensure_published(document)
        self.charter.put(document)
        self.emit(self.CharterSet(document))

    @call()
    def set_roles(self, origin: Origin, roles: Roles) -> None:
        """Name or rotate the keys that act for Satsuma. Root only."""
        origin.ensure_root()
        self._set_roles(roles)

    @call(weight=lambda content: 20_000 + 4 * len(content))
    def publish(self, origin: Origin, content: Document) -> None:
        """Record a document's hash. Nodes keep the content, and serve it by that hash."""
        origin.ensure_signed()
        self._publish(content)

    @call()
    def report(self, origin: Origin, standing: Standing, document: H256) -> None:
        """Say what the loop is doing, with the reason in a published document. The proposer only."""
        self.ensure_proposer(origin)
        self.ensure_published(document)
        self.loop_report.put(LoopReport(standing, document, self.runtime[System].number.get()))
        self.emit(self.Reported(standing, document))

    def on_genesis(self, genesis: Genesis) -> None:
        self.identity.put(genesis.identity)
        self._set_objective(genesis.objective, genesis.key_results or [])
        self._set_ceilings(genesis.ceilings or [])
        if genesis.charter is not None:
            self.charter.put(self._publish(genesis.charter))
        if genesis.roles:
            self._set_roles(genesis.roles)

    def named_roles(self) -> Roles:
        roles = self.roles.get()
        if roles is None:
            raise self.NoRoles()
        return roles

    def ensure_proposer(self, origin: Origin) -> None:
        origin.ensure_account(self.named_roles().proposer, "proposer")

    def ensure_guardian(self, origin: Origin) -> None:
        origin.ensure_account(self.named_roles().guardian, "guardian")

    def ensure_published(self, document: bytes) -> None:
        if document not in self.documents:
            raise self.UnknownDocument(f"0x{document.hex()}")

    def ensure_within_ceilings(self) -> None:
        """A ceiling on a claim binds from the moment that the claim is deployed."""
        (directory,) = self.runtime.implementing(Directory)
        for ceiling in self.ceilings.get():
            target = ceiling.view.target
            if isinstance(target, AtClaim) and not directory.is_deployed(target.claim):
                continue
            value = evaluate(self.runtime, ceiling.view)
            if not ceiling.bounds.hold(value):
                reads = "cannot be read" if value is None else f"reads {value}"
                raise self.CeilingExceeded(f"{ceiling.name} {reads}, and must be {ceiling.bounds}")

    def _set_objective(self, objective: str, key_results: list[Measure]) -> None:
        self._ensure_distinct(key_results)
        kpi = self.runtime[Kpi]
        for old in self.key_results.get():
            kpi.forget(old.name)
        for new in key_results:
            kpi.track(new.name, Formula.of(new.view), locked=True)
        self.objective.put(objective)
        self.key_results.put(key_results)
        self.emit(self.ObjectiveSet())

    def _set_ceilings(self, ceilings: list[Measure]) -> None:
        self._ensure_distinct(ceilings)
        self.ceilings.put(ceilings)
        self.emit(self.CeilingsSet())

    def _set_roles(self, roles: Roles) -> None:
        if len({*roles.seats, roles.proposer, roles.operator, roles.guardian}) != SEATS + 3:
            raise self.BadRoles()
        self.roles.put(roles)
        self.roles_since.put(self.runtime[System].number.get())
        self.emit(self.RolesSet())

    def _publish(self, content: bytes) -> bytes:
        digest = blake2_256(content)
        if digest not in self.documents:
            self.documents.put(digest, Publication(self.runtime[System].number.get(), len(content)))
            self.runtime.state.index(b"document:" + digest, content)
            self.emit(self.Published(digest, len(content)))
        return digest

    def _ensure_distinct(self, measures: list[Measure]) -> None:
        if len({measure.name for measure in measures}) != len(measures):
            raise self.RepeatedName()
