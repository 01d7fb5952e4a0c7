"""A fix as a build sees it, and the gates that only a fix passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import satsuma_runtime as runtime
from satsuma_agents.building import gates, storage
from satsuma_agents.building.deployment import Succession
from satsuma_agents.building.documents import release_of
from satsuma_agents.building.errors import Refused, clipped
from satsuma_agents.building.ground import Ground, read_ground
from satsuma_agents.building.lessons import MAX_TEXT_CHARACTERS, MAX_TITLE_CHARACTERS, Lesson
from satsuma_agents.building.plan import PREVIOUS, FixPath, Plan, Step
from satsuma_agents.building.release import Release
from satsuma_agents.charter import Charter, Component
from satsuma_agents.ownership.documents import IssueReport, report_of

OWN_REPRODUCTION = "test/reproduction/"
PATHS: dict[runtime.FixPath, FixPath] = {
    runtime.FixPath.REDEPLOY: "redeploy",
    runtime.FixPath.UPGRADE: "upgrade",
    runtime.FixPath.MIGRATE: "migration",
}


@dataclass(frozen=True)
class Fix:
    build: int
    issue: int
    path: FixPath
    may_replace: tuple[str, ...]
    """The steps that the vote for this fix lets it replace."""
    deployed: Release
    title: str
    account: str
    """What the issue says is wrong."""
    reproduction: Lesson | None
    """The issue's own tests, if it has any."""
    dependents: Sequence[tuple[Ground, Release]] = ()
    """The deployed components that stand on this one."""


@dataclass(frozen=True)
class Mended:
    """A fix that has passed the gates: how it follows the deployed release, and what shows that it works."""

    succession: Succession
    lesson: Lesson


def read_fix(
    chain: runtime.Satsuma, charter: Charter, component: Component, build: int, index: int, at: runtime.Head
) -> Fix:
    """A fix starts from the release on chain, and from no workspace. Raises `ValueError`."""
    issue, deployed = chain.issues.issue(index, at), release_of(chain, component.provides[0].name, at)
    report = report_of(chain, issue) if issue else None
    if issue is None or issue.path is None or deployed is None or report is None:
        raise ValueError(f"issue {index} has no report that a builder could work from")
    told = (_title_of(report), account_of(report), reproduction_of(report, component))
    above = [each for each in charter.components if component in charter.prerequisites(each)]
    dependents = [
        (ground, release)
        for each in above
        if (release := release_of(chain, each.provides[0].name, at))
        and (ground := read_ground(chain, charter, each, at))
    ]
    return Fix(build, index, PATHS[issue.path], issue.replaces, deployed, *told, dependents)


def account_of(report: IssueReport) -> str:
    """What is wrong, as Markdown."""
    place = " in ".join(filter(None, (report.contract, report.file))) or "not known"
    facts = [
        f"Impact: {report.impact}.",
        f"Found by: {report.found_by}.",
        f"Place: {place}.",
        *report.evidence,
    ]
    text = "\n".join([f"# {_title_of(report)}", "", report.description, "", *(f"- {each}" for each in facts)])
    return clipped(text, MAX_TEXT_CHARACTERS - 100) + "\n"


def reproduction_of(report: IssueReport, component: Component) -> Lesson | None:
    given = report.reproducer
    if given is None or not given.tests or not (sources := given.sources or component.conformance):
        return None
    title, text = _title_of(report), account_of(report)
    return Lesson(component=component.name, title=title, text=text, tests=given.tests, sources=sources)


def _title_of(report: IssueReport) -> str:
    return report.title[:MAX_TITLE_CHARACTERS]


def check_fix(ground: Ground, fix: Fix, site: gates.Site, built: gates.Built) -> Mended:
    before = ground.rebuild(fix.deployed)
    replaced = _replaced(fix, before[1], built)
    if fix.path == "upgrade":
        _check_storage(replaced, before[1], built)
    live = {each.name: each.address for each in fix.deployed.contracts}
    succession = Succession(f"fix-{fix.build}", fix.path, replaced, live, fix.deployed.product.plan.setup)
    lesson = _reproduce(fix, before, (site, built))
    for dependent in fix.dependents:
        _check_dependent(*dependent, built)
    return Mended(succession, lesson)


