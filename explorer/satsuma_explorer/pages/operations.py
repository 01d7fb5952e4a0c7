"""Operations, their policies, their reviews and their swaps."""

from satsuma_explorer.governance import motion_behind, read_policy
from satsuma_explorer.messages import effects_of
from satsuma_explorer.pages import NUMBER, PAGE_SIZE, Values, Visit, existing, page
from satsuma_explorer.swaps import read_swap, read_swaps


@page("/operations")
def operations(visit: Visit) -> Values:
    home, at = visit.site.home, visit.site.at
    numbers = range(home.query("Operations", "OperationCount", at=at))
    return {
        "operations": visit.numbered(numbers, lambda ns: [(n, home.operations.operation(n, at)) for n in ns])
    }


@page(f"/operations/{NUMBER}")
def operation(visit: Visit) -> Values:
    site, number = visit.site, visit.number
    record = existing(site.home.operations.operation(number, site.at), f"operation {number}")
    versions = range(record.policy_version, 0, -1)[:PAGE_SIZE]
    opened = [
        each.event["review"] for each in site.index.latest(f"operation {number} Reviews.Opened", PAGE_SIZE)
    ]
    return {
        "operation": record,
        "reviews": [(each, site.home.reviews.review(each, site.at)) for each in opened],
        "budget": site.home.treasury.operation_budget(number, site.at),
        "policies": [policy for version in versions if (policy := read_policy(site, number, version))],
        "decisions": visit.entries(f"operation {number} Operations.Decided"),
    }


@page(f"/operations/{NUMBER}/policies/{{version:[0-9]{{1,9}}}}")
def policy(visit: Visit) -> Values:
    version = int(visit.parts["version"])
    found = read_policy(visit.site, visit.number, version)
    return {"policy": existing(found, f"version {version} of a policy for operation {visit.number}")}


@page(f"/reviews/{NUMBER}")
def review(visit: Visit) -> Values:
    site, tag = visit.site, f"review {visit.number}"
    existing(site.index.first(tag), tag)
    concluded = site.index.first(f"{tag} Reviews.Concluded")
    return {
        "review": site.home.reviews.review(visit.number, site.at),
        "motion": concluded and motion_behind(site, concluded),
        "entries": site.index.earliest(tag, PAGE_SIZE),
    }


@page("/swaps")
def swaps(visit: Visit) -> Values:
    numbers = range(1, visit.site.index.length("swap") + 1)
    return {"swaps": visit.numbered(numbers, lambda shown: read_swaps(visit.site, shown))}


@page(f"/swaps/{NUMBER}")
def swap(visit: Visit) -> Values:
    site = visit.site
    found = existing(read_swap(site, visit.number), f"swap {visit.number}")
    decided = found.decision and found.decision.event
    delivery = found.instruction and found.instruction.delivery
    return {
        "swap": found,
        "policy": decided and read_policy(site, decided["operation"], decided["policy_version"]),
        "effects": effects_of(site.index, delivery) if delivery else [],
    }
