"""What an operation is judged by, and how the readings at the two ends of a period become a verdict."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

from satsuma_pallets.governance.authority import Name
from satsuma_pallets.governance.views import Bounds, ViewInput
from satsuma_pallets.primitives.types import U256, Record

BPS = 10_000
MIN_SAMPLE = 3
MAX_VALUE = 2**256 - 1

Readings = Mapping[str, int | None]


class Basis(IntEnum):
    """`AtClose` is the reading once the operator has closed, and `Level` that at the end of each period.
    `Growth` is the rise during the period.
    """

    AtClose = 0
    Level = 1
    Growth = 2


class Verdict(IntEnum):
    Met = 0
    Missed = 1
    TooLittleEvidence = 2


class OwnKpi(Record):
    """A view of the mandate, which the chain reads at each end of a period."""

    name: Name
    input: ViewInput


class Target(Record):
    """The KPI, less `excluding`, and in basis points of `out_of`. All three are taken on one basis."""

    kpi: Name
    basis: Basis
    bounds: Bounds
    excluding: Name | None = None
    out_of: Name | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.kpi, self.excluding, self.out_of) if name is not None]


class Finding(Record):
    """`verdict` is None for a target that only the close will decide."""

    target: Target
    value: U256 | None
    verdict: Verdict | None


def find(target: Target, start: Readings, end: Readings, whole: bool, final: bool) -> Finding:
    """`whole` is false if the operator did not have a full period in which to act."""
    value = _measure(target, start, end)
    if target.basis is Basis.AtClose and not final:
        return Finding(target, value, None)
    if target.bounds.hold(value):
        return Finding(target, value, Verdict.Met)
    is_count = target.basis is Basis.Growth and target.out_of is None
    if value is None or (is_count and not whole and value < (target.bounds.least or 0)):
        return Finding(target, value, Verdict.TooLittleEvidence)
    return Finding(target, value, Verdict.Missed)


def verdict_of(findings: Sequence[Finding]) -> Verdict:
    """One miss is a miss. Otherwise the targets for the close decide once they are judged."""
    judged = [each for each in findings if each.verdict is not None]
    if any(each.verdict is Verdict.Missed for each in judged):
        return Verdict.Missed
    deciding = [each for each in judged if each.target.basis is Basis.AtClose] or judged
    met = deciding and all(each.verdict is Verdict.Met for each in deciding)
    return Verdict.Met if met else Verdict.TooLittleEvidence


def _measure(target: Target, start: Readings, end: Readings) -> int | None:
    taken = {}
    for name in target.names:
        before, after = start[name] if target.basis is Basis.Growth else 0, end[name]
        if before is None or after is None or after < before:  # A count that falls has been reset.
            return None
        taken[name] = after - before
    value = taken[target.kpi] - (0 if target.excluding is None else taken[target.excluding])
    if value < 0:
        return None
    if target.out_of is None:
        return value
    sample = taken[target.out_of]
    return min(value * BPS // sample, MAX_VALUE) if sample >= MIN_SAMPLE else None
