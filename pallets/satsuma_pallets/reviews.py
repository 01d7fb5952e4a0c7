"""Reviews: the chain measures each period of an operation, and a vote decides what follows.

A period ends when its review opens or its policy ends, and the next begins from the same readings. So no
action escapes measurement, and no period mixes two policies.

Hazard: whoever would rather not be judged can only stall. An operation whose review is overdue cannot
act, and a period that was not met can be excused only a few times in a row.
"""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Hasher, Map, Value
from satsuma_pallets.governance.authority import Name, ensure_voted, without_delay
from satsuma_pallets.governance.operation import Operation, OperationObserver, OperationState, PauseCause
from satsuma_pallets.governance.targets import Finding, Verdict, find, verdict_of
from satsuma_pallets.governance.views import VIEW_GAS
from satsuma_pallets.kpi import Kpi
from satsuma_pallets.operations import POLICY_GAS, Operations
from satsuma_pallets.primitives.types import H256, U8, U32, U64, U256, MaxLen, Record
from satsuma_pallets.registry import Registry
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp

REMEMBERED = 8

Taken = list[tuple[Name, U256 | None]]
"""The reading of each KPI that the targets name, at one moment."""


class ReviewOutcome(IntEnum):
    """A vote gives one of the first four. `Superseded` means that the policy ended before any vote."""

    Continue = 0
    Amend = 1
    Pause = 2
    Retire = 3
    Superseded = 4


class Checkpoint(Record):
    """Where one period ends and the next begins. `decisions` is the operation's count of them."""

    block: U32
    time_s: U64
    decisions: U32


class Review(Record):
    """It is `final` if the operator had closed. `need` is what the operator had asked for."""

    operation: U32
    policy_version: U32
    start: Checkpoint
    end: Checkpoint
    final: bool
    need: H256 | None
    findings: list[Finding]
    verdict: Verdict
    outcome: ReviewOutcome | None = None
    reasoning: H256 | None = None


class Period(Record):
    """An operation's running period, and what it carries over from the reviews before it.

    `undecided` is the review that awaits a vote, and `amending` the one that asked for a new policy.
    `pauses` counts those since a period was last met, and `interrupted` says that this one held a pause.
    """

    start: Checkpoint
    readings: Taken
    earlier: Annotated[list[U32], MaxLen(REMEMBERED)]
    undecided: U32 | None = None
    amending: U32 | None = None
    excuses: U8 = 0
    pauses: U32 = 0
    interrupted: bool = False


