"""The workstream that asks what is needed, and turns the answer into a draft."""

import hashlib
from collections.abc import Callable

from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.history import History
from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.situation import pinned, read_charter, read_situation, unmet
from satsuma_agents.loop.work import Blocked, Busy, Draft, OperationRequest, Remark, Work
from satsuma_agents.minds import Adviser, Unanswered
from satsuma_agents.roles.researcher import (
    RESEARCHER,
    AbandonedBuild,
    Buildable,
    BuildCase,
    OperationCase,
    ResearchBrief,
)
from satsuma_agents.roles.situation import EarlierRefusal
from satsuma_runtime import BuildStage, Head, Ledger, Satsuma, Treasury, from_hex

MAX_ABANDONED_BUILDS = 4
MAX_OPERATIONS_UNMET = 4

_LAST_MET = "research:operations when every key result was last met"
# The readings move with every action. The question is a new one only when something else does.
_VOLATILE = {"situation": {"key_results": {"__all__": {"value"}}}}


class Research:
    def __init__(
        self, chain: Satsuma, adviser: Adviser, opening: Callable[[Head, OperationRequest], Work]
    ) -> None:
        """`opening` writes the policy and the draft for an operation that the researcher asks for."""
        self._chain, self._adviser, self._opening = chain, adviser, opening
        self._history = History(chain)

    def next(self, head: Head) -> Work:
        wanting, live = unmet(self._chain, head), self._chain.operations.live(head)
        if live and set(wanting) <= {name for each in live.values() for name in each.terms.key_results}:
            return None
        operations, journal = len(self._chain.operations.operations(head)), self._adviser.journal
        if not wanting:
            if journal.recall(_LAST_MET) != str(operations):
                journal.note(_LAST_MET, str(operations))
            return None
        if not live and operations - int(journal.recall(_LAST_MET) or 0) >= MAX_OPERATIONS_UNMET:
            last = read_situation(self._chain, head).operations[-1].closed_because
            return Blocked(
                f"{MAX_OPERATIONS_UNMET} operations in a row have left {', '.join(wanting)} unmet. "
                f"The last ended so: {last or 'a vote retired it'}"
            )
        subjects = [
            *(f"build:{each.name}" for each in read_charter(self._chain, head).components),
            f"operation:{operations}",
        ]
        if any(self._history.is_open(subject, head) for subject in subjects):
            return None
        return self._ask(head, subjects, wanting)

    def _ask(self, head: Head, subjects: list[str], wanting: list[str]) -> Work:
        now = self._brief(head, subjects)
        if len(now.abandoned_builds) >= MAX_ABANDONED_BUILDS:
            last = now.abandoned_builds[-1].last_refusal
            return Blocked(f"{MAX_ABANDONED_BUILDS} builds have been abandoned. The last refusal: {last}")
        key = "research:" + hashlib.sha256(now.model_dump_json(exclude=_VOLATILE).encode()).hexdigest()
        brief = pinned(self._adviser.journal, key, ResearchBrief, lambda: now)
        result = self._adviser.ask(RESEARCHER, brief, head.time_s)
        if result is None:
            return Busy("The researcher is thinking.")
        if isinstance(result, Unanswered):
            return Blocked(f"The researcher gave no usable answer: {result.reason}")

        research = result.answer
        reason = f"{research.reason}\n\nResearcher: {result.mind}"
        if research.build:
            return self._commission(head, research.build, reason)
        if research.operation:
            return self._opening(head, self._request(head, subjects[-1], research.operation, reason))
        declined = f"The researcher, {result.mind}, declines: {research.reason}"
        if self._chain.ledger.open_builds(head) or self._chain.operations.live(head):
            return Remark(declined)
        return Blocked(f"Nothing is under way for {', '.join(wanting)}. {declined}")

    def _brief(self, head: Head, subjects: list[str]) -> ResearchBrief:
        return ResearchBrief(
            situation=read_situation(self._chain, head),
            components=[
                Buildable(
                    name=each.name,
                    summary=each.summary,
                    provides=[claim.name for claim in each.provides],
                    requires=each.requires,
                )
                for each in read_charter(self._chain, head).components
            ],
            abandoned_builds=[
                AbandonedBuild(
                    provides=list(build.provides),
                    last_refusal=clipped(field_of(self._chain, build.refusals[-1], "reason"), 3_000)
                    if build.refusals
                    else "Its lease ran out.",
                )
                for build in self._chain.ledger.builds(head).values()
                if build.stage is BuildStage.ABANDONED
            ],
            refusals=[
                EarlierRefusal(subject=subject, reason=refusal.reason)
                for subject in subjects
                for refusal in self._history.refusals(subject, head)
            ],
        )

    def _commission(self, head: Head, case: BuildCase, reason: str) -> Draft:
        component = read_charter(self._chain, head).component(case.component)
        provides = [claim.name for claim in component.provides]
        call = Ledger.commission(provides, component.requires, case.budget)
        return Draft(f"build:{component.name}", f"Build the {component.name}", reason, (call,))

    def _request(self, head: Head, subject: str, case: OperationCase, reason: str) -> OperationRequest:
        tokens = {each.name: each.address for each in read_charter(self._chain, head).world}
        return OperationRequest(
            subject=subject,
            name=case.name,
            purpose=reason,
            uses=tuple(case.uses),
            key_results=tuple(case.key_results),
            mandate_claim=case.mandate_claim,
            mandate_contract=case.mandate_contract,
            budget=case.budget,
            review_period_s=case.review_period_s,
            funding=tuple(
                Treasury.fund(each.claim, from_hex(tokens.get(each.token, each.token)), int(each.amount))
                for each in case.funding
            ),
        )
