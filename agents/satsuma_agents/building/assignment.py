"""One attempt at a build, as the chain describes it, and the briefs that follow from that."""

from dataclasses import dataclass

from satsuma_agents.building import gates
from satsuma_agents.building.documents import RefusedAttempt
from satsuma_agents.building.errors import MAX_REASON_CHARACTERS, clipped
from satsuma_agents.building.fix import Fix, read_fix
from satsuma_agents.building.ground import Ground, read_ground
from satsuma_agents.building.lessons import Lesson
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import Charter, Component, Product
from satsuma_agents.loop.situation import read_situation
from satsuma_agents.roles.builder import (
    BuilderBrief,
    Commission,
    Defect,
    EarlierAttempt,
    HandedIn,
    Milestone,
    Reference,
    Repair,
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
    ground: Ground
    commission: Commission
    refusals: list[RefusedAttempt]
    attempts_left: int
    fix: Fix | None

    @property
    def component(self) -> Component:
        return self.ground.component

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

    @property
    def lessons(self) -> list[Lesson]:
        """Those of earlier runs, and those of this product's earlier fixes."""
        return self.component.lessons + (self.fix.deployed.lessons if self.fix else [])

    @property
    def existing(self) -> Product | None:
        """The code to take over, if this build is a takeover."""
        return None if self.fix else self.component.existing

    def site(self) -> gates.Site:
        """Compiles the prerequisites from their releases, so call it in a job."""
        return self.ground.site(self.generation)

    def builder_brief(self) -> BuilderBrief:
        earlier = [each.work for each in self.refusals if each.work and each.milestone == self.milestone]
        return BuilderBrief(
            commission=self.commission,
            milestone=self.milestone,
            has_blueprint=self.component.blueprint is not None,
            blueprint=self.component.blueprint if self.milestone == "implementation" else None,
            lessons=[_defect(each) for each in self.lessons if self.milestone == "implementation"],
            repair=self._repair(),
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
            mends=self.fix.account if self.fix else None,
            earlier_blocks=[each.reason for each in self.refusals if each.gate == "review"],
        )

    def _repair(self) -> Repair | None:
        if (fix := self.fix) is None:
            return None
        unproven = Defect(title=fix.title, account=fix.account, tests=[], test_files=[])
        return Repair(
            defect=_defect(fix.reproduction) if fix.reproduction else unproven,
            path=fix.path,
            may_replace=list(fix.may_replace),
            deployed=HandedIn.of(fix.deployed.product),
        )


def _defect(lesson: Lesson) -> Defect:
    shown = [each for each in lesson.sources if not each.path.startswith("conformance/")]
    return Defect(title=lesson.title, account=lesson.text, tests=lesson.tests, test_files=as_files(shown))


def milestone_of(build: Build) -> Milestone:
    return "interface" if build.stage is BuildStage.DESIGNING else "implementation"


def read_assignment(
    chain: Satsuma, charter: Charter, component: Component, index: int, build: Build, at: Head
) -> Assignment | None:
    """None while the build waits: an interface for its prerequisites' interfaces, the rest for their code."""
    ground = read_ground(chain, charter, component, at, designing=build.stage is BuildStage.DESIGNING)
    if ground is None:
        return None
    affordable = chain.treasury.build_budget(index, at) // chain.ledger.attempt_cost(at)
    return Assignment(
        build=index,
        milestone=milestone_of(build),
        ground=ground,
        commission=_commission(chain, charter, component, ground.interfaces, at),
        refusals=[_refusal(chain.documents[each], component, n) for n, each in enumerate(build.refusals, 1)],
        attempts_left=min(affordable, chain.ledger.max_attempts(at) - len(build.refusals)),
        fix=None if build.issue is None else read_fix(chain, charter, component, index, build.issue, at),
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
