"""What Satsuma is for, how far it has got, and what that has cost."""

from collections.abc import Iterator
from contextlib import suppress

from satsuma_explorer.charts import Charts
from satsuma_explorer.governance import read_motions
from satsuma_explorer.mandate import RESULTS
from satsuma_explorer.pages import HASH, Missing, Values, Visit, page
from satsuma_explorer.site import Site
from satsuma_explorer.swaps import read_swaps
from satsuma_runtime import Address, Reverted

_LATEST = 6


@page("/")
def overview(visit: Visit) -> Values:
    site = visit.site
    swaps, proposals = site.index.length("swap"), site.home.governor.proposal_count(site.at)
    return standing(site) | {
        "swaps": read_swaps(site, range(swaps, 0, -1)[:_LATEST]),
        "motions": read_motions(site, range(proposals)[::-1][:_LATEST]),
        "entries": site.index.latest("story", _LATEST + 2),
    }


@page("/timeline")
def timeline(visit: Visit) -> Values:
    return {"entries": visit.entries("story")}


@page("/costs")
def costs(visit: Visit) -> Values:
    return spending(visit.site)


@page(f"/documents/{HASH}")
def document(visit: Visit) -> Values:
    found = visit.site.document(visit.hash)
    if found.content is None:
        raise Missing("The node has no document with this hash.")
    return {"document": found, "entries": visit.entries(visit.hash)}


def standing(site: Site) -> Values:
    """The objective, the key results, the position and the charts."""
    registry, at = site.home.registry, site.at
    return {
        "objective": registry.objective(at),
        "loop_report": registry.loop_report(at),
        "key_results": [(each, site.home.kpi.value(each.name, at)) for each in registry.key_results(at)],
        "results": {name: site.index.length(name) for name in RESULTS},
        "holdings": dict(_holdings(site)),
        "charts": Charts(site),
    }


def spending(site: Site) -> Values:
    treasury = site.home.treasury
    return {
        "spending": site.spending() if site.spending else None,
        "units_spent": treasury.spent(site.at),
        "units_free": treasury.free(site.at),
    }


def _holdings(site: Site) -> Iterator[tuple[Address, int]]:
    """The books of the newest operation's mandate, wherever a fix may have moved it."""
    home, at = site.home, site.at
    newest = home.operations.operation(max(home.query("Operations", "OperationCount", at=at) - 1, 0), at)
    if newest and (
        books := home.ledger.contract(newest.terms.mandate_claim, newest.terms.mandate_contract, at)
    ):
        with suppress(Reverted):
            for token in home.evm.view(books.address, "tokens()(address[])", at=at):
                yield token, home.evm.view(books.address, "recorded(address)(uint256)", token, at=at)
