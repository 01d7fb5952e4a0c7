"""One attempt, from the builder's answer to a proposal or a recorded refusal.

It runs as a generator that yields wherever it would wait. Nothing is lost with it: answers are in
the journal, gate results in the cache and contracts on chain, so a new one arrives at the same place.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import TypeVar

from satsuma_agents.building import gates, migration
from satsuma_agents.building.assignment import Assignment
from satsuma_agents.building.candidate import Candidate, vet
from satsuma_agents.building.deployer import Deployer
from satsuma_agents.building.documents import PublishedInterface, RefusedAttempt
from satsuma_agents.building.drafts import attestation_drafts, interface_draft
from satsuma_agents.building.errors import Refused, ToolchainError
from satsuma_agents.building.refusals import record_refusal
from satsuma_agents.building.release import TAKEOVER, Release
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Product
from satsuma_agents.journal import Outcome
from satsuma_agents.loop.history import History
from satsuma_agents.loop.work import Blocked, Busy, Draft, Submit, Work
from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.roles import Answer, Brief, Role
from satsuma_agents.roles.builder import BUILDER, assemble
from satsuma_agents.roles.security_reviewer import SECURITY_REVIEWER, Review
from satsuma_runtime import Chain, Head, Satsuma, blake2_256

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
        self._head, fix = head, self._assignment.fix
        lead = migration.lead_of(fix.deployed) if fix and fix.path == "migration" else None
        if lead and (work := migration.see_through(self._shop.satsuma, lead, self._assignment.subject, head)):
            return work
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
        work, summary = yield from self._hand_in()
        assignment, self._work = self._assignment, work
        self._heed_council()
        assert self._builder is not None
        if not isinstance(work, Product):
            file = yield from self._gate(lambda site: gates.check_interface(site, work))
            interface = PublishedInterface(
                component=assignment.component.name, builder=self._builder, file=file
            )
            return interface_draft(assignment, interface, summary)
        candidate = yield from self._gate(lambda site: vet(assignment, site, work))
        reviewed = (yield from self._review(candidate.checked)) if candidate.checked else None
        return (yield from self._deploy(candidate, candidate.release(self._builder, reviewed), summary))

    def _hand_in(self) -> Waiting[tuple[Product | list[Source], str]]:
        """The work, and its author's summary of it."""
        assignment = self._assignment
        if assignment.existing:
            self._builder = TAKEOVER
            required = [
                s for s in assignment.ground.charter.library if s.path == assignment.component.interface_path
            ]
            work = required if assignment.milestone == "interface" else assignment.existing
            return work, "This is the charter's own code, unchanged."
        brief = assignment.builder_brief()
        delivered = yield from self._ask(BUILDER, brief, "builder")
        self._builder = delivered.mind
        if delivered.answer.gap_report is not None:
            raise Refused(GAP_REPORT, delivered.answer.gap_report)
        return assemble(brief, delivered.answer), delivered.answer.summary

    def _review(self, checked: gates.Checked) -> Waiting[Answered[Review]]:
        reviewed = yield from self._ask(SECURITY_REVIEWER, self._assignment.review_brief(checked), "reviewer")
        if blocking := [concern for concern in reviewed.answer.concerns if concern.blocks]:
            found = [f"{c.severity}, {c.location}: {c.problem} Remedy: {c.remedy}" for c in blocking]
            raise Refused("review", "\n".join([self._assignment.promise, "The review blocks it:", *found]))
        return reviewed

    def _deploy(self, candidate: Candidate, release: Release, summary: str) -> Waiting[Draft]:
        shop, deployment = self._shop, candidate.deployment
        shop.deployer.rehearse(deployment)
        yield from shop.deployer.deploy(deployment)
        prints = {c.step.name: shop.deployer.fingerprint(candidate.built, c) for c in deployment.contracts}
        setbacks = []
        for draft in attestation_drafts(self._assignment, release, deployment, prints, summary):
            preview = shop.satsuma.governor.preview(draft.payload, shop.tangerine, documents=draft.documents)
            if preview.setback is None:
                return draft
            setbacks.append(preview.setback.explain(deployment.errors))
        raise Refused("rehearsal", f"The attestation would fail: {'; or '.join(dict.fromkeys(setbacks))}")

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
        # Nobody rewrites code that is taken over, so only what may go otherwise next time is tried again.
        hopeless = assignment.existing is not None and refusal.gate not in ("deploy", "council")
        final = hopeless or refusal.gate == GAP_REPORT
        return record_refusal(self._shop.folder, assignment.build, refused, final=final)
