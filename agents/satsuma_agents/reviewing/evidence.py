"""Reads what happened in a period, and what stands in an operation's way now, from the chains."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import JsonValue

from satsuma_agents.building.abi import Entry
from satsuma_agents.building.documents import release_of
from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.records import field_of
from satsuma_agents.operating.briefs import readings_of
from satsuma_agents.policy.document import Policy, policy_in
from satsuma_agents.policy.expression import PolicyError
from satsuma_agents.policy.readings import ChainReadings
from satsuma_agents.policy.situation import Situation
from satsuma_agents.roles.evidence import Act, Conditions, Evidence, Finding, MandateEvent
from satsuma_runtime import (
    Basis,
    Chain,
    Hash,
    Head,
    Operation,
    Review,
    Satsuma,
    Target,
    Terms,
    to_hex,
)
from satsuma_runtime.evm import logs_in
from satsuma_runtime.ismp import Ismp

MAX_BLOCKS = 300
MAX_ACTS = 40
MAX_EVENTS = 120
MAX_TEXT_CHARS = 2_000
MAX_NOTE_CHARS = 300
RELAYER_GRACE_S = 20

_BASES = {
    Basis.AT_CLOSE: "at the close",
    Basis.LEVEL: "at the period's end",
    Basis.GROWTH: "during the period",
}


class Witness:
    def __init__(self, satsuma: Satsuma, tangerine: Chain) -> None:
        self._satsuma, self._tangerine = satsuma, tangerine

    def policy(self, operation: Operation) -> Policy | None:
        with suppress(ValueError):
            return policy_in(self._satsuma.documents[operation.policy.document])
        return None

    def evidence(self, review: Review, operation: Operation, head: Head) -> Evidence:
        acts, events = self._history(review, operation.terms, head)
        now = self._situation(operation, head)
        return Evidence(
            period_s=review.end.time_s - review.start.time_s,
            verdict=review.verdict.value,
            findings=[
                Finding(
                    target=_describe(each.target),
                    value=each.value,
                    verdict=each.verdict.value if each.verdict else None,
                )
                for each in review.findings
            ],
            need=self._text(review.need) if review.need else None,
            closed_because=self._text(operation.closed) if review.final and operation.closed else None,
            acts=acts[-MAX_ACTS:],
            events=events[-MAX_EVENTS:],
            readings=readings_of(now, [*now.policy.shown, *now.policy.counters]) if now else [],
            conditions=self.conditions(operation, head),
        )

    def conditions(self, operation: Operation, head: Head) -> Conditions:
        now = self._situation(operation, head)
        return Conditions(hazards=list(_hazards(now)) if now else [], undelivered=self._undelivered(head))

    def _situation(self, operation: Operation, head: Head) -> Situation | None:
        policy = self.policy(operation)
        return Situation(policy, ChainReadings(self._satsuma, self._tangerine, head)) if policy else None

    def _undelivered(self, head: Head) -> bool:
        """A request stays outstanding for a while after its delivery, so only tangerine can tell."""
        there = Ismp(self._tangerine)
        outstanding = Ismp(self._satsuma).outstanding(there.status().host, head)
        expired = [each.commitment for each in outstanding if each.expired(head.time_s - RELAYER_GRACE_S)]
        return not all(each.received for each in there.progress(expired))

    def _history(self, review: Review, terms: Terms, head: Head) -> tuple[list[Act], list[MandateEvent]]:
        satsuma = self._satsuma
        mandate = satsuma.ledger.contract(terms.mandate_claim, terms.mandate_contract, head)
        entries = self._abi(terms, head)
        acts, events = [], []
        for number in range(max(review.start.block, review.end.block - MAX_BLOCKS), review.end.block):
            block = satsuma.head_at(number)
            happened, after_s = satsuma.events(block), block.time_s - review.start.time_s
            acts += [
                Act(
                    after_s=after_s,
                    action=self._text(each["reasoning"], "action", MAX_NOTE_CHARS),
                    explanation=self._text(each["reasoning"], "explanation", MAX_NOTE_CHARS),
                    reverted=not each["ok"],
                )
                for each in happened
                if each.label == "Operations.Decided"
                and (each["operation"], each["policy_version"]) == (review.operation, review.policy_version)
            ]
            for log in logs_in(happened, mandate.address) if mandate else ():
                for entry in entries:
                    if (fields := entry.read(log)) is not None:
                        shown = {key: _shown(value) for key, value in fields.items()}
                        events.append(MandateEvent(after_s=after_s, event=entry.name, fields=shown))
        return acts, events

    def _abi(self, terms: Terms, head: Head) -> list[Entry]:
        # A vote can attest any document as a release.
        with suppress(ValueError, LookupError):
            if release := release_of(self._satsuma, terms.mandate_claim, head):
                return release.contract(terms.mandate_contract).abi
        return []

    def _text(self, document: Hash, name: str = "reason", most: int = MAX_TEXT_CHARS) -> str:
        return clipped(field_of(self._satsuma, document, name), most)


def _hazards(situation: Situation) -> Iterator[str]:
    for hazard in situation.policy.hazards:
        try:
            if situation.evaluate(hazard.when):
                yield f"{hazard.name}: {hazard.meaning}"
        except PolicyError:
            yield f"{hazard.name} cannot be worked out."


def _describe(target: Target) -> str:
    less = f" less {target.excluding}" if target.excluding else ""
    share = f", in basis points of {target.out_of}," if target.out_of else ""
    ends = ((target.bounds.least, "at least"), (target.bounds.most, "at most"))
    bounds = " and ".join(f"{words} {end}" for end, words in ends if end is not None)
    return f"{target.kpi}{less}{share} {_BASES[target.basis]}: {bounds}"


def _shown(value: object) -> JsonValue:
    if isinstance(value, int):
        return value
    return clipped(to_hex(value) if isinstance(value, bytes) else str(value), MAX_NOTE_CHARS)
