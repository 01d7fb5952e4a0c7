"""The loop's step that writes a policy, rehearses it, and drafts the proposal that opens its operation."""

import hashlib
from dataclasses import replace
from functools import partial

from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.history import History
from satsuma_agents.loop.situation import pinned
from satsuma_agents.loop.work import Blocked, Busy, Draft, OperationRequest, Work
from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.operating.policy_brief import policy_brief
from satsuma_agents.policy.document import Policy, PolicyDocument
from satsuma_agents.policy.expression import PolicyError
from satsuma_agents.policy.readings import ChainReadings
from satsuma_agents.policy.rehearsal import Rehearsed, rehearse
from satsuma_agents.policy.words import WORD_BYTES
from satsuma_agents.roles.policy_writer import POLICY_WRITER, PolicyAnswer, PolicyBrief
from satsuma_runtime import Chain, Dispatch, Head, Operations, Payload, Satsuma, Terms, abi, blake2_256
from satsuma_runtime import Policy as PolicyOnChain

MAX_ATTEMPTS = 4
"""For rehearsals in a row, and for proposals on one subject."""
MAX_REFUSAL_CHARS = 4_000


class Openings:
    def __init__(self, satsuma: Satsuma, tangerine: Chain, adviser: Adviser) -> None:
        self._satsuma, self._tangerine, self._adviser = satsuma, tangerine, adviser
        self._history = History(satsuma)

    def next(self, head: Head, request: OperationRequest) -> Work:
        """Walks the attempts from the first. The journal has each answer and verdict, so none is redone."""
        if self._history.is_open(request.subject, head):
            return Busy("The operation is before the council.")
        refusals = [each.reason for each in self._history.refusals(request.subject, head)]
        if len(refusals) >= MAX_ATTEMPTS:
            return Blocked(
                f"{len(refusals)} proposals for the operation were refused. The last: {refusals[-1]}"
            )
        journal = self._adviser.journal
        key = f"policy:{request.subject}:{len(refusals)}"
        case = f"{key}:{hashlib.sha256(repr(request).encode()).hexdigest()}"
        first = pinned(journal, case, PolicyBrief, lambda: policy_brief(self._satsuma, request, head))
        proposed = journal.recall(f"policy:{request.subject}:{len(refusals) - 1}")
        last_refused = Policy.model_validate_json(proposed) if proposed else None

        for attempt in range(MAX_ATTEMPTS):
            brief = first.model_copy(update={"refusals": list(refusals), "last_refused": last_refused})
            result = self._adviser.ask(POLICY_WRITER, brief, head.time_s)
            if result is None:
                return Busy("The policy writer is writing.")
            if isinstance(result, Unanswered):
                return Blocked(f"No policy was written: {result.reason}")
            policy, draft = result.answer.policy, _draft(request, result)
            rehearsal = partial(self._rehearse, policy, draft, brief, head)
            rehearsed = pinned(journal, f"{case}:rehearsal:{attempt}", Rehearsed, rehearsal)
            if not rehearsed.problems:
                if journal.recall(key) != (text := policy.model_dump_json()):
                    journal.note(key, text)
                notes = clipped("\n".join(rehearsed.notes), MAX_REFUSAL_CHARS)
                return replace(draft, description=f"{draft.description}\n\nRehearsal:\n{notes}")
            refusals.append(clipped("\n".join(rehearsed.problems), MAX_REFUSAL_CHARS))
            last_refused = policy
        return Blocked(f"{MAX_ATTEMPTS} policies failed their rehearsal. The last: {refusals[-1]}")

    def _rehearse(self, policy: Policy, draft: Draft, brief: PolicyBrief, head: Head) -> Rehearsed:
        readings = ChainReadings(self._satsuma, self._tangerine, head)
        return rehearse(policy, readings, brief.mandate, brief.kpis, partial(self._act, draft, head))

    def _act(self, draft: Draft, head: Head, calldata: bytes) -> str:
        """Pass the proposal on a discarded overlay, and then act as the operator."""
        satsuma = self._satsuma
        roles, operation = satsuma.registry.roles(head), len(satsuma.operations.operations(head))
        act = Operations.act(operation, 1, calldata, blake2_256(draft.documents[0]))
        preview = satsuma.governor.preview(
            Payload(draft.calls, draft.follow_up),
            self._tangerine,
            documents=draft.documents,
            at=head,
            then=[Dispatch(act, roles.operator)] if roles else [],
        )
        if not preview.lands:
            return f"it could not be tried, as the proposal would not land: {preview.reason}"
        (outcome,) = preview.afterwards
        if not outcome.ok:
            return f"it could not be tried, as the chain would refuse any action: {outcome.reason}"
        (decided,) = (event for event in outcome.events if event.label == "Operations.Decided")
        if not decided["ok"]:
            raise PolicyError(f"the mandate reverted: {abi.explain_revert(decided['output'])!r}")
        # A mandate may refuse by returning a code.
        returned = int.from_bytes(decided["output"][:WORD_BYTES]) if decided["output"] else "nothing"
        return f"the mandate returned {returned}, and sent {len(outcome.messages)} message(s)."


def _draft(request: OperationRequest, result: Answered[PolicyAnswer]) -> Draft:
    written = result.answer
    content = PolicyDocument(mind=result.mind, policy=written.policy).encode()
    terms = Terms(
        name=request.name,
        uses=request.uses,
        key_results=request.key_results,
        mandate_claim=request.mandate_claim,
        mandate_contract=request.mandate_contract,
        review_period_s=request.review_period_s,
    )
    policy = PolicyOnChain(blake2_256(content), tuple(written.policy.selectors()))
    opening = (Operations.open(terms, policy, request.budget),)
    return Draft(
        subject=request.subject,
        title=f"Open an operation: {request.name}",
        description=(
            f"{request.purpose}\n\n{written.explanation}\n\n"
            f"Policy writer: {result.mind}, {written.confidence}% confident"
        ),
        calls=request.funding or opening,
        follow_up=opening if request.funding else (),
        documents=(content,),
    )
