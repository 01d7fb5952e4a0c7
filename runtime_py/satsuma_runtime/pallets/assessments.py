"""The Assessments pallet: code reviews of products, and the triage of their signals."""

from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Hash
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.values import Call, Head


@dataclass(frozen=True)
class Audit:
    """A product's code reviews: whether one is wanted, how many are done, and the latest."""

    wanted: bool
    done: int
    build: int | None
    report: Hash | None


class Cause(StrEnum):
    """What lies behind a product's signals."""

    DEFECT = "Defect"
    EXPLOIT = "Exploit"
    MARKET = "Market"
    NOTHING = "Nothing"


class Assessments(Facade):
    def audit(self, product: str, at: Head | None = None) -> Audit:
        return self._value(Audit, "Audits", product, at=at)

    @classmethod
    def request_review(cls, product: str) -> Call:
        """By anyone until the deployed build has been reviewed, and then by a key with a role."""
        return cls._call("request_review", product=product)

    @classmethod
    def record_review(cls, product: str, build: int, report: Hash) -> Call:
        """By the proposer."""
        return cls._call("record_review", product=product, build=build, report=report)

    @classmethod
    def record_triage(cls, product: str, cause: Cause, report: Hash) -> Call:
        """By the proposer."""
        return cls._call("record_triage", product=product, cause=cause, report=report)
