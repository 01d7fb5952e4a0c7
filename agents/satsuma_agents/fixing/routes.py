"""The paths by which an issue could be fixed."""

from satsuma_agents.building.fix import PATHS
from satsuma_agents.ownership.documents import Manifest
from satsuma_agents.ownership.portfolio import Owned
from satsuma_agents.roles.fix_planner import Route
from satsuma_runtime import Claim, FixPath


def routes_for(
    owned: Owned, manifest: Manifest, contract: str | None, claims: dict[str, Claim]
) -> list[Route]:
    """From the manifest, whose paths were probed on chain. With no `contract` known, those of any."""
    dependents = [name for name, claim in claims.items() if set(claim.requires) & set(owned.record.claims)]
    routes = []
    for declared, path in PATHS.items():
        names = [each.name for each in manifest.contracts if declared in each.paths]
        holds_funds = any(each.holds_funds for each in manifest.contracts if each.name in names)
        if not names or (contract in owned.contracts and contract not in names):
            continue
        if declared is FixPath.REDEPLOY and holds_funds:
            continue
        routes.append(
            Route(
                path=path,
                may_replace=names,
                moves_funds=holds_funds and declared is FixPath.MIGRATE,
                dependents=[] if declared is FixPath.UPGRADE else dependents,
            )
        )
    return routes
