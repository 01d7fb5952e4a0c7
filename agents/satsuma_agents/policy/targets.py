"""The part of a policy that the chain measures. The docstrings are the writer's reference."""

from typing import Annotated, Literal

from pydantic import StringConstraints

import satsuma_runtime as chain
from satsuma_agents.roles import Form

KpiName = Annotated[str, StringConstraints(pattern=r"^[ -~]+$", max_length=64)]
View = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\(\)$", max_length=64)]


class OwnKpi(Form):
    """Something more for the chain to measure, which targets may then name."""

    name: KpiName
    view: View
    """A view of the mandate that takes no arguments, such as `paidCount()`."""

    def on_chain(self) -> chain.OwnKpi:
        return chain.OwnKpi(self.name, chain.abi.encode_call(self.view))


class Target(Form):
    """What the operation is judged by."""

    kpi: KpiName
    """A key result, another of the chain's KPIs or one of the policy's own, by its name."""
    direction: Literal["at_least", "at_most"]
    value: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,77}$")]
    basis: Literal["at_close", "level", "growth"] = "at_close"
    """The reading once the operator has closed, the reading at each period's end, or its rise in a period."""
    excluding: KpiName | None = None
    """A KPI to subtract, on the same basis."""
    out_of: KpiName | None = None
    """A KPI to divide by, on the same basis. `value` is then in basis points."""

    def names(self) -> list[str]:
        return [name for name in (self.kpi, self.excluding, self.out_of) if name]

    def on_chain(self) -> chain.Target:
        bounds = chain.Bounds(**{self.direction.removeprefix("at_"): int(self.value)})
        return chain.Target(self.kpi, chain.Basis[self.basis.upper()], bounds, self.excluding, self.out_of)
