"""The assessor's workstreams, in the order in which the loop takes them up."""

from satsuma_agents.loop.work import Workstream
from satsuma_agents.minds import Adviser
from satsuma_agents.ownership.audits import Audits
from satsuma_agents.ownership.manifests import Manifests
from satsuma_agents.ownership.portfolio import Portfolio
from satsuma_agents.ownership.triage import Signals
from satsuma_agents.ownership.upkeep import Keeper, Rebinding, Resumption
from satsuma_runtime import Chain, Key, Satsuma


def ownership(home: Satsuma, remote: Chain, keeper: Key, adviser: Adviser) -> list[Workstream]:
    """`keeper` needs fees on both chains and nothing else."""
    portfolio = Portfolio(home, remote, adviser)
    return [
        Keeper(portfolio, keeper),
        Audits(portfolio),
        Signals(portfolio),
        Manifests(portfolio),
        Rebinding(portfolio),
        Resumption(portfolio),
    ]
