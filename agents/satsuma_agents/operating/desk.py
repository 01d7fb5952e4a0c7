"""The decisions of one operation under one version of its policy."""

from dataclasses import dataclass
from typing import Literal

from satsuma_agents.journal import Outcome
from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.minds.answers import describe
from satsuma_agents.operating.briefs import guidance_of, offered, readings_of
from satsuma_agents.operating.documents import RESTART, Cause, DecisionDocument, Notice
from satsuma_agents.policy.document import HOLD, PolicyDocument, policy_in
from satsuma_agents.policy.expression import PolicyError
from satsuma_agents.policy.readings import ChainReadings
from satsuma_agents.policy.situation import Offer, Situation
from satsuma_agents.roles.operator import OPERATOR, Decision, OperatorBrief, Reading
from satsuma_runtime import (
    Call,
    Chain,
    ChainError,
    Head,
    Operation,
    Operations,
    Registry,
    Satsuma,
    batch_all,
    blake2_256,
)

MAX_UNANSWERED = 3


class MindUnavailable(Exception):
    """The operator's mind cannot be asked. The operation stays open, so the run can be resumed."""


@dataclass(frozen=True)
class Stalled:
    """The policy is not waiting, and yet nothing is sent."""

    reason: str


class Desk:
    """It keeps only what a restart can do without: the question that is out, and a few counts."""

    def __init__(
        self, satsuma: Satsuma, tangerine: Chain, adviser: Adviser, index: int, version: int
    ) -> None:
        self._satsuma, self._tangerine, self._adviser = satsuma, tangerine, adviser
        self._index = index
        self.version = version
        self._asked: OperatorBrief | None = None
        self._unanswered = 0
        self._announced = version == 1
        self._chose = False
        self._stalled_since_s: int | None = None

    def next(self, operation: Operation, head: Head) -> Call | None:
        """What to submit now, if anything."""
        try:
            policy = policy_in(content := self._satsuma.documents[operation.policy.document])
        except ValueError as error:
            return self._notice("closing", "bad-policy", f"The policy cannot be read: {describe(error)}")
        if not self._announced and (restart := self._restart(PolicyDocument.decode(content), head)):
            return restart
        try:
            move = self._move(Situation(policy, ChainReadings(self._satsuma, self._tangerine, head)), head)
        except (PolicyError, ChainError) as error:
            move = Stalled(str(error))
        if not isinstance(move, Stalled):
            self._stalled_since_s = None
            return move
        if self._stalled_since_s is None:
            self._stalled_since_s = head.time_s
        if operation.need is None and head.time_s - self._stalled_since_s >= operation.terms.review_period_s:
            self._stalled_since_s = None
            return self._notice("need", "stalled", f"Nothing was sent for a review period: {move.reason}")
        return None

    def _restart(self, document: PolicyDocument, head: Head) -> Call | None:
        """Put in the operation's journal why its policy changed, unless that is there already."""
        record = DecisionDocument(
            operation=self._index,
            policy_version=self.version,
            action=RESTART,
            explanation=f"Policy {self.version} replaced policy {self.version - 1}. "
            + (document.reason or "Its document gives no reason."),
            counters=[],
        )
        self._announced = self._recorded(record, head) or self._spent(head)
        return None if self._announced else self._act(record, b"")

    def _move(self, situation: Situation, head: Head) -> Call | Stalled | None:
        policy = situation.policy
        if situation.evaluate(policy.wait_while):
            return None
        if situation.evaluate(policy.close_when):
            return self._notice(
                "closing", "close-condition", "The policy's close condition holds.", situation
            )
        if self._spent(head):
            return self._notice("closing", "budget-spent", "The budget is spent.", situation)
        if self._chose and (need := situation.first_holding(policy.needs)):
            self._chose = False
            return self._notice("need", "policy-need", need.meaning, situation)
        for action in policy.actions:
            if action.routine and situation.offer(action):
                record = DecisionDocument(
                    operation=self._index,
                    policy_version=self.version,
                    action=action.name,
                    probe=action.probe,
                    explanation=action.purpose,
                    counters=readings_of(situation, policy.counters),
                )
                return self._act(record, situation.calldata(action, {}))
        if self._asked is None:
            offers = [
                offer for each in policy.actions if not each.routine and (offer := situation.offer(each))
            ]
            if not offers:
                waiting = situation.first_holding(policy.hazards)
                return None if waiting else Stalled("no action's guard holds")
            self._asked = self._brief(situation, offers, head)
        return self._hear(self._asked, situation, head)

    def _hear(self, brief: OperatorBrief, situation: Situation, head: Head) -> Call | Stalled | None:
        """The brief is kept while the mind thinks; a new one at each block would never be answered."""
        result = self._adviser.ask(OPERATOR, brief, head.time_s)
        if result is None:
            return None
        self._asked = None
        if not isinstance(result, Unanswered):
            self._unanswered = 0
            return self._carry_out(result, brief, situation, head)
        self._unanswered += 1
        if self._unanswered < MAX_UNANSWERED:
            return None
        if result.outcome is Outcome.FAILED:
            raise MindUnavailable(result.reason)
        reason = f"{self._unanswered} questions in a row went unanswered: {result.reason}"
        return self._notice("closing", "no-answer", reason, situation)

    def _carry_out(
        self, result: Answered[Decision], brief: OperatorBrief, situation: Situation, head: Head
    ) -> Call | Stalled:
        """`situation` is of this block, so the decision meets fresher readings than the mind saw."""
        decision = result.answer
        action = next((each for each in situation.policy.actions if each.name == decision.action), None)
        calldata, dropped = b"", None
        if action is not None:
            try:
                calldata = situation.calldata(
                    action, {each.name: int(each.value) for each in decision.parameters}
                )
            except PolicyError as error:
                dropped = str(error)
        record = DecisionDocument(
            operation=self._index,
            policy_version=self.version,
            action=decision.action,
            probe=action is not None and action.probe,
            parameters=decision.parameters,
            explanation=decision.explanation,
            confidence=decision.confidence,
            mind=result.mind,
            prompt_hash=result.prompt_hash,
            readings=brief.readings,
            counters=brief.counters,
            dropped=dropped,
        )
        if not calldata and self._recorded(record, head):
            return Stalled(dropped or f"the operator chose to {HOLD}")
        self._chose = bool(calldata)
        return self._act(record, calldata)

    def _recorded(self, record: DecisionDocument, head: Head) -> bool:
        """The same cause gives the same document, so the chain itself tells that it is already charged."""
        return self._satsuma.registry.publication(blake2_256(record.encode()), head) is not None

    def _spent(self, head: Head) -> bool:
        satsuma = self._satsuma
        return satsuma.treasury.operation_budget(self._index, head) < satsuma.operations.decision_cost(head)

    def _brief(self, situation: Situation, offers: list[Offer], head: Head) -> OperatorBrief:
        policy, satsuma = situation.policy, self._satsuma
        kpis = dict.fromkeys(target.kpi for target in policy.targets)
        own = [each.name for each in policy.kpis]
        return OperatorBrief(
            objective=satsuma.registry.objective(head),
            operation=self._index,
            policy_version=self.version,
            guidance=guidance_of(situation, offers),
            kpis=[
                Reading(name=name, value=satsuma.kpi.value(name, head)) for name in kpis if name not in own
            ],
            readings=readings_of(situation, policy.shown),
            counters=readings_of(situation, policy.counters),
            actions=list(map(offered, offers)),
            unanswered=self._unanswered,
        )

    def _act(self, record: DecisionDocument, calldata: bytes) -> Call:
        content = record.encode()
        act = Operations.act(self._index, self.version, calldata, blake2_256(content))
        return batch_all([Registry.publish(content), act])

    def _notice(
        self, kind: Literal["closing", "need"], cause: Cause, reason: str, situation: Situation | None = None
    ) -> Call:
        counters = readings_of(situation, situation.policy.counters) if situation else []
        content = Notice(
            kind=kind,
            operation=self._index,
            policy_version=self.version,
            cause=cause,
            reason=reason,
            counters=counters,
        ).encode()
        call = Operations.close if kind == "closing" else Operations.file_need
        return batch_all([Registry.publish(content), call(self._index, blake2_256(content))])
