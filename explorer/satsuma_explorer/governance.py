"""Proposals and policies, each with the documents that explain it."""

from dataclasses import dataclass
from functools import cached_property

from satsuma_explorer.documents import DiffLine, Document, diff
from satsuma_explorer.index import Entry
from satsuma_explorer.site import SEATS, Site
from satsuma_runtime import Payload, Proposal, Vote

_MAX_HISTORY = 50


@dataclass(frozen=True)
class Ballot:
    """`vote` is None if the seat cast none."""

    seat: str
    vote: Vote | None
    reasoning: Document | None


@dataclass(frozen=True)
class Motion:
    """A proposal, with its case and its votes."""

    site: Site
    number: int
    proposal: Proposal

    @property
    def case(self) -> Document:
        return self.site.document(self.proposal.document)

    @property
    def title(self) -> str:
        return self.case.text("title", self.proposal.subject)

    @property
    def payload(self) -> Payload | None:
        return self.site.home.governor.payload(self.number, self.site.at)

    @property
    def ballots(self) -> list[Ballot]:
        cast = {vote.seat: vote for vote in self.proposal.votes}
        votes = [(name, cast.get(seat)) for seat, name in enumerate(SEATS)]
        return [
            Ballot(name, vote, self.site.document(vote.reasoning) if vote else None) for name, vote in votes
        ]

    @property
    def history(self) -> list[Entry]:
        return self.site.index.earliest(f"proposal {self.number}", _MAX_HISTORY)


@dataclass(frozen=True)
class PolicyVersion:
    site: Site
    operation: int
    version: int
    adoption: Entry

    @property
    def path(self) -> str:
        return f"/operations/{self.operation}/policies/{self.version}"

    @property
    def document(self) -> Document:
        return self.site.document(self.adoption.event["policy"])

    @cached_property
    def motion(self) -> Motion | None:
        return motion_behind(self.site, self.adoption)

    @cached_property
    def text(self) -> str:
        return self.document.laid_out("policy")

    @cached_property
    def changes(self) -> list[DiffLine]:
        """From the version before."""
        earlier = read_policy(self.site, self.operation, self.version - 1)
        return diff(earlier.text, self.text) if earlier else []


def read_motion(site: Site, number: int) -> Motion | None:
    proposal = site.home.governor.proposal(number, site.at)
    return Motion(site, number, proposal) if proposal else None


def read_motions(site: Site, numbers: range) -> list[Motion]:
    return [motion for number in numbers if (motion := read_motion(site, number))]


def motion_behind(site: Site, entry: Entry) -> Motion | None:
    """The proposal whose calls emitted this event: the Governor moves it on once they have run."""
    moved = site.index.following(entry, ["Governor.Moved"])
    return read_motion(site, moved.event["proposal"]) if moved else None


def read_policy(site: Site, operation: int, version: int) -> PolicyVersion | None:
    adoption = site.index.first(f"policy {operation} {version}")
    return PolicyVersion(site, operation, version, adoption) if adoption else None
