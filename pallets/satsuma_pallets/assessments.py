"""What the assessor has been asked to look at, and what it made of what it saw.

Hazard: a code review costs money off chain, so a stranger can ask for only one of each deployed build.
"""

from enum import IntEnum

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import DefaultMap
from satsuma_pallets.governance.authority import Name
from satsuma_pallets.primitives.types import H256, U32, Record
from satsuma_pallets.products import Products
from satsuma_pallets.registry import Registry


class Audit(Record):
    """A product's code reviews: whether one is wanted, how many are done, and the latest."""

    wanted: bool = False
    done: U32 = 0
    build: U32 | None = None
    report: H256 | None = None


class Cause(IntEnum):
    """What lies behind a product's signals."""

    Defect = 0
    Exploit = 1
    Market = 2
    Nothing = 3


class Assessments(Pallet):
    """Code reviews of products, which are kept until done, and the record of their signals' triage."""

    audits = DefaultMap[Name, Audit]("Each product's code reviews.", default=Audit())

    class ReviewRequested(Event):
        """A product's code is to be reviewed."""

        product: Name

    class Reviewed(Event):
        """A code review is done."""

        product: Name
        report: H256

    class Triaged(Event):
        """The assessor sorted a product's signals. By itself, this halts nothing."""

        product: Name
        cause: Cause
        report: H256

    AlreadyReviewed = Error("This build has been reviewed, and only a key with a role may ask again.")
    NotRequested = Error("No review of this build is wanted.")

    @call()
    def request_review(self, origin: Origin, product: Name) -> None:
        """Ask for a review of a product's code. Anyone may, until its deployed build has had one."""
        roles, audit = self.runtime[Registry].named_roles(), self.audits.get(product)
        entitled = origin.ensure_signed() in (*roles.seats, roles.proposer, roles.operator, roles.guardian)
        if audit.build == self.runtime[Products].live(product).build and not entitled:
            raise self.AlreadyReviewed()
        audit.wanted = True
        self.audits.put(product, audit)
        self.emit(self.ReviewRequested(product))

    @call()
    def record_review(self, origin: Origin, product: Name, build: U32, report: H256) -> None:
        """Meet the request for a review of the deployed build, with a report. The proposer only."""
        self._ensure_reported(origin, report)
        audit = self.audits.get(product)
        if not audit.wanted or build != self.runtime[Products].live(product).build:
            raise self.NotRequested()
        self.audits.put(product, Audit(False, audit.done + 1, build, report))
        self.emit(self.Reviewed(product, report))

    @call()
    def record_triage(self, origin: Origin, product: Name, cause: Cause, report: H256) -> None:
        """Say what lies behind a product's signals, with a report. The proposer only."""
        self._ensure_reported(origin, report)
        self.runtime[Products].live(product)
        self.emit(self.Triaged(product, cause, report))

    def _ensure_reported(self, origin: Origin, report: bytes) -> None:
        self.runtime[Registry].ensure_proposer(origin)
        self.runtime[Registry].ensure_published(report)
