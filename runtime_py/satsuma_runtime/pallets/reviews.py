"""The Reviews pallet: the verdict on each period of each operation, and what the council made of it."""

from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Hash
from satsuma_runtime.pallets.facade import Facade, R
from satsuma_runtime.pallets.operations import Target
from satsuma_runtime.values import Call, Head


class Verdict(StrEnum):
    MET = "Met"
    MISSED = "Missed"
    TOO_LITTLE_EVIDENCE = "TooLittleEvidence"


class ReviewOutcome(StrEnum):
    CONTINUE = "Continue"
    AMEND = "Amend"
    PAUSE = "Pause"
    RETIRE = "Retire"
    SUPERSEDED = "Superseded"


@dataclass(frozen=True)
class Checkpoint:
    """Where one period ends and the next begins. `decisions` is the operation's count of them."""

    block: int
    time_s: int
    decisions: int


@dataclass(frozen=True)
class Finding:
    """`verdict` is None for a target that only the close will decide."""

    target: Target
    value: int | None
    verdict: Verdict | None


@dataclass(frozen=True)
class Review:
    """It is `final` if the operator had closed. `need` and `reasoning` are documents."""

    operation: int
    policy_version: int
    start: Checkpoint
    end: Checkpoint
    final: bool
    need: Hash | None
    findings: tuple[Finding, ...]
    verdict: Verdict
    outcome: ReviewOutcome | None
    reasoning: Hash | None


@dataclass(frozen=True)
class Period:
    """`earlier`, `undecided` and `amending` are reviews: the latest to have ended, the one that awaits a
    vote, and the one that asked for the present policy to be amended. `pauses` counts those since a
    period was last met, and `interrupted` says that this one held a pause.
    """

    start: Checkpoint
    earlier: tuple[int, ...]
    undecided: int | None
    amending: int | None
    excuses: int
    pauses: int
    interrupted: bool


class Reviews(Facade):
    def review(self, review: int, at: Head | None = None) -> Review:
        return _found(self._optional(Review, "Reviews", review, at=at), f"review {review}")

    def reviews(self, at: Head | None = None) -> dict[int, Review]:
        return self._numbered(Review, "Reviews", "ReviewCount", at)

    def period(self, operation: int, at: Head | None = None) -> Period:
        """The operation's running period."""
        return _found(self._optional(Period, "Periods", operation, at=at), f"operation {operation}")

    def grace_s(self, at: Head | None = None) -> int:
        return self._constant("GraceS", at)

    def max_excuses(self, at: Head | None = None) -> int:
        return self._constant("MaxExcuses", at)

    @classmethod
    def open(cls, operation: int) -> Call:
        """By anyone, once it is due. While a review has paused the operation, by the proposer."""
        return cls._call("open", operation=operation)

    @classmethod
    def conclude(cls, review: int, outcome: ReviewOutcome, reasoning: Hash) -> Call:
        """By vote. `reasoning` must be published."""
        return cls._call("conclude", review=review, outcome=outcome, reasoning=reasoning)


def _found(record: R | None, what: str) -> R:
    if record is None:
        raise LookupError(f"there is no {what}")
    return record
