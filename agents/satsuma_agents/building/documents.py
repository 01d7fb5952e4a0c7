"""What a build publishes on chain. Later attempts, later builds and other roles read it back from there."""

from satsuma_agents.building.records import Document
from satsuma_agents.building.release import Release
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Product
from satsuma_agents.roles.builder import Milestone
from satsuma_runtime import Build, Head, Satsuma


class PublishedInterface(Document):
    component: str
    builder: str
    """The mind that wrote it."""
    file: Source


class RefusedAttempt(Document):
    component: str
    attempt: int
    milestone: Milestone
    builder: str | None
    gate: str
    reason: str
    work: Product | list[Source] | None
    """What was handed in, unless it was nothing or too large to publish."""


def interface_of(chain: Satsuma, claim: str, at: Head) -> PublishedInterface | None:
    """None until the build that provides the claim has published one."""
    build = _build_of(chain, claim, at)
    return PublishedInterface.decode(chain.documents[build.interface]) if build and build.interface else None


def release_of(chain: Satsuma, claim: str, at: Head) -> Release | None:
    """None until the claim is deployed."""
    build = _build_of(chain, claim, at)
    return Release.decode(chain.documents[build.release]) if build and build.release else None


def _build_of(chain: Satsuma, claim: str, at: Head) -> Build | None:
    record = chain.ledger.claim(claim, at)
    return None if record is None or record.build is None else chain.ledger.build(record.build, at)
