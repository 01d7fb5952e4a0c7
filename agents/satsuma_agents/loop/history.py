"""What has become of the proposals on a subject, read from the chain."""

from dataclasses import dataclass

from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.records import read_explanation
from satsuma_runtime import Head, Proposal, Satsuma, Stage

MAX_REASON_CHARACTERS = 6_000


@dataclass(frozen=True)
class Refusal:
    proposal: int
    reason: str


class History:
    def __init__(self, chain: Satsuma) -> None:
        self._chain = chain

    def is_open(self, subject: str, head: Head) -> bool:
        return any(each.subject == subject for each in self._chain.governor.open_proposals(head).values())

    def refusals(self, subject: str, head: Head) -> list[Refusal]:
        """The proposals that a seat, the guardian or the chain stopped, oldest first."""
        return [
            Refusal(index, clipped(reason, MAX_REASON_CHARACTERS))
            for index, proposal in self._proposals(subject, head).items()
            if (reason := self._reason(proposal))
        ]

    def lapses(self, subject: str, head: Head) -> int:
        """How many proposals expired with nobody against them. That is no judgment on their merits."""
        return sum(map(self._lapsed, self._proposals(subject, head).values()))

    def last_judged(self, subject: str, head: Head, before: int) -> int | None:
        """The latest proposal on the subject, numbered below `before`, that did not merely lapse."""
        proposals = self._chain.governor.on_subject(subject, head).items()
        return max(
            (index for index, each in proposals if index < before and not self._lapsed(each)), default=None
        )

    def _proposals(self, subject: str, head: Head) -> dict[int, Proposal]:
        """Rotating the keys wipes the slate, since a stolen one may have filled it."""
        since, proposals = (
            self._chain.registry.roles_since(head),
            self._chain.governor.on_subject(subject, head),
        )
        return {index: each for index, each in proposals.items() if each.proposed_at > since}

    def _lapsed(self, proposal: Proposal) -> bool:
        return proposal.stage is Stage.EXPIRED and not self._reason(proposal)

    def _reason(self, proposal: Proposal) -> str | None:
        nays = [vote for vote in proposal.votes if not vote.aye]
        passed = len(proposal.votes) - len(nays) >= 2
        if proposal.stage is Stage.CANCELLED:
            return "The guardian cancelled it."
        if proposal.stage is Stage.FAILED:
            why = proposal.setback.explain() if proposal.setback else "its effects were never proven"
            return f"It passed, but failed on chain: {why}"
        if proposal.stage in (Stage.REJECTED, Stage.EXPIRED) and nays and not passed:
            # The two seats that decided. A third nay may come later, and must not change the reason.
            explanations = sorted(read_explanation(self._chain, vote.reasoning) for vote in nays[:2])
            return "The council did not pass it. " + " ".join(explanations)
        return None
