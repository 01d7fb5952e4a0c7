"""The workstream that opens each review when it is due, asks the reviewer, and proposes the outcome."""

from functools import partial

from pydantic import TypeAdapter

from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.history import History, Refusal
from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.situation import pinned, read_situation
from satsuma_agents.loop.work import Blocked, Busy, Draft, Remark, Submit, Work, most_pressing
from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.operating.policy_brief import standing_brief
from satsuma_agents.reviewing.amendments import Amendments, amendment_subject
from satsuma_agents.reviewing.documents import ReviewReport, report_of
from satsuma_agents.reviewing.evidence import MAX_TEXT_CHARS, Witness
from satsuma_agents.roles.operation_reviewer import (
    OPERATION_REVIEWER,
    EarlierReview,
    Outcome,
    Recommendation,
    Rejected,
    ReviewBrief,
)
from satsuma_runtime import (
    Chain,
    Head,
    Operation,
    PauseCause,
    Period,
    Review,
    ReviewOutcome,
    Reviews,
    Satsuma,
    Verdict,
    blake2_256,
)

MAX_REJECTIONS = 3
MAX_POLICY_VERSIONS = 8
MAX_PAUSES = 5
"""Since a period was last met."""
PERIODS_BETWEEN_LOOKS = 6
"""At a paused operation whose conditions do not change."""

_RECALLED: TypeAdapter[Outcome | None] = TypeAdapter(Outcome | None)


