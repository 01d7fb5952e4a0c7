"""One attempt, from the builder's answer to a proposal or a recorded refusal.

It runs as a generator that yields wherever it would wait. Nothing is lost with it: answers are in
the journal, gate results in the cache and contracts on chain, so a new one arrives at the same place.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import TypeVar

from satsuma_agents.building import gates
from satsuma_agents.building.assignment import MAX_FINDINGS_SHOWN, Assignment
from satsuma_agents.building.deployer import Deployer
from satsuma_agents.building.documents import PublishedInterface, RefusedAttempt
from satsuma_agents.building.drafts import attestation_draft, interface_draft
from satsuma_agents.building.errors import Refused, ToolchainError
from satsuma_agents.building.refusals import record_refusal
from satsuma_agents.building.release import Release, ReleasedContract
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Product
from satsuma_agents.journal import Outcome
from satsuma_agents.loop.history import History
from satsuma_agents.loop.work import Blocked, Busy, Draft, Submit, Work
from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.roles import Answer, Brief, Role
from satsuma_agents.roles.builder import BUILDER, Delivery, assemble
from satsuma_agents.roles.security_reviewer import SECURITY_REVIEWER, Review
from satsuma_runtime import Chain, Head, Payload, Satsuma, blake2_256

GAP_REPORT = "gap report"

Result = TypeVar("Result")
Waiting = Generator[Work, None, Result]


@dataclass(frozen=True)
class Workshop:
    """What every attempt works with."""

    satsuma: Satsuma
    tangerine: Chain
    deployer: Deployer
    adviser: Adviser
    history: History
    folder: Path
    gate_latency_s: float


class Attempt:
    def __init__(self, shop: Workshop, assignment: Assignment, head: Head) -> None:
        self._shop, self._assignment, self._head = shop, assignment, head
        self._name = f"{assignment.component.name} ({assignment.milestone}, attempt {assignment.attempt})"
        self._builder: str | None = None
        self._work: Product | list[Source] | None = None
        self._steps = self._run()

    def next(self, head: Head) -> Work:
        """After an exception, such as a lost link, the attempt is spent: make another."""
        self._head = head
        if self._shop.history.is_open(self._assignment.subject, head):
            return Busy(f"the council has {self._name}")
        return next(self._steps)

    def _run(self) -> Iterator[Work]:
        try:
            draft = yield from self._draft()
            while True:
                self._heed_council()
                yield draft
        except Refused as refusal:
            yield from repeat(self._record(refusal))
        except ToolchainError as error:
            yield from repeat(Blocked(f"{self._name} cannot go on: {error}"))

    def _draft(self) -> Waiting[Draft]:
        brief = self._assignment.builder_brief()
        delivered = yield from self._ask(BUILDER, brief, "builder")
        self._builder = delivered.mind
        if delivered.answer.gap_report is not None:
            raise Refused(GAP_REPORT, delivered.answer.gap_report)
        self._work = work = assemble(brief, delivered.answer)
        self._heed_council()
        if isinstance(work, Product):
            return (yield from self._implement(work, delivered))
        file = yield from self._gate(lambda site: gates.check_interface(site, work))
        interface = PublishedInterface(
            component=self._assignment.component.name, builder=delivered.mind, file=file
        )
        return interface_draft(self._assignment, interface, delivered.answer.summary)

    def _implement(self, product: Product, delivered: Answered[Delivery]) -> Waiting[Draft]:
        checked = yield from self._gate(lambda site: gates.check(site, product))
        reviewed = yield from self._ask(SECURITY_REVIEWER, self._assignment.review_brief(checked), "reviewer")
        if blocking := [concern for concern in reviewed.answer.concerns if concern.blocks]:
            found = [f"{c.severity}, {c.location}: {c.problem} Remedy: {c.remedy}" for c in blocking]
            raise Refused("review", "\n".join([self._assignment.promise, "The review blocks it:", *found]))

        deployer, deployment = self._shop.deployer, checked.built.deployment
        deployer.rehearse(deployment)
        yield from deployer.deploy(deployment)
        prints = {each.step.name: deployer.fingerprint(checked.built, each) for each in deployment.contracts}
        release = self._release(checked, delivered.mind, reviewed)
        draft = attestation_draft(self._assignment, release, deployment, prints, delivered.answer.summary)
        preview = self._shop.satsuma.governor.preview(
            Payload(draft.calls, draft.follow_up), self._shop.tangerine, documents=draft.documents
        )
        if preview.setback:
            raise Refused(
                "rehearsal", f"The attestation would fail: {preview.setback.explain(deployment.errors)}"
            )
        return draft

    def _release(self, checked: gates.Checked, builder: str, reviewed: Answered[Review]) -> Release:
        return Release(
            component=self._assignment.component.name,
            builder=builder,
            product=checked.built.product,
            generation=self._assignment.generation,
            contracts=[
                ReleasedContract(
                    name=each.step.name, chain=each.step.chain, address=each.address, abi=each.abi
                )
                for each in checked.built.deployment.contracts
            ],
            tests_passed=len(checked.tests.outcomes),
            conformance_passed=len(checked.conformance.outcomes),
            static_analysis=checked.findings[:MAX_FINDINGS_SHOWN],
            reviewer=reviewed.mind,
            review=reviewed.answer,
        )

    def _ask(self, role: Role[Brief, Answer], brief: Brief, gate: str) -> Waiting[Answered[Answer]]:
        while (reply := self._shop.adviser.ask(role, brief, self._head.time_s)) is None:
            yield Busy(f"the {gate} has {self._name}")
        if not isinstance(reply, Unanswered):
            return reply
        if reply.outcome is Outcome.FAILED:
            raise ToolchainError(reply.reason)
        raise Refused(gate, f"There was no usable answer: {reply.reason}")

    def _gate(self, check: Callable[[gates.Site], Result]) -> Waiting[Result]:
        shop, assignment = self._shop, self._assignment
        key = ("gates", assignment.subject, blake2_256(repr((assignment, self._work)).encode()))
        while True:
            result = shop.adviser.jobs.run(
                key, lambda: check(assignment.site()), self._head.time_s, shop.gate_latency_s
            )
            if result is not None:
                return result
            yield Busy(f"the gates have {self._name}")

    def _heed_council(self) -> None:
        if refusals := self._shop.history.refusals(self._assignment.subject, self._head):
            raise Refused("council", refusals[-1].reason)

    def _record(self, refusal: Refused) -> Submit:
        assignment = self._assignment
        refused = RefusedAttempt(
            component=assignment.component.name,
            attempt=assignment.attempt,
            milestone=assignment.milestone,
            builder=self._builder,
            gate=refusal.gate,
            reason=refusal.reason,
            work=self._work,
        )
        return record_refusal(self._shop.folder, assignment.build, refused, final=refusal.gate == GAP_REPORT)
