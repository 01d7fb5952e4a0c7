"""Has a policy written and rehearsed until it is fit to propose, for an opening or an amendment."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.history import History
from satsuma_agents.loop.situation import pinned
from satsuma_agents.loop.work import Blocked, Busy, Draft, Work
from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.policy.document import Policy, PolicyDocument
from satsuma_agents.policy.expression import PolicyError
from satsuma_agents.policy.readings import ChainReadings
from satsuma_agents.policy.rehearsal import Rehearsed, rehearse
from satsuma_agents.policy.words import WORD_BYTES
from satsuma_agents.roles.policy_writer import POLICY_WRITER, PolicyAnswer, PolicyBrief
from satsuma_runtime import Chain, Dispatch, Head, Operations, Payload, Satsuma, abi, blake2_256
from satsuma_runtime import Policy as PolicyOnChain

MAX_ATTEMPTS = 4
"""For rehearsals in a row, and for proposals on one subject."""
MAX_REFUSAL_CHARS = 4_000


@dataclass(frozen=True)
class Commission:
    """A policy that is wanted as version `policy_version` of `operation`."""

    subject: str
    case: str
    """What it is wanted for. While this stays the same, so does the writer's brief."""
    operation: int
    policy_version: int
    brief: Callable[[], PolicyBrief]
    draft: Callable[[Answered[PolicyAnswer]], Draft]
    given: Answered[PolicyAnswer] | None = None
    """A policy to try before any writer is asked."""


class Drafting:
    def __init__(self, satsuma: Satsuma, tangerine: Chain, adviser: Adviser) -> None:
        self._satsuma, self._tangerine, self._adviser = satsuma, tangerine, adviser
        self._history = History(satsuma)

    def next(self, head: Head, wanted: Commission) -> Work:
        """Walks the attempts from the first. The journal has each answer and verdict, so none is redone."""
        if self._history.is_open(wanted.subject, head):
            return Busy("The policy is before the council.")
        refusals = [each.reason for each in self._history.refusals(wanted.subject, head)]
        if len(refusals) >= MAX_ATTEMPTS:
            return Blocked(f"{len(refusals)} proposals for the policy were refused. The last: {refusals[-1]}")
        journal = self._adviser.journal
        key = f"policy:{wanted.subject}:{len(refusals)}"
        case = f"{key}:{hashlib.sha256(wanted.case.encode()).hexdigest()}"
        first = pinned(journal, case, PolicyBrief, wanted.brief)
        proposed = journal.recall(f"policy:{wanted.subject}:{len(refusals) - 1}")
        last_refused = Policy.model_validate_json(proposed) if proposed else None

        for attempt in range(MAX_ATTEMPTS):
            brief = first.model_copy(update={"refusals": list(refusals), "last_refused": last_refused})
            given = None if refusals else wanted.given
            result = given or self._adviser.ask(POLICY_WRITER, brief, head.time_s)
            if result is None:
                return Busy("The policy writer is writing.")
            if isinstance(result, Unanswered):
                return Blocked(f"No policy was written: {result.reason}")
            policy, draft = result.answer.policy, wanted.draft(result)
            rehearsal = partial(self._rehearse, policy, partial(self._act, wanted, draft, head), brief, head)
            rehearsed = pinned(journal, f"{case}:rehearsal:{attempt}", Rehearsed, rehearsal)
            if not rehearsed.problems:
                if journal.recall(key) != (text := policy.model_dump_json()):
                    journal.note(key, text)
                notes = clipped("\n".join(rehearsed.notes), MAX_REFUSAL_CHARS)
                return replace(draft, description=f"{draft.description}\n\nRehearsal:\n{notes}")
            refusals.append(clipped("\n".join(rehearsed.problems), MAX_REFUSAL_CHARS))
            last_refused = policy
        return Blocked(f"{MAX_ATTEMPTS} policies failed their rehearsal. The last: {refusals[-1]}")

    def _rehearse(
        self, policy: Policy, act: Callable[[bytes], str], brief: PolicyBrief, head: Head
    ) -> Rehearsed:
        readings = ChainReadings(self._satsuma, self._tangerine, head)
        return rehearse(policy, readings, brief.mandate, brief.kpis, act)

    def _act(self, wanted: Commission, draft: Draft, head: Head, calldata: bytes) -> str:
        """Pass the proposal on a discarded overlay, and then act as the operator."""
        satsuma = self._satsuma
        roles = satsuma.registry.roles(head)
        act = Operations.act(
            wanted.operation, wanted.policy_version, calldata, blake2_256(draft.documents[0])
        )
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


def publishable(result: Answered[PolicyAnswer], reason: str | None = None) -> tuple[bytes, PolicyOnChain]:
    """The policy's document, and the part of it that the chain enforces and measures."""
    policy = result.answer.policy
    content = PolicyDocument(mind=result.mind, reason=reason, policy=policy).encode()
    return content, policy.on_chain(blake2_256(content))


def signed(case: str, result: Answered[PolicyAnswer]) -> str:
    """A proposal's description: the case for a policy, and then its writer's account of it."""
    written = result.answer
    return f"{case}\n\n{written.explanation}\n\nPolicy writer: {result.mind}, {written.confidence}% confident"
