"""What the Products and Issues pallets keep."""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.governance.authority import Name
from satsuma_pallets.governance.claims import MAX_CONTRACTS, Names
from satsuma_pallets.governance.formulas import Formula
from satsuma_pallets.governance.views import Site
from satsuma_pallets.primitives.types import H160, H256, U8, U32, U64, U128, Choice, MaxLen, Record

MAX_INVARIANTS = 8

ContractNames = Annotated[list[Name], MaxLen(MAX_CONTRACTS)]


class FixPath(IntEnum):
    """How a contract can be replaced."""

    Redeploy = 0
    Upgrade = 1
    Migrate = 2


class Invariant(Record):
    """It is breached when its formula gives 0."""

    name: Name
    formula: Formula


class Declared(Record):
    contract: Name
    paths: Annotated[list[FixPath], MaxLen(len(FixPath))]


class Adoption(Record):
    """The parts of a manifest that the chain enforces, and the document that has the rest."""

    document: H256
    invariants: Annotated[list[Invariant], MaxLen(MAX_INVARIANTS)]
    paths: Annotated[list[Declared], MaxLen(MAX_CONTRACTS)]


class Health(IntEnum):
    Holding = 0
    Breached = 1
    Unreadable = 2


class Checkup(Record):
    """How an invariant stands, and since when."""

    invariant: Name
    health: Health
    since_s: U64


class HaltCause(Choice):
    pass


class ByIssue(HaltCause):
    issue: U32


class ByGuardian(HaltCause):
    """`block` is when the guardian halted it."""

    block: U32


class Relocation(Record):
    """Where a contract was, before a fix moved it."""

    contract: Name
    site: Site
    address: H160


class ProductState(IntEnum):
    Operating = 0
    Halted = 1
    Sunset = 2


class ProductRecord(Record):
    """`build` is the deployed one. It is `unwatched` once an invariant has long been unreadable."""

    state: ProductState
    claims: Names
    build: U32
    causes: list[HaltCause]
    former: list[Relocation]
    manifest: H256 | None = None
    unwatched: bool = False
    halted_at: U32 | None = None


class Severity(IntEnum):
    """S1 is theft or permanent loss, S2 a temporary freeze, S3 denial of service, and S4 harmless."""

    S1 = 0
    S2 = 1
    S3 = 2
    S4 = 3


class IssueKind(IntEnum):
    """A defect that somebody found, a breached invariant, or a binding to a contract that has moved."""

    Finding = 0
    Breach = 1
    Stale = 2


class IssueState(IntEnum):
    Open = 0
    Landing = 1
    Resolved = 2
    Dismissed = 3


class Issue(Record):
    """`impact` is what it would do if real, and `confidence` a percentage. `build`, `path` and `replaces`
    are those of its latest fix, and `spent` is what its fixes have cost.
    """

    product: Name
    kind: IssueKind
    key: H256
    impact: Severity
    confidence: U8
    severity: Severity
    state: IssueState
    document: H256 | None
    replaces: ContractNames
    build: U32 | None = None
    path: FixPath | None = None
    spent: U128 = 0
