"""View calls that the chain evaluates for itself: what key results, KPIs and ceilings are made of."""

from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Address
from satsuma_runtime.values import Case


class Site(StrEnum):
    """One of the two chains."""

    SATSUMA = "Satsuma"
    TANGERINE = "Tangerine"


@dataclass(frozen=True)
class AtAddress(Case):
    site: Site
    address: Address


@dataclass(frozen=True)
class AtClaim(Case):
    """Wherever the ledger says that this contract of a claim is now."""

    claim: str
    contract: str


@dataclass(frozen=True)
class View:
    """`input` comes from `abi.encode_call`. The view's value is the first word that it returns."""

    target: AtAddress | AtClaim
    input: bytes


@dataclass(frozen=True)
class Bounds:
    """An inclusive range, open at an end that is None."""

    least: int | None = None
    most: int | None = None

    def hold(self, value: int | None) -> bool:
        """An unreadable value, None, is within no bounds."""
        if value is None or (self.least is not None and value < self.least):
            return False
        return self.most is None or value <= self.most


@dataclass(frozen=True)
class Condition:
    view: View
    bounds: Bounds