class Reviews(Pallet, OperationObserver):
    """The verdict on each period of each operation, and what the council made of it."""

    grace_s = Constant[U32]("How long an operation may go on acting once a review is due.", 300)
    max_excuses = Constant[U8]("How many periods in a row may continue without meeting their targets.", 3)

    review_count = Value[U32]("How many reviews there have been.", default=0)
    reviews = Map[U32, Review]("Every review.", Hasher.TWOX_64_CONCAT)
    periods = Map[U32, Period]("The running period of each operation.", Hasher.TWOX_64_CONCAT)

    class Opened(Event):
        """A period ended, and the chain measured it."""

        review: U32
        operation: U32
        verdict: Verdict

    class Concluded(Event):
        """A vote decided a review, or the review was overtaken."""

        review: U32
        operation: U32
        outcome: ReviewOutcome

    NotDue = Error("The period has not ended, and the operator has neither closed nor filed a need.")
    Undecided = Error("The operation's last review still awaits a vote.")
    NotOpen = Error("There is no such review awaiting a vote.")
    NotAnOutcome = Error("Only the chain supersedes a review.")
    OperatorClosed = Error("A final review can only amend or retire.")
    NoMoreExcuses = Error("Too many periods in a row have continued without meeting their targets.")
    AlreadyAmending = Error("An earlier review has already asked for this policy to be amended.")
    Overdue = Error("The operation's review is overdue.")

    @call(weight=POLICY_GAS)
    def open(self, origin: Origin, operation: U32) -> None:
        """End an operation's period and measure it. Anyone may, once it is due.

        While a review has paused the operation, it is for the proposer to say when to look again.
        """
        origin.ensure_signed()
        record, period = self.runtime[Operations].ensure_live(operation), self.periods[operation]
        if period.undecided is not None:
            raise self.Undecided()
        if PauseCause.Review in record.pauses:
            self.runtime[Registry].ensure_proposer(origin)
        elif not (record.closed or record.need or self._late_s(record, period) >= 0):
            raise self.NotDue()
        self._measure(operation, record, period, self._read(record))
        self.periods.put(operation, period)
        self.runtime[Operations].forget_need(operation)

    @call(weight=POLICY_GAS + VIEW_GAS)
    @without_delay
    def conclude(self, origin: Origin, review: U32, outcome: ReviewOutcome, reasoning: H256) -> None:
        """Decide a review, by vote. `Continue` lifts the pause of an earlier review, and no other."""
        ensure_voted(origin, self.runtime.state)
        self.runtime[Registry].ensure_published(reasoning)
        judged, operations = self.reviews.get(review), self.runtime[Operations]
        if judged is None or judged.outcome is not None:
            raise self.NotOpen()
        if outcome is ReviewOutcome.Superseded:
            raise self.NotAnOutcome()
        if judged.final and outcome not in (ReviewOutcome.Amend, ReviewOutcome.Retire):
            raise self.OperatorClosed()

        period = self.periods[judged.operation]
        self._carry_over(period, review, judged.verdict, outcome)
        self._close(period, outcome, reasoning)
        self.periods.put(judged.operation, period)
        match outcome:
            case ReviewOutcome.Continue:
                operations.lift(judged.operation, PauseCause.Review)
            case ReviewOutcome.Pause:
                operations.impose(judged.operation, PauseCause.Review)
            case ReviewOutcome.Retire:
                operations.wind_up(judged.operation)

    def on_policy_begun(self, operation: int, record: Operation) -> None:
        before = self.periods.get(operation)
        period = Period(self._checkpoint(record), self._read(record), before.earlier if before else [])
        self.periods.put(operation, period)

    def on_policy_ending(self, operation: int, record: Operation) -> None:
        period = self.periods[operation]
        if period.undecided is not None:
            self._close(period, ReviewOutcome.Superseded)
        readings = self._read(record)
        if record.decisions > period.start.decisions or readings != period.readings:
            self._measure(operation, record, period, readings)
            self._close(period, ReviewOutcome.Superseded)
        self.periods.put(operation, period)

    def on_paused(self, operation: int, record: Operation) -> None:
        period = self.periods[operation]
        period.interrupted = True
        self.periods.put(operation, period)

    def on_acting(self, operation: int, record: Operation) -> None:
        if self._late_s(record, self.periods[operation]) >= self.grace_s.value:
            raise self.Overdue()

    def _carry_over(self, period: Period, review: int, verdict: Verdict, outcome: ReviewOutcome) -> None:
        if outcome is ReviewOutcome.Amend:
            if period.amending is not None:
                raise self.AlreadyAmending()
            period.amending = review
        if verdict is Verdict.Met:
            period.excuses = period.pauses = 0
        if outcome is ReviewOutcome.Pause:
            period.excuses, period.pauses = 0, period.pauses + 1
        elif outcome is ReviewOutcome.Continue and verdict is not Verdict.Met:
            if period.excuses >= self.max_excuses.value:
                raise self.NoMoreExcuses()
            period.excuses += 1

    def _measure(self, operation: int, record: Operation, period: Period, readings: Taken) -> None:
        """Open the review of `period`, and turn it into the next."""
        index, end = self.review_count.get(), self._checkpoint(record)
        active = record.state is OperationState.Active and not period.interrupted
        whole = active and self._late_s(record, period) >= 0
        final = record.closed is not None
        findings = [
            find(target, dict(period.readings), dict(readings), whole, final)
            for target in record.policy.targets
        ]
        verdict = verdict_of(findings)
        if (
            verdict is Verdict.Met
            and not final
            and readings == period.readings
            and self._has_work_left(record)
        ):
            verdict = Verdict.TooLittleEvidence
        self.review_count.put(index + 1)
        self.reviews.put(
            index,
            Review(
                operation, record.policy_version, period.start, end, final, record.need, findings, verdict
            ),
        )
        period.start, period.readings, period.undecided = end, readings, index
        period.interrupted = False
        self.emit(self.Opened(index, operation, verdict))

    def _close(self, period: Period, outcome: ReviewOutcome, reasoning: bytes | None = None) -> None:
        index, period.undecided = period.undecided, None
        assert index is not None
        review = self.reviews[index]
        review.outcome, review.reasoning = outcome, reasoning
        self.reviews.put(index, review)
        period.earlier = [*period.earlier, index][-REMEMBERED:]
        self.emit(self.Concluded(index, review.operation, outcome))

    def _read(self, record: Operation) -> Taken:
        own = {each.name: each.input for each in record.policy.kpis}
        names = sorted({name for target in record.policy.targets for name in target.names})
        operations, kpi = self.runtime[Operations], self.runtime[Kpi]
        return [
            (name, operations.read_mandate(record.terms, own[name]) if name in own else kpi.value(name))
            for name in names
        ]

    def _has_work_left(self, record: Operation) -> bool:
        own = (
            each for each in self.runtime[Registry].key_results.get() if each.name in record.terms.key_results
        )
        return not all(each.bounds.hold(self.runtime[Kpi].value(each.name)) for each in own)

    def _checkpoint(self, record: Operation) -> Checkpoint:
        return Checkpoint(
            self.runtime[System].number.get(), self.runtime[Timestamp].now_s(), record.decisions
        )

    def _late_s(self, record: Operation, period: Period) -> int:
        """Negative until the period has run its length."""
        return self.runtime[Timestamp].now_s() - period.start.time_s - record.terms.review_period_s
