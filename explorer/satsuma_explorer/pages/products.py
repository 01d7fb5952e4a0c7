"""Products, their invariants and their issues."""

from collections.abc import Iterable

from pydantic import BaseModel

from satsuma_explorer.builds import changes_of
from satsuma_explorer.pages import NUMBER, PAGE_SIZE, Values, Visit, existing, page
from satsuma_explorer.site import Site
from satsuma_runtime import Issue


class _Invariant(BaseModel):
    name: str
    formula: str
    because: str


class _Profile(BaseModel):
    name: str
    holds_funds: bool
    paths: list[str]
    corrections: list[str]


class _Manifest(BaseModel):
    contracts: list[_Profile]
    invariants: list[_Invariant]


@page("/products")
def products(visit: Visit) -> Values:
    site, facade = visit.site, visit.site.home.products
    numbers = range(site.home.query("Issues", "IssueCount", at=site.at))
    return {
        "products": [(n, each, facade.checkups(n, site.at)) for n, each in facade.products(site.at).items()],
        "issues": visit.numbered(numbers, lambda shown: read_issues(site, shown)),
    }


@page("/products/{name}")
def product(visit: Visit) -> Values:
    site, name, facade = visit.site, visit.parts["name"], visit.site.home.products
    record = existing(facade.product(name, site.at), f"product {name[:80]}")
    document = site.document(record.manifest) if record.manifest else None
    manifest = document.read(_Manifest) if document else None
    filings = site.index.latest(f"product {name} Issues.Filed", PAGE_SIZE)
    return {
        "product": record,
        "reserve": facade.reserve(name, site.at),
        "audit": site.home.assessments.audit(name, site.at),
        "document": document,
        "profiles": manifest.contracts if manifest else [],
        "invariants": {each.name: each for each in manifest.invariants} if manifest else {},
        "checkups": facade.checkups(name, site.at),
        "issues": read_issues(site, dict.fromkeys(each.event["issue"] for each in filings)),
        "entries": visit.entries(f"product {name}"),
    }


@page(f"/issues/{NUMBER}")
def issue(visit: Visit) -> Values:
    site = visit.site
    record = existing(site.home.issues.issue(visit.number, site.at), f"issue {visit.number}")
    return {
        "issue": record,
        "changes": {} if record.build is None else changes_of(site, record.build),
        "entries": site.index.earliest(f"issue {visit.number}", 2 * PAGE_SIZE),
    }


def read_issues(site: Site, numbers: Iterable[int]) -> list[tuple[int, Issue]]:
    return [(number, found) for number in numbers if (found := site.home.issues.issue(number, site.at))]
