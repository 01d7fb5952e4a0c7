"""One attempt at a build, as the chain describes it, and the briefs that follow from that."""

from dataclasses import dataclass

from satsuma_agents.building import gates
from satsuma_agents.building.deployment import Deployment
from satsuma_agents.building.documents import RefusedAttempt, interface_of, release_of
from satsuma_agents.building.errors import MAX_REASON_CHARACTERS, Refused, ToolchainError, clipped
from satsuma_agents.building.release import Release
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Charter, Component, Product
from satsuma_agents.loop.situation import read_situation
from satsuma_agents.roles.builder import (
    BuilderBrief,
    Commission,
    EarlierAttempt,
    HandedIn,
    Milestone,
    Reference,
    as_files,
)
from satsuma_agents.roles.security_reviewer import ReviewBrief
from satsuma_agents.roles.situation import Measure
from satsuma_runtime import Build, BuildStage, Head, Satsuma

MAX_FINDINGS_SHOWN = 60


@dataclass(frozen=True)
class Assignment:
    build: int
    milestone: Milestone
    charter: Charter
    component: Component
    commission: Commission
    interfaces: list[Source]
    releases: list[Release]
    """Of the prerequisites, in dependency order. Empty at the interface milestone."""
    refusals: list[RefusedAttempt]
    attempts_left: int

    @property
    def attempt(self) -> int:
        return len(self.refusals) + 1

    @property
    def subject(self) -> str:
        """Each attempt has its own, so a refusal on this subject is a refusal of this attempt."""
        return f"{'interface' if self.milestone == 'interface' else 'attest'}:{self.build}:{self.attempt}"

    @property
    def generation(self) -> int:
        """A failed attestation may have made some setup calls, so what follows it gets new addresses."""
        return sum((each.milestone, each.gate) == ("implementation", "council") for each in self.refusals)

    @property
    def promise(self) -> str:
        claims = "; ".join(
            f"{claim.name} ({', '.join(f'{c.name}: {c.interface} on {c.chain}' for c in claim.contracts)})"
            for claim in self.component.provides
        )
        return f"The ledger promises {claims}, as published in {self.component.interface_file}."

    def site(self) -> gates.Site:
        """Compiles the prerequisites from their releases, so call it in a job."""
        rebuilt: dict[str, Deployment] = {}
        for release in self.releases:
            site = self._site_of(self.charter.component(release.component), rebuilt, release.generation)
            changed = f"the release of {release.component} no longer compiles to what is deployed"
            try:
                rebuilt[release.component] = deployment = gates.build(site, release.product).deployment
            except Refused as refusal:
                raise ToolchainError(f"{changed}: {refusal}") from None
            if [each.address for each in deployment.contracts] != [
                each.address for each in release.contracts
            ]:
                raise ToolchainError(changed)
        return self._site_of(self.component, rebuilt, self.generation)

    def builder_brief(self) -> BuilderBrief:
        earlier = [each.work for each in self.refusals if each.work and each.milestone == self.milestone]
        return BuilderBrief(
            commission=self.commission,
            milestone=self.milestone,
            has_blueprint=self.component.blueprint is not None,
            blueprint=self.component.blueprint if self.milestone == "implementation" else None,
            previous_attempt=HandedIn.of(earlier[-1]) if earlier else None,
            refusals=[
                EarlierAttempt(attempt=r.attempt, milestone=r.milestone, gate=r.gate, reason=r.reason)
                for r in self.refusals
            ],
            attempts_left=self.attempts_left,
        )

    def review_brief(self, checked: gates.Checked) -> ReviewBrief:
        product = checked.built.product
        deployed = [source for source in product.sources if source.path.startswith("src/")]
        library = [each for each in self.commission.library if not each.path.startswith(gates.TESTING)]
        return ReviewBrief(
            commission=self.commission.model_copy(update={"library": library}),
            attempt=self.attempt,
            build=HandedIn.of(Product(sources=deployed, manual=product.manual, plan=product.plan)),
            static_analysis=checked.findings[:MAX_FINDINGS_SHOWN],
            earlier_blocks=[each.reason for each in self.refusals if each.gate == "review"],
        )

    def _site_of(self, component: Component, rebuilt: dict[str, Deployment], generation: int) -> gates.Site:
        needed = self.charter.prerequisites(component)
        paths = {each.interface_path for each in (component, *needed)}
        interfaces = [file for file in self.interfaces if file.path in paths]
        prerequisites = [rebuilt[each.name] for each in needed if each.name in rebuilt]
        return gates.Site(self.charter, component, interfaces, prerequisites, generation)


def milestone_of(build: Build) -> Milestone:
    return "interface" if build.stage is BuildStage.DESIGNING else "implementation"


def read_assignment(
    chain: Satsuma, charter: Charter, component: Component, index: int, build: Build, at: Head
) -> Assignment | None:
    """None while the build waits: an interface for its prerequisites' interfaces, the rest for their code."""
    designing = build.stage is BuildStage.DESIGNING
    needed = [each.provides[0].name for each in charter.prerequisites(component)]
    published = [
        interface_of(chain, claim, at) for claim in needed + ([] if designing else [build.provides[0]])
    ]
    releases = [] if designing else [release_of(chain, claim, at) for claim in needed]
    if not all((*published, *releases)):
        return None
    interfaces = [each.file for each in published if each]
    affordable = chain.treasury.build_budget(index, at) // chain.ledger.attempt_cost(at)
    return Assignment(
        build=index,
        milestone=milestone_of(build),
        charter=charter,
        component=component,
        commission=_commission(chain, charter, component, interfaces, at),
        interfaces=interfaces,
        releases=list(filter(None, releases)),
        refusals=[_refusal(chain.documents[each], component, n) for n, each in enumerate(build.refusals, 1)],
        attempts_left=min(affordable, chain.ledger.max_attempts(at) - len(build.refusals)),
    )


def _refusal(content: bytes, component: Component, attempt: int) -> RefusedAttempt:
    """Whoever holds the proposer's key can record anything as a refusal, so this reads anything."""
    try:
        return RefusedAttempt.decode(content)
    except ValueError:
        return RefusedAttempt(
            component=component.name,
            attempt=attempt,
            milestone="implementation",
            builder=None,
            gate="unknown",
            reason=clipped(content.decode(errors="replace"), MAX_REASON_CHARACTERS),
            work=None,
        )


def _commission(
    chain: Satsuma, charter: Charter, component: Component, interfaces: list[Source], at: Head
) -> Commission:
    meanings = {"governance": "The governance of the step's own chain. Tests use timelock or executor."}
    meanings |= {account.name: "A keyless account." for account in charter.accounts}
    meanings |= {f"world.{each.name}": f"On {each.chain}. {each.description}" for each in charter.world}
    for claim in (claim for needed in charter.prerequisites(component) for claim in needed.provides):
        meanings |= {f"{claim.name}.{c.name}": f"On {c.chain}. An {c.interface}." for c in claim.contracts}
    situation = read_situation(chain, at)
    # Readings move with every block, and would make each brief a new question.
    key_results = [Measure(**each.model_dump(exclude={"value", "met"})) for each in situation.key_results]
    return Commission(
        objective=situation.objective,
        mission_brief=charter.brief,
        key_results=key_results,
        ceilings=situation.ceilings,
        component=component.name,
        summary=component.summary,
        provides=component.provides,
        requires=component.requires,
        interface_file=component.interface_file,
        references=[Reference(name=f"@{name}", meaning=meaning) for name, meaning in meanings.items()],
        library=charter.library,
        published_interfaces=as_files([file for file in interfaces if file not in charter.library]),
    )
