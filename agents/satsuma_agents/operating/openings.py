"""The loop's step that drafts the proposal that opens an operation, with its first policy."""

from functools import partial

from satsuma_agents.loop.situation import read_charter
from satsuma_agents.loop.work import Draft, OperationRequest, Remark, Work
from satsuma_agents.minds import Adviser, Answered
from satsuma_agents.operating.drafting import Commission, Drafting, publishable, signed
from satsuma_agents.operating.policy_brief import policy_brief
from satsuma_agents.roles.policy_writer import PolicyAnswer
from satsuma_runtime import Chain, Head, Operations, Satsuma, Terms


class Openings:
    def __init__(self, satsuma: Satsuma, tangerine: Chain, adviser: Adviser) -> None:
        self._satsuma, self._drafting = satsuma, Drafting(satsuma, tangerine, adviser)

    def next(self, head: Head, request: OperationRequest) -> Work:
        if obstacle := self._satsuma.products.obstacle(request.uses, head):
            return Remark(f"The operation waits, since {obstacle}.")
        operation = len(self._satsuma.operations.operations(head))
        commission = Commission(
            subject=request.subject,
            case=repr(request),
            operation=operation,
            policy_version=1,
            brief=partial(policy_brief, self._satsuma, request, head),
            draft=partial(_draft, request),
            given=self._from_root(head) if operation == 0 else None,
        )
        return self._drafting.next(head, commission)

    def _from_root(self, head: Head) -> Answered[PolicyAnswer] | None:
        policy = read_charter(self._satsuma, head).starting_policy
        if policy is None:
            return None
        explanation = "The charter gives this policy to start with. A review may replace it."
        return Answered(PolicyAnswer(policy=policy, explanation=explanation, confidence=50), "root", "")


def _draft(request: OperationRequest, result: Answered[PolicyAnswer]) -> Draft:
    content, policy = publishable(result)
    terms = Terms(
        name=request.name,
        uses=request.uses,
        key_results=request.key_results,
        mandate_claim=request.mandate_claim,
        mandate_contract=request.mandate_contract,
        review_period_s=request.review_period_s,
    )
    opening = (Operations.open(terms, policy, request.budget),)
    return Draft(
        subject=request.subject,
        title=f"Open an operation: {request.name}",
        description=signed(request.purpose, result),
        calls=request.funding or opening,
        follow_up=opening if request.funding else (),
        documents=(content,),
    )
