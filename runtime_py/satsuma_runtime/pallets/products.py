"""The Products pallet: what is deployed, its manifest and reserve, and why it is halted."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Address, Hash
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.pallets.formulas import Formula
from satsuma_runtime.pallets.ledger import Ledger
from satsuma_runtime.pallets.views import Site
from satsuma_runtime.values import Call, Case, Head, Variant


class FixPath(StrEnum):
    REDEPLOY = "Redeploy"
    UPGRADE = "Upgrade"
    MIGRATE = "Migrate"


@dataclass(frozen=True)
class Invariant:
    """It is breached when its formula gives 0."""

    name: str
    formula: Formula


@dataclass(frozen=True)
class Declared:
    contract: str
    paths: tuple[FixPath, ...]


@dataclass(frozen=True)
class Adoption:
    """The parts of a manifest that the chain enforces, and the document that has the rest."""

    document: Hash
    invariants: tuple[Invariant, ...]
    paths: tuple[Declared, ...]


class Health(StrEnum):
    HOLDING = "Holding"
    BREACHED = "Breached"
    UNREADABLE = "Unreadable"


@dataclass(frozen=True)
class Checkup:
    invariant: str
    health: Health
    since_s: int


@dataclass(frozen=True)
class ByIssue(Case):
    issue: int


@dataclass(frozen=True)
class ByGuardian(Case):
    block: int


@dataclass(frozen=True)
class Relocation:
    """Where a contract was, before a fix moved it."""

    contract: str
    site: Site
    address: Address


class ProductState(StrEnum):
    OPERATING = "Operating"
    HALTED = "Halted"
    SUNSET = "Sunset"


@dataclass(frozen=True)
class ProductRecord:
    """`build` is the deployed one. It is `unwatched` once an invariant has long been unreadable."""

    state: ProductState
    claims: tuple[str, ...]
    build: int
    causes: tuple[ByIssue | ByGuardian, ...]
    former: tuple[Relocation, ...]
    manifest: Hash | None
    unwatched: bool
    halted_at: int | None


class Products(Facade):
    def product(self, name: str, at: Head | None = None) -> ProductRecord | None:
        return self._optional(ProductRecord, "Products", name, at=at)

    def products(self, at: Head | None = None) -> dict[str, ProductRecord]:
        """Those that are not sunset, oldest first. Each has the name of its first claim."""
        return self._listed(ProductRecord, "Products", "Names", at)

    def adoption(self, name: str, at: Head | None = None) -> Adoption | None:
        return self._optional(Adoption, "Manifests", name, at=at)

    def checkups(self, name: str, at: Head | None = None) -> tuple[Checkup, ...]:
        """How each of the product's invariants stands."""
        return self._value(tuple[Checkup, ...], "Checkups", name, at=at)

    def reserve(self, name: str, at: Head | None = None) -> int:
        return int(self._chain.query("Treasury", "Budgets", Variant("Product", name), at=at))

    def obstacle(self, uses: Iterable[str], at: Head | None = None) -> str | None:
        """Why the chain would refuse to open or act on an operation that uses these claims, if it would."""
        at = at or self._chain.head()
        claims, needed = Ledger(self._chain).claims(at), set(uses)
        while more := {r for name in needed & claims.keys() for r in claims[name].requires} - needed:
            needed |= more
        for name, product in self.products(at).items():
            if needed.isdisjoint(product.claims):
                continue
            if product.state is ProductState.HALTED:
                return f"{name} is halted"
            if product.manifest is None:
                return f"{name} has no manifest"
            if product.unwatched:
                return f"an invariant of {name} has long been unreadable"
        return None

    @classmethod
    def adopt(cls, product: str, build: int, manifest: Adoption) -> Call:
        """By vote: adopt or replace the manifest of the deployed `build`."""
        return cls._call("adopt", product=product, build=build, manifest=manifest)

    @classmethod
    def top_up(cls, product: str, amount: int) -> Call:
        """By vote: add compute units to the reserve."""
        return cls._call("top_up", product=product, amount=amount)

    @classmethod
    def halt(cls, product: str) -> Call:
        """By the guardian."""
        return cls._call("halt", product=product)

    @classmethod
    def stand_down(cls, product: str) -> Call:
        """By the guardian: withdraw its cause. Resuming still takes a vote."""
        return cls._call("stand_down", product=product)

    @classmethod
    def resume(cls, product: str) -> Call:
        """By vote, once no cause stands and every invariant holds."""
        return cls._call("resume", product=product)

    @classmethod
    def sunset(cls, product: str) -> Call:
        """By vote: end a product that nothing depends on and whose custody is empty."""
        return cls._call("sunset", product=product)
