"""What the assessor publishes on chain about a product."""

from functools import lru_cache
from typing import Annotated, Literal

from pydantic import Field

from satsuma_agents.building.plan import ChangePath
from satsuma_agents.building.records import Document, Hex, Record
from satsuma_agents.building.sources import Source
from satsuma_runtime import Cause, FixPath, Head, Issue, Satsuma, Severity

Nullary = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\(\)$")]
Setter = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\(address\)$")]


class Profile(Record):
    """A contract. `claimed` is what its plan or manual says, and `paths` what probing the chain bore out."""

    name: str
    holds_funds: bool
    claimed: list[ChangePath]
    paths: list[FixPath]
    corrections: list[str]


class Property(Record):
    """An invariant: `formula` must never give 0."""

    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$", max_length=30)
    formula: str = Field(max_length=400)
    because: str = Field(max_length=600)


class Signal(Record):
    """An event that is worth a look. If it has a `field`, `reasons` names each value from 0, and those
    that are `ordinary` do not count.
    """

    contract: str
    event: str
    field: str | None
    reasons: list[str]
    ordinary: list[str]


class KeeperCall(Record):
    """A function that anyone may call, and that somebody must whenever the view `when` is true."""

    contract: str
    when: Nullary
    call: Nullary


class Binding(Record):
    """`view` gives the address of `to`, a `<claim>.<contract>` of another product. `setter` changes it."""

    contract: str
    view: Nullary
    to: str
    setter: Setter | None


class Manifest(Document):
    product: str
    release: Hex
    assessor: str
    summary: str
    contracts: list[Profile]
    invariants: list[Property]
    signals: list[Signal]
    keeper_calls: list[KeeperCall]
    bindings: list[Binding]


class Reproducer(Record):
    """Tests that fail on the release. With no `sources`, they are of the component's conformance suite."""

    tests: list[str]
    sources: list[Source]


class IssueReport(Document):
    product: str
    release: Hex
    title: str
    impact: Severity
    confidence: int
    found_by: str
    contract: str | None
    file: str | None
    description: str
    evidence: list[str]
    reproducer: Reproducer | None


class Reviewed(Record):
    """A finding of a code review, and what became of it."""

    report: IssueReport
    key: Hex
    outcome: Literal["filed", "too doubtful", "same as another"]


class CodeReview(Document):
    product: str
    release: Hex
    reviewer: str
    tools: list[str]
    """What each tool ran, and what it found."""
    files: dict[str, str]
    """What the reviewer concluded of each file."""
    findings: list[Reviewed]


class Triage(Document):
    product: str
    number: int
    assessor: str
    seen: list[str]
    cause: Cause
    reason: str


def manifest_of(chain: Satsuma, product: str, at: Head) -> Manifest | None:
    """None until one is adopted, or if a vote adopted a document that is no manifest."""
    record = chain.products.product(product, at)
    return _manifest(chain.documents[record.manifest]) if record and record.manifest else None


def report_of(chain: Satsuma, issue: Issue) -> IssueReport | None:
    """None until a breach is described, or if whoever held the proposer's key filed something else."""
    try:
        return IssueReport.decode(chain.documents[issue.document]) if issue.document else None
    except ValueError:
        return None


@lru_cache(maxsize=16)
def _manifest(content: bytes) -> Manifest | None:
    try:
        return Manifest.decode(content)
    except ValueError:
        return None
