"""The council: each seat judges a matter alone, and votes with its own key."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from satsuma_agents.loop.dossier import Matter, seat_brief
from satsuma_agents.loop.history import History
from satsuma_agents.loop.records import Reasoning
from satsuma_agents.loop.situation import pinned
from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.roles.seats import SEATS, Ballot, SeatBrief
from satsuma_runtime import (
    Chain,
    Governor,
    Hash,
    Head,
    Key,
    Proposal,
    Refused,
    Registry,
    Satsuma,
    Signer,
    Stage,
    batch_all,
    blake2_256,
)

MAJORITY = 2
MAX_LOOK_BACK = 32
MAX_TIE_S = 1_800
"""How long two seats that disagree wait for the third."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Deliberation:
    """Each seat's answer so far. None while a seat is still thinking."""

    brief: SeatBrief
    answers: tuple[Answered[Ballot] | Unanswered | None, ...]

    @property
    def ballots(self) -> list[Ballot]:
        return [each.answer for each in self.answers if isinstance(each, Answered)]

    @property
    def over(self) -> bool:
        """Two seats that agree need not wait for the third."""
        votes = [ballot.vote for ballot in self.ballots]
        return max(votes.count("aye"), votes.count("nay")) >= MAJORITY or None not in self.answers

    @property
    def tied(self) -> bool:
        return len(self.ballots) == MAJORITY and not self.over

    @property
    def silences(self) -> list[str]:
        seats = zip(SEATS, self.answers, strict=True)
        return [f"{seat.name}: {each.reason}" for seat, each in seats if isinstance(each, Unanswered)]


class Council:
    """The loop has a draft deliberated before submitting it, so that no seat can miss the voting window.

    Any other proposal that appears on chain is judged in the same way from the moment that it is seen.
    """

    def __init__(self, chain: Satsuma, remote: Chain, keys: Sequence[Key], adviser: Adviser) -> None:
        self._chain, self._remote, self._adviser = chain, remote, adviser
        self._signers = [Signer(chain, key) for key in keys]
        self._history = History(chain)
        self._first_unsettled = 0

    def deliberate(self, matter: Matter, head: Head) -> Deliberation:
        """For the loop's own drafts, whose gates and rehearsals it has run itself."""
        governor = self._chain.governor
        index, payload_hash = governor.proposal_count(head), governor.payload_hash(matter.payload, head)
        key = self._key(index, matter.subject, blake2_256(matter.case), payload_hash, head)
        deliberation = self._ask(
            key, partial(seat_brief, self._chain, self._remote, matter, head, head), head
        )
        if deliberation.tied and self._tied_for_s(key, head) >= MAX_TIE_S:
            late = Unanswered(f"it did not break a tie within {MAX_TIE_S} s")
            return replace(deliberation, answers=tuple(each or late for each in deliberation.answers))
        return deliberation

    def step(self, head: Head) -> None:
        """Cast the votes that are ready. A seat that gave no answer abstains."""
        count = self._chain.governor.proposal_count(head)
        earliest = max(self._first_unsettled, count - MAX_LOOK_BACK)
        unsettled = [index for index in range(earliest, count) if not self._vote_on(index, head)]
        self._first_unsettled = min(unsettled, default=count)

    def _vote_on(self, index: int, head: Head) -> bool:
        """True once no seat has anything left to do about this proposal."""
        proposal = self._chain.governor.proposal(index, head)
        assert proposal is not None
        waiting = set(range(len(SEATS))) - {vote.seat for vote in proposal.votes}
        if not waiting or head.number >= proposal.voting_ends_at or proposal.stage is Stage.CANCELLED:
            return True
        key = self._key(index, proposal.subject, proposal.document, proposal.payload_hash, head)
        try:
            deliberation = self._ask(key, partial(self._brief_from_chain, index, proposal, head), head)
        except (ValueError, LookupError, RecursionError) as error:
            log.warning("the seats abstain on proposal %d, which cannot be read: %r", index, error)
            return True
        for seat in sorted(waiting):
            answer, signer = deliberation.answers[seat], self._signers[seat]
            if isinstance(answer, Answered) and signer.idle(head):
                ballot = answer.answer
                reasoning = Reasoning(
                    seat=SEATS[seat].name,
                    mind=answer.mind,
                    prompt_hash=answer.prompt_hash,
                    simulation_failure=deliberation.brief.simulation.failure,
                    **dict(ballot),
                ).encode()
                aye, document = ballot.vote == "aye", blake2_256(reasoning)
                vote = Governor.vote(index, proposal.payload_hash, aye, ballot.confidence, document)
                try:
                    signer.submit(batch_all([Registry.publish(reasoning), vote]), head)
                except Refused as refusal:  # A thief has its key, or its fees. The others must still vote.
                    log.info("the %s cannot vote on proposal %d: %s", SEATS[seat].name, index, refusal)
        return all(isinstance(deliberation.answers[seat], Unanswered) for seat in waiting)

    def _brief_from_chain(self, index: int, proposal: Proposal, head: Head) -> SeatBrief:
        payload = self._chain.governor.payload(index, head)
        assert payload is not None
        matter = Matter(proposal.subject, self._chain.documents[proposal.document], payload, own=False)
        return seat_brief(
            self._chain, self._remote, matter, head, self._chain.head_at(proposal.proposed_at - 1)
        )

    def _key(self, index: int, subject: str, case: Hash, payload: Hash, head: Head) -> str:
        """A deliberation serves one proposal. The same bytes, submitted again, are another matter."""
        previous = self._history.last_judged(subject, head, index)
        return f"council:{subject}:{previous}:{case.hex()}:{payload.hex()}"

    def _tied_for_s(self, key: str, head: Head) -> int:
        journal, note = self._adviser.journal, f"{key}:tied since"
        if (since_s := journal.recall(note)) is None:
            journal.note(note, since_s := str(head.time_s))
        return head.time_s - int(since_s)

    def _ask(self, key: str, make: Callable[[], SeatBrief], head: Head) -> Deliberation:
        brief = pinned(self._adviser.journal, key, SeatBrief, make)
        return Deliberation(brief, tuple(self._adviser.ask(seat, brief, head.time_s) for seat in SEATS))
