"""The workstream that takes commissioned builds to attested deployments."""

from pathlib import Path

from satsuma_agents.building.assignment import milestone_of, read_assignment
from satsuma_agents.building.attempt import Attempt, Workshop
from satsuma_agents.building.deployer import Deployer
from satsuma_agents.building.documents import RefusedAttempt
from satsuma_agents.building.refusals import record_refusal
from satsuma_agents.loop.history import History
from satsuma_agents.loop.situation import read_charter
from satsuma_agents.loop.work import Blocked, Busy, Submit, Work
from satsuma_agents.minds import Adviser
from satsuma_runtime import Build, BuildStage, Chain, Hash, Head, Key, Satsuma

_AttemptKey = tuple[int, BuildStage, int, Hash]


class Builds:
    """Advances every open build whose prerequisites are ready.

    `deployer` needs fees on both chains and nothing else. Refused attempts are written under `folder`.
    `gate_latency_s` is the chain time that a pass through the gates takes at least.
    """

    def __init__(
        self,
        satsuma: Satsuma,
        tangerine: Chain,
        deployer: Key,
        adviser: Adviser,
        history: History,
        folder: Path,
        gate_latency_s: float = 0,
    ) -> None:
        self._chain = satsuma
        self._shop = Workshop(
            satsuma,
            tangerine,
            Deployer(satsuma, tangerine, deployer),
            adviser,
            history,
            folder,
            gate_latency_s,
        )
        self._attempts: dict[_AttemptKey, Attempt] = {}

    def next(self, head: Head) -> Work:
        builds = self._chain.ledger.open_builds(head)
        charter = self._chain.registry.charter(head) if builds else None
        if charter is None:
            return Blocked("a build is commissioned, but root has set no charter") if builds else None
        keys = {index: (index, build.stage, len(build.refusals), charter) for index, build in builds.items()}
        self._attempts = {key: self._attempts[key] for key in keys.values() if key in self._attempts}
        wanted = [self._advance(keys[index], build, head) for index, build in builds.items()]
        return min(filter(None, wanted), key=lambda work: isinstance(work, Busy), default=None)

    def _advance(self, key: _AttemptKey, build: Build, head: Head) -> Work:
        # It is put back only if it does not raise.
        attempt = self._attempts.pop(key, None)
        if attempt is None:
            index, charter = key[0], read_charter(self._chain, head)
            component = charter.provider(build.provides[0])
            if component is None or {claim.name for claim in component.provides} != set(build.provides):
                return Blocked(f"no component of the charter provides just {', '.join(build.provides)}")
            try:
                assignment = read_assignment(self._chain, charter, component, index, build, head)
            except ValueError:
                return Blocked(
                    f"{component.name} stands on an interface, a release or an issue that cannot be read"
                )
            if assignment is None:
                return self._abandon_if_stranded(index, build, component.name, head)
            attempt = Attempt(self._shop, assignment, head)
        work = attempt.next(head)
        self._attempts[key] = attempt
        return work

    def _abandon_if_stranded(self, index: int, build: Build, component: str, head: Head) -> Submit | None:
        """A build that waits for a claim that nobody holds would keep its budget until its lease ran out."""
        lost = [claim for claim in build.requires if self._chain.ledger.claim(claim, head) is None]
        if not lost:
            return None
        refused = RefusedAttempt(
            component=component,
            attempt=len(build.refusals) + 1,
            milestone=milestone_of(build),
            builder=None,
            gate="prerequisite",
            reason=f"It requires {', '.join(lost)}, whose build was abandoned. Commission that first.",
            work=None,
        )
        return record_refusal(self._shop.folder, index, refused, final=True)