class Reviewing:
    def __init__(self, satsuma: Satsuma, tangerine: Chain, adviser: Adviser) -> None:
        self._satsuma, self._adviser = satsuma, adviser
        self._history, self._witness = History(satsuma), Witness(satsuma, tangerine)
        self._amendments = Amendments(satsuma, tangerine, adviser)

    def next(self, head: Head) -> Work:
        live = self._satsuma.operations.live(head)
        return most_pressing(self._follow(index, operation, head) for index, operation in live.items())

    def _follow(self, index: int, operation: Operation, head: Head) -> Work:
        if PauseCause.RETIRING in operation.pauses:
            return Busy(f"Operation {index} retires once its work has settled.")
        if self._history.is_open(amendment_subject(index, operation), head):
            return None  # It would supersede the review.
        period = self._satsuma.reviews.period(index, head)
        if period.undecided is not None:
            return self._recommend(period.undecided, operation, period, head)

        amending = isinstance(self._amendments.of(index, operation, head), Busy | Draft)
        if operation.closed:
            return None if amending else Submit(Reviews.open(index))
        if set(operation.pauses) - {PauseCause.REVIEW}:
            return Blocked(f"Operation {index} is paused, until a vote resumes it.")
        if obstacle := self._satsuma.products.obstacle(operation.terms.uses, head):
            return Remark(f"Operation {index} waits, since {obstacle}.")
        if PauseCause.REVIEW in operation.pauses:
            if self._worth_another_look(operation, period, head):
                return Submit(Reviews.open(index))
            return Busy(f"Operation {index} is paused by a review, until its conditions change.")
        ended = head.time_s >= period.start.time_s + operation.terms.review_period_s
        if ended or (operation.need and not amending):
            return Submit(Reviews.open(index))
        return Busy(f"Operation {index} is active.")

    def _worth_another_look(self, operation: Operation, period: Period, head: Head) -> bool:
        last = self._satsuma.reviews.review(period.earlier[-1], head)
        waited = head.time_s >= last.end.time_s + PERIODS_BETWEEN_LOOKS * operation.terms.review_period_s
        report = report_of(self._satsuma, last)
        if waited or report is None or last.policy_version != operation.policy_version:
            return True
        return report.evidence.conditions != self._witness.conditions(operation, head)

    def _recommend(self, number: int, operation: Operation, period: Period, head: Head) -> Work:
        """A rejected recommendation changes nothing: the review stays open, and the reviewer is told why."""
        subject, journal = f"review:{number}", self._adviser.journal
        if self._history.is_open(subject, head):
            return None
        refusals = self._history.refusals(subject, head)
        if len(refusals) >= MAX_REJECTIONS:
            return Blocked(
                f"{len(refusals)} recommendations on review {number} were refused. "
                f"The last: {refusals[-1].reason}"
            )
        key = f"{subject}:{len(refusals)}"
        brief = pinned(
            journal, key, ReviewBrief, partial(self._brief, number, operation, period, refusals, head)
        )
        result = self._adviser.ask(OPERATION_REVIEWER, brief, head.time_s)
        if result is None:
            return Busy(f"The reviewer is judging operation {brief.operation}.")
        if isinstance(result, Unanswered):
            return Blocked(f"Review {number} has no recommendation: {result.reason}")
        if journal.recall(f"{key}:outcome") != result.answer.outcome:
            journal.note(f"{key}:outcome", result.answer.outcome)
        return _draft(number, brief, result)

    def _brief(
        self, number: int, operation: Operation, period: Period, refusals: list[Refusal], head: Head
    ) -> ReviewBrief:
        satsuma, recall = self._satsuma, self._adviser.journal.recall
        review = satsuma.reviews.review(number, head)
        earlier = [satsuma.reviews.review(each, head) for each in period.earlier]
        excuses_left = satsuma.reviews.max_excuses(head) - period.excuses
        amendment = self._amendments.of(review.operation, operation, head)
        allowed: dict[Outcome, bool] = {
            "continue": not review.final and (review.verdict is Verdict.MET or excuses_left > 0),
            "amend": period.amending is None and operation.policy_version < MAX_POLICY_VERSIONS,
            "pause": not review.final and period.pauses < MAX_PAUSES,
            "retire": True,
        }
        return ReviewBrief(
            operation=review.operation,
            terms=standing_brief(satsuma, review.operation, operation, head),
            progress=read_situation(satsuma, head).key_results,
            policy_version=operation.policy_version,
            policy_age_s=review.end.time_s - operation.policy_since_s,
            policy=self._witness.policy(operation),
            paused=PauseCause.REVIEW in operation.pauses,
            amendment=_progress(amendment),
            evidence=self._witness.evidence(review, operation, head),
            earlier=list(map(self._earlier, earlier)),
            excuses_left=excuses_left,
            options=[outcome for outcome, is_allowed in allowed.items() if is_allowed],
            rejected=[
                Rejected(
                    outcome=_RECALLED.validate_python(recall(f"review:{number}:{attempt}:outcome")),
                    reason=refusal.reason,
                )
                for attempt, refusal in enumerate(refusals)
            ],
        )

    def _earlier(self, review: Review) -> EarlierReview:
        reason = review.reasoning and field_of(self._satsuma, review.reasoning, "reason")
        return EarlierReview.model_validate(
            {
                "policy_version": review.policy_version,
                "verdict": review.verdict.value,
                "outcome": str(review.outcome).lower(),
                "reason": clipped(reason, MAX_TEXT_CHARS) if reason else None,
            }
        )


def _progress(amendment: Work) -> str | None:
    if amendment is None:
        return None
    return amendment.reason if isinstance(amendment, Blocked) else "It is under way."


def _draft(number: int, brief: ReviewBrief, result: Answered[Recommendation]) -> Draft:
    answer = result.answer
    report = ReviewReport(
        review=number,
        operation=brief.operation,
        mind=result.mind,
        prompt_hash=result.prompt_hash,
        evidence=brief.evidence,
        **dict(answer),
    ).encode()
    verb = "resume" if brief.paused and answer.outcome == "continue" else answer.outcome
    paragraphs = (answer.reason, answer.change, f"Reviewer: {result.mind}, {answer.confidence}% confident")
    return Draft(
        subject=f"review:{number}",
        title=f"Review {number}: {verb} operation {brief.operation}",
        description="\n\n".join(filter(None, paragraphs)),
        calls=(Reviews.conclude(number, ReviewOutcome(answer.outcome.title()), blake2_256(report)),),
        documents=(report,),
    )
