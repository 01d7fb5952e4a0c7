"""The workstream that turns a review's call for an amendment into a rehearsed policy and its proposal."""

from functools import partial

from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.work import Draft, Work, most_pressing
from satsuma_agents.minds import Adviser, Answered
from satsuma_agents.operating.drafting import Commission, Drafting, publishable, signed
from satsuma_agents.operating.policy_brief import standing_brief
from satsuma_agents.reviewing.evidence import MAX_TEXT_CHARS, Witness
from satsuma_agents.roles.policy_writer import Amending, PolicyAnswer, PolicyBrief
from satsuma_runtime import Chain, Head, Operation, Operations, PauseCause, Review, Satsuma


def amendment_subject(index: int, operation: Operation) -> str:
    return f"amend:{index}:{operation.policy_version}"


class Amendments:
    def __init__(self, satsuma: Satsuma, tangerine: Chain, adviser: Adviser) -> None:
        self._satsuma, self._witness = satsuma, Witness(satsuma, tangerine)
        self._drafting = Drafting(satsuma, tangerine, adviser)

    def next(self, head: Head) -> Work:
        live = self._satsuma.operations.live(head)
        return most_pressing(self.of(index, operation, head) for index, operation in live.items())

    def of(self, index: int, operation: Operation, head: Head) -> Work:
        """None unless a review has asked for the operation's present policy to be replaced."""
        asked_by = self._satsuma.reviews.period(index, head).amending
        if asked_by is None or PauseCause.RETIRING in operation.pauses:
            return None
        if self._satsuma.products.obstacle(operation.terms.uses, head):
            return None  # No action could be rehearsed.
        review = self._satsuma.reviews.review(asked_by, head)
        assert review.reasoning is not None
        change = clipped(field_of(self._satsuma, review.reasoning, "change"), MAX_TEXT_CHARS)
        commission = Commission(
            subject=amendment_subject(index, operation),
            case=change,
            operation=index,
            policy_version=operation.policy_version + 1,
            brief=partial(self._brief, review, operation, change, head),
            draft=partial(_draft, index, operation, f"Review {asked_by} asked for this change: {change}"),
        )
        return self._drafting.next(head, commission)

    def _brief(self, review: Review, operation: Operation, change: str, head: Head) -> PolicyBrief:
        amending = Amending(
            in_force=self._witness.policy(operation),
            change=change,
            evidence=self._witness.evidence(review, operation, head),
        )
        brief = standing_brief(self._satsuma, review.operation, operation, head)
        return brief.model_copy(update={"amending": amending})


def _draft(index: int, operation: Operation, reason: str, result: Answered[PolicyAnswer]) -> Draft:
    content, policy = publishable(result, reason)
    return Draft(
        subject=amendment_subject(index, operation),
        title=f"Amend the policy of operation {index}",
        description=signed(reason, result),
        calls=(Operations.amend(index, operation.policy_version, policy),),
        documents=(content,),
    )
