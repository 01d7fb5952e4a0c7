"""The workstream that gathers a product's signals, and has them sorted once there are a few."""

from collections import Counter
from collections.abc import Iterator

from pydantic import Field

from satsuma_agents.building.records import Record
from satsuma_agents.loop.work import Blocked, Busy, Submit, Work
from satsuma_agents.minds import Answered, Unanswered
from satsuma_agents.ownership.documents import IssueReport, Signal, Triage
from satsuma_agents.ownership.filing import LEAST_CONFIDENCE, filing
from satsuma_agents.ownership.portfolio import Owned, Portfolio, ProductWork, chain_of
from satsuma_agents.roles.signal_assessor import (
    SIGNAL_ASSESSOR,
    InvariantState,
    Sighting,
    SignalBrief,
    Sorting,
)
from satsuma_runtime import Assessments, Head, Log, batch_all, blake2_256

ROUND_S = 60
MAX_BLOCKS_A_ROUND = 2_000
ENOUGH = 3
"""Signals with a reason wait until there are this many. One without a reason is sorted at once."""


class _Watch(Record):
    """How far each chain has been read, what has been seen since the last triage, and when to look again."""

    read_to: dict[str, int] = Field(default_factory=dict)
    sightings: list[Sighting] = Field(default_factory=list)
    ordinary: int = 0
    triages: int = 0
    next_s: int = 0

    @property
    def ripe(self) -> bool:
        return sum(each.count if each.reason else ENOUGH for each in self.sightings) >= ENOUGH


class Signals(ProductWork):
    def __init__(self, portfolio: Portfolio) -> None:
        super().__init__(portfolio)
        self._watches: dict[str, _Watch] = {}

    def attend(self, owned: Owned, head: Head) -> Work:
        if owned.manifest is None or not owned.manifest.signals:
            return None
        if owned.name not in self._watches:
            noted = self._adviser.journal.recall(f"signals:{owned.name}")
            self._watches[owned.name] = _Watch.model_validate_json(noted) if noted else _Watch()
        watch = self._watches[owned.name]
        if not watch.ripe and head.time_s >= watch.next_s:
            watch = self._keep(owned, self._gather(owned, owned.manifest.signals, watch, head))
        if not watch.ripe:
            return None
        work = self._sort(owned, watch, head)
        if work is None:
            self._keep(owned, _Watch(read_to=watch.read_to, triages=watch.triages + 1, next_s=watch.next_s))
        return work

    def _keep(self, owned: Owned, watch: _Watch) -> _Watch:
        self._watches[owned.name] = watch
        self._adviser.journal.note(f"signals:{owned.name}", watch.model_dump_json())
        return watch

    def _gather(self, owned: Owned, signals: list[Signal], watch: _Watch, head: Head) -> _Watch:
        seen = Counter({(each.contract, each.event, each.reason): each.count for each in watch.sightings})
        read_to, ordinary = dict(watch.read_to), watch.ordinary
        for name in sorted({each.contract for each in signals} & owned.contracts.keys()):
            contract = owned.contracts[name]
            chain, at = self._portfolio.at(chain_of(contract), head)
            first = watch.read_to.get(chain_of(contract), at.number) + 1
            read_to[chain_of(contract)] = last = min(at.number, first + MAX_BLOCKS_A_ROUND)
            logs = [log for _, log in chain.evm.logs_between(contract.address, first, last)]
            for signal in (each for each in signals if each.contract == name):
                for reason in _reasons(owned, signal, logs):
                    if reason in signal.ordinary:
                        ordinary += 1
                    else:
                        seen[name, signal.event, reason] += 1
        sightings = [
            Sighting(contract=c, event=e, reason=r, count=count) for (c, e, r), count in seen.items()
        ]
        return _Watch(
            read_to=read_to,
            sightings=sightings,
            ordinary=ordinary,
            triages=watch.triages,
            next_s=head.time_s + ROUND_S,
        )

    def _sort(self, owned: Owned, watch: _Watch, head: Head) -> Work:
        brief = SignalBrief(
            product=owned.name,
            specification=owned.specification(self._portfolio.charter(head)),
            manual=owned.release.product.manual,
            sightings=watch.sightings,
            ordinary=watch.ordinary,
            invariants=[
                InvariantState(name=each.invariant, health=each.health)
                for each in self._home.products.checkups(owned.name, head)
            ],
        )
        result = self._adviser.ask(SIGNAL_ASSESSOR, brief, head.time_s)
        if result is None:
            return Busy(f"The assessor is sorting the signals of {owned.name}.")
        if isinstance(result, Unanswered):
            return Blocked(f"The signals of {owned.name} were not sorted: {result.reason}")
        return self._record(owned, watch, result, head)

    def _record(self, owned: Owned, watch: _Watch, result: Answered[Sorting], head: Head) -> Submit | None:
        """None once it is on chain."""
        sorting = result.answer
        seen = [
            f"{each.count} of {each.contract}.{each.event}: {each.reason or 'no reason'}"
            for each in watch.sightings
        ]
        triage = Triage(
            product=owned.name,
            number=watch.triages + 1,
            assessor=result.mind,
            seen=seen,
            cause=sorting.cause,
            reason=sorting.reason,
        ).encode()
        if self._home.registry.publication(blake2_256(triage), head):
            return None
        if sorting.impact and sorting.confidence >= LEAST_CONFIDENCE:
            kinds = sorted({f"{each.event}/{each.reason}" for each in watch.sightings})
            report = IssueReport(
                product=owned.name,
                release=owned.release_hash,
                title=f"{sorting.cause.value} behind the signals of {watch.sightings[0].contract}",
                impact=sorting.impact,
                confidence=sorting.confidence,
                found_by=f"signals, sorted by {result.mind}",
                contract=watch.sightings[0].contract,
                file=None,
                description=sorting.reason,
                evidence=seen,
                reproducer=None,
            )
            if submit := filing(self._home, report, blake2_256(f"signals/{kinds}".encode()), head):
                return submit
        calls = [Assessments.record_triage(owned.name, sorting.cause, blake2_256(triage))]
        if sorting.impact and self._home.assessments.audit(owned.name, head).build != owned.record.build:
            calls.append(Assessments.request_review(owned.name))
        return Submit(batch_all(calls), (triage,))


def _reasons(owned: Owned, signal: Signal, logs: list[Log]) -> Iterator[str | None]:
    for entry in (e for e in owned.abi(signal.contract) if (e.type, e.name) == ("event", signal.event)):
        for log in logs:
            if (fields := entry.read(log)) is not None:
                code = fields.get(signal.field) if signal.field else None
                yield None if code is None else dict(enumerate(signal.reasons)).get(code, f"code {code}")
