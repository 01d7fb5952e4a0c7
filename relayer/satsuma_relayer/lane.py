"""Everything that one chain should hear about the other."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from satsuma_relayer.backlog import Backlog, Entry
from satsuma_relayer.cargo import Cargo
from satsuma_relayer.quarantine import Quarantine
from satsuma_relayer.work import Work, due
from satsuma_runtime import Refused
from satsuma_runtime.ismp import Client, Finality, Ismp, Status, messages

log = logging.getLogger(__name__)

MAX_LAG_BLOCKS = 256
"""An idle client is kept this close, so that one consensus proof can always carry the next request."""
MAX_UPDATES = 4
MAX_PAUSE_STEPS = 63


@dataclass(frozen=True)
class Shipment:
    """A batch that was offered to a chain's pool. Losing a race to another relayer is also a refusal.

    `counts` has any of consensus, deliveries, timeouts, responses and acknowledgements.
    """

    chain: str
    counts: Mapping[str, int]
    refusal: str | None = None

    def __str__(self) -> str:
        contents = ", ".join(f"{kind} {count}" for kind, count in self.counts.items())
        return f"to {self.chain}: {contents}" + (f"; refused: {self.refusal}" if self.refusal else "")


@dataclass(frozen=True)
class Reading:
    """How far one chain is behind the other."""

    chain: str
    waiting: int
    """Requests to it that it has not received."""
    set_aside: int
    """Those among them whose callback has failed, or whose batch the node has dropped."""
    lag_blocks: int
    fault: str | None
    """Why its light client takes no proof."""


class Lane:
    """It waits for no batch to land. Until a chain moves, a step builds the very same extrinsic,
    which the pool holds only once; and a chain passes over whatever it has already settled.
    """

    def __init__(self, chain: Ismp, peer: Ismp, inbound: Backlog, outbound: Backlog, label: bytes) -> None:
        self._chain, self._peer, self._label = chain, peer, label
        self._inbound, self._outbound = inbound, outbound
        self._unanswerable: set[bytes] = set()
        self._quarantine = Quarantine()
        self._next_pause = self._paused_steps = 0
        self._fault: str | None = None

    def step(self, here: Status, there: Status) -> Shipment | None:
        """`here` is the finalised head of this lane's chain, and `there` that of its peer."""
        if self._paused_steps:
            self._paused_steps -= 1
            return None

        entries = [*self._inbound.between(there, here), *self._outbound.between(here, there)]
        self._quarantine.review(entries, self._chain.pooled, here.time_s)
        work, client = self._due(here, there), self._usable_client(here, there)
        updates: list[Finality] = []
        height = None
        if client is not None and (work.needs_proof or _needs_upkeep(client, here, there)):
            updates = self._catch_up(client, here, there)
            height = _provable_height(client, updates)

        if height is None:
            work = Work(get_timeouts=work.get_timeouts)
        elif height != there.number:
            there = self._peer.status(height=height)
            work = self._due(here, there)

        cargo = Cargo(self._chain, self._peer, updates, self._label)
        cargo.load(work, here, there)
        self._unanswerable.update(cargo.unanswerable)
        if not cargo.messages:
            return None
        unsettled = (each for each in entries if not each.progress.received)
        return self._submit(
            cargo, frozenset(e for e in unsettled if e.request.commitment in cargo.commitments), here
        )

    def reading(self, here: Status, there: Status) -> Reading:
        inbound = self._inbound.between(there, here)
        waiting = [each for each in inbound if each.request.height is None and not each.progress.received]
        lag_blocks = max(0, there.number - (here.client.height if here.client else 0))
        set_aside = sum(e.progress.failures > 0 or e.request.commitment in self._quarantine for e in waiting)
        return Reading(here.host, len(waiting), set_aside, lag_blocks, _fault_of(here))

    def _due(self, here: Status, there: Status) -> Work:
        outbound = self._outbound.between(here, there)
        if self._unanswerable:
            self._unanswerable &= {entry.request.commitment for entry in outbound}
        work = due(here, there, self._inbound.between(there, here), outbound, self._unanswerable)
        return self._quarantine.admit(work, here.time_s)

    def _usable_client(self, here: Status, there: Status) -> Client | None:
        client, fault = here.client, _fault_of(here)
        if fault and fault != self._fault:
            log.warning("%s %s of %s: root can call IsmpGrandpa.create_client", here.host, fault, there.host)
        self._fault = fault
        # A client can be ahead of the peer's head as read, if another relayer came between the two reads.
        return client if client and not fault and client.height <= there.number else None

    def _catch_up(self, client: Client, here: Status, there: Status) -> list[Finality]:
        """While the client's latest block can be challenged, another would not be usable any sooner."""
        if client.challenge_period_s and here.time_s - client.updated_at_s <= client.challenge_period_s:
            return []
        updates: list[Finality] = []
        height = client.height
        while height < there.number and len(updates) < MAX_UPDATES:
            updates.append(self._peer.prove_finality(height, there))
            height = updates[-1].height
        return updates

    def _submit(self, cargo: Cargo, carried: frozenset[Entry], here: Status) -> Shipment:
        try:
            submission = self._chain.chain.submit_unsigned(messages.handle(cargo.messages))
        except Refused as refusal:
            # One refusal is usually a lost race. A run of them is a batch that will always fail.
            self._paused_steps = self._next_pause
            self._next_pause = min(2 * self._next_pause + 1, MAX_PAUSE_STEPS)
            return Shipment(here.host, cargo.counts, str(refusal.data or refusal.message))
        self._next_pause = 0
        self._quarantine.watch(submission.hash, carried)
        return Shipment(here.host, cargo.counts)


def _fault_of(here: Status) -> str | None:
    if here.client is None:
        return "has no light client"
    if here.client.frozen:
        return "has frozen its light client"
    return "has an expired light client" if here.time_s >= here.client.expires_at_s else None


def _needs_upkeep(client: Client, here: Status, there: Status) -> bool:
    ageing = client.expires_at_s - here.time_s <= client.unbonding_period_s // 2
    return ageing or there.number - client.height >= MAX_LAG_BLOCKS


def _provable_height(client: Client, updates: list[Finality]) -> int | None:
    """The peer's highest block that proofs may name, once the updates have been applied."""
    return updates[-1].height if updates and not client.challenge_period_s else client.usable_height