def _replaced(fix: Fix, old: gates.Built, new: gates.Built) -> frozenset[str]:
    """The steps whose code or arguments differ, and those that would otherwise point at an old contract."""
    plan, was = new.product.plan, {step.name: step for step in old.product.plan.steps}
    if {(step.name, step.chain) for step in plan.steps} != {(s.name, s.chain) for s in was.values()}:
        raise Refused("scope", f"A fix keeps the plan's steps, each on its chain: {', '.join(was)}.")
    replaced: set[str] = set()
    for step in plan.steps:
        before = was[step.name]
        differs = _as_made(step) != _as_made(before) or (
            new.artifacts[step.contract].init != old.artifacts[before.contract].init
        )
        follows = fix.path != "upgrade" and any(f"@{name}" in step.all_arguments for name in replaced)
        succeeds = fix.path == "migration" and step.name in fix.may_replace
        if differs or follows or succeeds:
            replaced.add(step.name)
    if faults := list(_beyond_scope(fix, replaced, old.product.plan, plan)):
        raise Refused("scope", "\n".join(faults))
    return frozenset(replaced)


def _as_made(step: Step) -> Step:
    """A corrected declaration changes nothing on chain."""
    return step.model_copy(update={"change_path": "none"})


def _beyond_scope(fix: Fix, replaced: set[str], old: Plan, new: Plan) -> Iterator[str]:
    if not replaced:
        yield "Every contract compiles to what is deployed, so this mends nothing."
    for name in sorted(replaced - set(fix.may_replace)):
        yield (
            f"Step {name} would change, or refers to a step that moves. "
            f"This {fix.path} may replace only {', '.join(fix.may_replace)}."
        )
    # Tests deploy the plan from nothing. What the chain would not do again must not differ, or they would
    # pass on something other than what the fix leaves.
    anew = set() if fix.path == "upgrade" else replaced
    for call in old.setup:
        if call.step not in anew and call not in new.setup:
            yield f"The setup call {call.step}.{call.function} has been made, and must stay in the plan."
    for name in sorted(replaced - anew):
        if new.step(name).initializer != old.step(name).initializer:
            yield f"The initializer of {name} has run, and must stay as it is. Add a setup call instead."
    if fix.path == "migration" and not new.names_previous:
        yield f"A successor must know what it succeeds: no step names @{PREVIOUS}<step>."


def _check_storage(replaced: frozenset[str], old: gates.Built, new: gates.Built) -> None:
    def layout(built: gates.Built, step: str) -> dict[str, str]:
        return storage.read_layout(built.compilation, built.artifact(step))

    faults = [
        f"{step}: {clash}"
        for step in sorted(replaced)
        for clash in storage.clashes(layout(old, step), layout(new, step))
    ]
    if faults:
        advice = "Keep each variable's name, type and place, and put new ones at the end or in a gap."
        raise Refused("storage", "\n".join([f"The upgrade would misread its storage. {advice}", *faults]))


def _check_dependent(ground: Ground, release: Release, built: gates.Built) -> None:
    """A dependent may have defects of its own, so only what it passes today counts."""
    before, after = (
        gates.run_gate_suite("dependents", *ground.rebuild(release, instead), ground.component.conformance)
        for instead in (None, built.deployment)
    )
    if faults := after.faults_in([each.test for each in before.outcomes if each.failure is None]):
        raise Refused("dependents", "\n".join([f"On this fix, {release.component} would break:", *faults]))


def _reproduce(
    fix: Fix, before: tuple[gates.Site, gates.Built], after: tuple[gates.Site, gates.Built]
) -> Lesson:
    """The issue's test is used if it has one, since the builder did not write that."""
    site, built = after
    given, component = fix.reproduction, site.component
    own = [each for each in built.product.sources if each.path.startswith(OWN_REPRODUCTION)]
    for sources in [given.sources] if given else filter(None, (own, component.conformance)):
        report = gates.run_gate_suite("reproduction", *before, sources)
        if failed := [each.test for each in report.failures if not given or each.test in given.tests]:
            lesson = given or Lesson(
                component=component.name, title=fix.title, text=fix.account, tests=failed, sources=sources
            )
            gates.heed("reproduction", site, built, lesson)
            return lesson
    raise Refused(
        "reproduction",
        "No test fails on the deployed release, so nothing shows that this mends it. Put one under "
        f"{OWN_REPRODUCTION} that imports only the library and satsuma/Deployment.sol.",
    )
