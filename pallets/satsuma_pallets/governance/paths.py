"""Which ways of replacing a contract are safe, judged by what its own chain attested of it."""

from satsuma_pallets.governance.claims import Contract
from satsuma_pallets.governance.ownership import FixPath


def impossible(path: FixPath, contract: Contract) -> str | None:
    """Why the contract cannot take this path, if it cannot."""
    if path is FixPath.Redeploy:
        return f"{contract.name} holds funds, which a redeployment would strand" if contract.custody else None
    if not contract.fingerprint.governed:
        return f"governance has no power over {contract.name}"
    if path is FixPath.Upgrade and contract.fingerprint.implementation is None:
        return f"{contract.name} is not behind a proxy"
    return None


def departure(path: FixPath, old: Contract, new: Contract) -> str | None:
    """How putting `new` in the place of `old` departs from the path, if it does."""
    if (new.claim, new.site, new.custody) != (old.claim, old.site, old.custody):
        return f"{old.name} must keep its claim, its chain and its custody"
    if path is not FixPath.Upgrade:
        return f"{old.name} is still at the same address" if new.place == old.place else None
    if new.fingerprint.code != old.fingerprint.code:
        return f"an upgrade must keep the address of {old.name}"
    if new.fingerprint.implementation in (None, old.fingerprint.implementation):
        return f"{old.name} has no new implementation"
    return None
