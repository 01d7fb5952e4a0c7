"""All that the chain says of a product, read at one block."""

from dataclasses import dataclass

from satsuma_agents.building.documents import interface_of
from satsuma_agents.building.release import Release
from satsuma_agents.building.sources import Source
from satsuma_agents.loop.situation import read_charter
from satsuma_agents.ownership.documents import IssueReport, report_of
from satsuma_runtime import Hash, Head, Issue, Satsuma


@dataclass(frozen=True)
class Version:
    """A release, with the ledger's number for its build."""

    build: int
    document: Hash
    release: Release


@dataclass(frozen=True)
class Story:
    """`proposed` are fixes that are before the council. `library` is what the sources may import."""

    product: str
    summary: str
    library: list[Source]
    deployed: list[Version]
    proposed: list[Version]
    issues: dict[int, tuple[Issue, IssueReport | None]]


def proposed_releases(chain: Satsuma, head: Head) -> dict[int, Hash]:
    """By build: the release that an open proposal would attest."""
    payloads = [chain.governor.payload(index, head) for index in chain.governor.open_proposals(head)]
    calls = [call for payload in payloads if payload for call in payload.calls]
    return {call["build"]: call["release"] for call in calls if call.label == "Ledger.attest"}


def read_story(chain: Satsuma, product: str, head: Head) -> Story:
    charter, interface = read_charter(chain, head), interface_of(chain, product, head)
    component = charter.provider(product)
    builds = {index: each for index, each in chain.ledger.builds(head).items() if each.provides[0] == product}
    proposed = {index: each for index, each in proposed_releases(chain, head).items() if index in builds}
    return Story(
        product=product,
        summary=component.summary if component else "",
        library=[*charter.library, *([interface.file] if interface else [])],
        deployed=_versions(chain, {index: each.release for index, each in builds.items() if each.release}),
        proposed=[each for each in _versions(chain, proposed) if each.release.change],
        issues={
            index: (issue, report_of(chain, issue))
            for index, issue in chain.issues.issues(head).items()
            if issue.product == product
        },
    )


def _versions(chain: Satsuma, documents: dict[int, Hash]) -> list[Version]:
    """Whoever holds the proposer's key can name anything as a release, and that is left out."""
    versions = []
    for build, document in documents.items():
        try:
            versions.append(Version(build, document, Release.decode(chain.documents[document])))
        except (ValueError, KeyError):
            continue
    return versions
