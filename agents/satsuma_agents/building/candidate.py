"""A product that has passed the gates that apply to it, resolved against what is on chain."""

from dataclasses import dataclass

from satsuma_agents.building import gates
from satsuma_agents.building.assignment import MAX_FINDINGS_SHOWN, Assignment
from satsuma_agents.building.deployment import Deployment
from satsuma_agents.building.fix import Mended, check_fix
from satsuma_agents.building.lessons import Lesson
from satsuma_agents.building.release import Change, Release, ReleasedContract
from satsuma_agents.charter import Product
from satsuma_agents.minds import Answered
from satsuma_agents.roles.security_reviewer import Review


@dataclass(frozen=True)
class Candidate:
    assignment: Assignment
    built: gates.Built
    deployment: Deployment
    """What the chains will get. For a fix, only the steps that it replaces."""
    checked: gates.Checked | None
    """None for a takeover."""
    mended: Mended | None

    def release(self, builder: str, reviewed: Answered[Review] | None) -> Release:
        checked, mended, fix = self.checked, self.mended, self.assignment.fix
        addresses = {each.name: each.address for each in fix.deployed.contracts} if fix else {}
        addresses |= {each.step.name: each.address for each in self.deployment.contracts}
        replaced = [each.step.name for each in self.deployment.contracts]
        return Release(
            component=self.assignment.component.name,
            builder=builder,
            product=self.built.product,
            generation=self.assignment.generation,
            contracts=[
                ReleasedContract(
                    name=step.name,
                    chain=step.chain,
                    address=addresses[step.name],
                    abi=self.built.artifact(step.name).abi,
                    compiled=self.built.compiled(step.name),
                )
                for step in self.built.product.plan.steps
            ],
            tests_passed=len(checked.tests.outcomes) if checked else 0,
            conformance_passed=len(checked.conformance.outcomes) if checked else 0,
            static_analysis=checked.findings[:MAX_FINDINGS_SHOWN] if checked else [],
            reviewer=reviewed.mind if reviewed else None,
            review=reviewed.answer if reviewed else None,
            change=Change(issue=fix.issue, path=fix.path, replaced=replaced) if fix else None,
            lessons=[*self._earlier_lessons(), mended.lesson] if mended else [],
        )

    def _earlier_lessons(self) -> list[Lesson]:
        """The conformance suite gates every build anyway, so its copies need not pile up."""
        fix, conformance = self.assignment.fix, self.assignment.component.conformance
        return [each for each in fix.deployed.lessons if each.sources != conformance] if fix else []


def vet(assignment: Assignment, site: gates.Site, product: Product) -> Candidate:
    """Code that is taken over need only compile and fit its claims. Raises `Refused`."""
    ground, fix = assignment.ground, assignment.fix
    checked = None if assignment.existing else gates.check(site, product, assignment.lessons)
    built = checked.built if checked else gates.compile_product(site, product)
    mended = check_fix(ground, fix, site, built) if fix else None
    deployment = gates.place(site, built, ground.addresses, mended.succession if mended else None)
    return Candidate(assignment, built, deployment, checked, mended)
