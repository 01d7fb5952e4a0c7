"""The workstream that commissions the takeover of the code that the charter supplies."""

from satsuma_agents.building.errors import clipped
from satsuma_agents.charter import Component
from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.situation import read_charter
from satsuma_agents.loop.work import Blocked, Draft, Work, Workstream
from satsuma_runtime import BuildStage, Head, Ledger, Satsuma

ATTEMPTS = 3


class Takeovers:
    """Comes before `research`, which is asked only when no takeover could be commissioned."""

    def __init__(self, chain: Satsuma, research: Workstream) -> None:
        self._chain, self._research = chain, research

    def next(self, head: Head) -> Work:
        if self._chain.registry.charter(head) is not None:
            existing = [each for each in read_charter(self._chain, head).components if each.existing]
            claims = self._chain.ledger.claims(head) if existing else {}
            for component in existing:
                ready = component.provides[0].name not in claims and claims.keys() >= set(component.requires)
                if ready and (work := self._take_over(component, head)):
                    return work
        return self._research.next(head)

    def _take_over(self, component: Component, head: Head) -> Work:
        """None if it was taken over once, and has since been sunset."""
        chain, provides = self._chain, tuple(claim.name for claim in component.provides)
        earlier = [each for each in chain.ledger.builds(head).values() if each.provides == provides]
        if any(each.stage is BuildStage.DEPLOYED for each in earlier):
            return None
        if earlier:
            refusals = earlier[-1].refusals
            why = clipped(field_of(chain, refusals[-1], "reason"), 3_000) if refusals else "its lease ran out"
            return Blocked(f"The existing {component.name} could not be taken over: {why}")
        budget = min(ATTEMPTS * chain.ledger.attempt_cost(head), chain.treasury.limits(head).max_budget)
        description = (
            f"The charter supplies the code of the {component.name}. It is deployed as it is, with no "
            "builder, test or security review. Then it gets a manifest and a review."
        )
        call = Ledger.commission(provides, component.requires, budget)
        return Draft(f"build:{component.name}", f"Take over the {component.name}", description, (call,))
