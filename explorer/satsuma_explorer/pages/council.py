"""Proposals, and the claims and builds that they commission."""

from satsuma_explorer.builds import changes_of, read_release
from satsuma_explorer.governance import read_motion, read_motions
from satsuma_explorer.pages import NUMBER, Values, Visit, existing, page


@page("/proposals")
def proposals(visit: Visit) -> Values:
    site = visit.site
    numbers = range(site.home.governor.proposal_count(site.at))
    return {"motions": visit.numbered(numbers, lambda shown: read_motions(site, shown))}


@page(f"/proposals/{NUMBER}")
def proposal(visit: Visit) -> Values:
    return {"motion": existing(read_motion(visit.site, visit.number), f"proposal {visit.number}")}


@page("/claims")
def claims(visit: Visit) -> Values:
    home, at = visit.site.home, visit.site.at
    numbers = range(home.query("Ledger", "BuildCount", at=at))
    return {
        "claims": home.ledger.claims(at),
        "builds": visit.numbered(numbers, lambda shown: [(n, home.ledger.build(n, at)) for n in shown]),
    }


@page(f"/builds/{NUMBER}")
def build(visit: Visit) -> Values:
    site = visit.site
    record = existing(site.home.ledger.build(visit.number, site.at), f"build {visit.number}")
    return {
        "build": record,
        "changes": changes_of(site, visit.number),
        "release": read_release(site, record),
        "refusals": list(map(site.document, record.refusals)),
    }
