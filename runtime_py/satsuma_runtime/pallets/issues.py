"""The Issues pallet: what is wrong with the products, and their fixes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Hash, blake2_256
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.pallets.products import FixPath
from satsuma_runtime.values import Call, Head


class Severity(StrEnum):
    """S1 is theft or permanent loss, S2 a temporary freeze, S3 denial of service, and S4 harmless."""

    S1 = "S1"
    S2 = "S2"
    S3 = "S3"
    S4 = "S4"


class IssueKind(StrEnum):
    """A defect that somebody found, a breached invariant, or a binding to a contract that has moved."""

    FINDING = "Finding"
    BREACH = "Breach"
    STALE = "Stale"


class IssueState(StrEnum):
    OPEN = "Open"
    LANDING = "Landing"
    RESOLVED = "Resolved"
    DISMISSED = "Dismissed"


@dataclass(frozen=True)
class Issue:
    """`impact` is what it would do if real, and `confidence` a percentage. `build`, `path` and `replaces`
    are those of its latest fix, and `spent` is what its fixes have cost or hold.
    """

    product: str
    kind: IssueKind
    key: Hash
    impact: Severity
    confidence: int
    severity: Severity
    state: IssueState
    document: Hash | None
    replaces: tuple[str, ...]
    build: int | None
    path: FixPath | None
    spent: int

    def is_breach_of(self, invariant: str) -> bool:
        return self.kind is IssueKind.BREACH and self.key == blake2_256(f"breach/{invariant}".encode())


class Issues(Facade):
    def issue(self, issue: int, at: Head | None = None) -> Issue | None:
        return self._optional(Issue, "Issues", issue, at=at)

    def issues(self, at: Head | None = None) -> dict[int, Issue]:
        return self._numbered(Issue, "Issues", "IssueCount", at)

    def open(self, at: Head | None = None) -> dict[int, Issue]:
        """Those that are Open or Landing, oldest first."""
        return self._listed(Issue, "Issues", "Open", at)

    def latest(self, product: str, key: Hash, at: Head | None = None) -> int | None:
        """The product's latest issue with this key."""
        return self._optional(int, "Latest", (product, key), at=at)

    def allowance(self, at: Head | None = None) -> int:
        """The most that the fixes of one issue may cost."""
        return self._constant("Allowance", at)

    def confidence_floor(self, at: Head | None = None) -> int:
        return self._constant("ConfidenceFloor", at)

    @classmethod
    def file(
        cls, product: str, kind: IssueKind, key: Hash, impact: Severity, confidence: int, document: Hash
    ) -> Call:
        """By the proposer. `key` names the defect, so that it is filed once."""
        return cls._call(
            "file",
            product=product,
            kind=kind,
            key=key,
            impact=impact,
            confidence=confidence,
            document=document,
        )

    @classmethod
    def describe(cls, issue: int, document: Hash) -> Call:
        """By the proposer: give a breach its document."""
        return cls._call("describe", issue=issue, document=document)

    @classmethod
    def dismiss(cls, issue: int) -> Call:
        """By vote."""
        return cls._call("dismiss", issue=issue)

    @classmethod
    def rebound(cls, issue: int) -> Call:
        """By the vote that rebinds it: resolve a stale binding."""
        return cls._call("rebound", issue=issue)

    @classmethod
    def fix(cls, issue: int, path: FixPath, replaces: Sequence[str], budget: int) -> Call:
        """By vote: start a build, paid from the reserve, that replaces these contracts."""
        return cls._call("fix", issue=issue, path=path, replaces=replaces, budget=budget)
