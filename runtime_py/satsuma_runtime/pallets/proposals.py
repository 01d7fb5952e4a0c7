"""What the Governor keeps about a proposal, and what a preview says of one."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Hash
from satsuma_runtime.pallets.views import Condition
from satsuma_runtime.rehearsal import Outcome, explain_failure
from satsuma_runtime.values import Call, Event


class Stage(StrEnum):
    """The first three are open, and the rest are final."""

    VOTING = "Voting"
    PASSED = "Passed"
    LANDING = "Landing"
    EXECUTED = "Executed"
    REJECTED = "Rejected"
    EXPIRED = "Expired"
    CANCELLED = "Cancelled"
    FAILED = "Failed"

    @property
    def open(self) -> bool:
        return self in (Stage.VOTING, Stage.PASSED, Stage.LANDING)


@dataclass(frozen=True)
class Payload:
    """`calls` run first. `follow_up` runs once their effects are proven and `completion` holds."""

    calls: tuple[Call, ...]
    follow_up: tuple[Call, ...] = ()
    completion: Condition | None = None


@dataclass(frozen=True)
class Vote:
    """`seat` is an index in `Roles.seats`, `confidence` a percentage and `reasoning` a document."""

    seat: int
    aye: bool
    confidence: int
    reasoning: Hash


@dataclass(frozen=True)
class Setback:
    """Why something failed: an error's name, and revert data or a sentence."""

    error: str
    detail: bytes

    def explain(self, errors: Iterable[str] = ()) -> str:
        """In words, which a contract may have chosen. `errors` are signatures of custom errors."""
        return explain_failure(self.error, self.detail, errors)


@dataclass(frozen=True)
class Proposal:
    """It may be executed or finalised from `due_s`. `ordered` is true while tangerine's answer is awaited."""

    subject: str
    document: Hash
    payload_hash: Hash
    stage: Stage
    proposed_at: int
    voting_ends_at: int
    votes: tuple[Vote, ...]
    due_s: int
    deadline_s: int
    ordered: bool
    failures: int
    setback: Setback | None


@dataclass(frozen=True)
class Procedure:
    voting_blocks: int
    delay_s: int
    order_timeout_s: int


@dataclass(frozen=True)
class Preview:
    """What a proposal would do if it passed now.

    The events run from its execution to its end. `afterwards` has the outcomes of any steps run after that.
    """

    setback: Setback | None
    events: tuple[Event, ...] = ()
    remote_events: tuple[Event, ...] = ()
    afterwards: tuple[Outcome, ...] = ()

    @property
    def lands(self) -> bool:
        return self.setback is None

    @property
    def reason(self) -> str:
        """Why it would not land, or nothing if it would."""
        return self.setback.explain() if self.setback else ""
