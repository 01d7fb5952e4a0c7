"""The workstream that takes each product's gravest open issue to a vote on its fix."""

from dataclasses import dataclass
from pathlib import Path

from satsuma_agents.building.errors import ToolchainError, clipped
from satsuma_agents.building.fix import PATHS, account_of, reproduction_of
from satsuma_agents.building.ground import read_ground
from satsuma_agents.building.lessons import Lesson
from satsuma_agents.fixing.confirmation import Verdict, confirm
from satsuma_agents.fixing.memory import remember
from satsuma_agents.fixing.routes import routes_for
from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.situation import pinned
from satsuma_agents.loop.work import Blocked, Busy, Draft, Work
from satsuma_agents.minds import Unanswered
from satsuma_agents.ownership.documents import IssueReport, report_of
from satsuma_agents.ownership.portfolio import Owned, Portfolio, ProductWork
from satsuma_agents.roles.fix_planner import FIX_PLANNER, LaterFix, PlanningBrief, Route, courses
from satsuma_runtime import Head, Health, Issue, IssueKind, Issues, ProductState, Severity, Stage, blake2_256


@dataclass(frozen=True)
class _Case:
    """An open issue, against the release that is deployed now."""

    owned: Owned
    index: int
    issue: Issue
    report: IssueReport
    reproduction: Lesson | None

    def subject(self, course: str) -> str:
        kind = "dismiss" if course == "dismiss" else f"fix:{course}"
        return f"{kind}:{self.index}:{self.owned.record.build}"

    def stuck(self, why: str) -> Blocked | None:
        """A lesser issue stays open for all to see, and holds up nothing."""
        return (
            Blocked(f"Issue {self.index} stays open: {why}") if self.issue.severity is Severity.S1 else None
        )


class Fixes(ProductWork):
    """One fix of a product at a time, so that each starts from the release that the last one left."""

    def __init__(self, portfolio: Portfolio, run_folder: Path) -> None:
        super().__init__(portfolio)
        self._folder = run_folder

    def attend(self, owned: Owned, head: Head) -> Work:
        issues = {
            index: issue
            for index, issue in self._home.issues.open(head).items()
            if issue.product == owned.name and issue.kind is not IssueKind.STALE
        }
        if not issues or self._portfolio.manifest_is_due(owned, head):
            return None
        component = self._portfolio.charter(head).provider(owned.name)
        building = self._home.ledger.open_builds(head)
        if component is None or any(issue.build in building for issue in issues.values()):
            return None
        cases = [
            _Case(owned, index, issue, report, reproduction_of(report, component))
            for index, issue in sorted(issues.items(), key=lambda each: each[1].severity)
            if (report := report_of(self._home, issue))
        ]
        proposed = {each.subject for each in self._home.governor.open_proposals(head).values()}
        if any(case.subject(each) in proposed for case in cases for each in (*PATHS.values(), "dismiss")):
            return None
        stuck = None
        for case in cases:
            work = self._confirm(case, head) if case.reproduction else self._plan(case, head)
            if isinstance(work, Draft | Busy):
                return work
            stuck = stuck or work
        return stuck

    def _confirm(self, case: _Case, head: Head) -> Work:
        owned, lesson, charter = case.owned, case.reproduction, self._portfolio.charter(head)
        ground = read_ground(self._home, charter, charter.component(owned.release.component), head)
        if ground is None or lesson is None:
            return case.stuck("a claim that its product requires is not deployed.")
        key = ("confirm", case.issue.document, owned.release_hash)
        try:
            verdict = self._adviser.jobs.run(key, lambda: confirm(ground, owned.release, lesson), head.time_s)
        except ToolchainError as error:
            return Blocked(f"Issue {case.index} cannot be tested: {error}")
        match verdict:
            case None:
                return Busy(f"The tests of issue {case.index} are running on the deployed release.")
            case Verdict.BROKEN:
                return case.stuck("the tests that it names do not run.")
            case Verdict.CURED:
                return _dismissal(case, f"Its tests pass on the deployed release: {', '.join(lesson.tests)}.")
        remember(self._folder, lesson)
        return self._plan(case, head)

    def _plan(self, case: _Case, head: Head) -> Work:
        routes, setbacks = self._routes(case, head), self._setbacks(case, head)
        brief = self._brief(case, routes, setbacks, head)
        if not courses(brief):
            tried = f" The last setback: {clipped(setbacks[-1], 600)}" if setbacks else ""
            return case.stuck(f"no safe path to a fix is left.{tried}")
        if len(routes) == 1 and not brief.later_fix:
            return self._commission(case, routes[0], f"The {routes[0].path} is the only path open.", head)
        state = blake2_256(repr((case.issue.document, routes, setbacks)).encode()).hex()
        brief = pinned(self._adviser.journal, f"{case.subject('plan')}:{state}", PlanningBrief, lambda: brief)
        chosen = self._adviser.ask(FIX_PLANNER, brief, head.time_s)
        if chosen is None:
            return Busy(f"The fix planner has issue {case.index}.")
        if isinstance(chosen, Unanswered):
            return Blocked(f"Issue {case.index} has no plan: {chosen.reason}")
        course, reason = chosen.answer.course, f"The fix planner, {chosen.mind}, says: {chosen.answer.reason}"
        if course == "leave_open":
            return case.stuck(reason)
        if course == "dismiss":
            return _dismissal(case, reason)
        return self._commission(case, next(each for each in routes if each.path == course), reason, head)

    def _routes(self, case: _Case, head: Head) -> list[Route]:
        """While the issue is open and no build is, a fix that was commissioned has been abandoned."""
        assert case.owned.manifest is not None
        claims, governor = self._home.ledger.claims(head), self._home.governor
        return [
            route
            for route in routes_for(case.owned, case.owned.manifest, case.report.contract, claims)
            if all(
                each.stage is not Stage.EXECUTED
                for each in governor.on_subject(case.subject(route.path), head).values()
            )
        ]

    def _setbacks(self, case: _Case, head: Head) -> list[str]:
        subjects = [case.subject(each) for each in (*PATHS.values(), "dismiss")]
        found = [each.reason for subject in subjects for each in self._history.refusals(subject, head)]
        build = None if case.issue.build is None else self._home.ledger.build(case.issue.build, head)
        return found + [field_of(self._home, each, "reason") for each in (build.refusals if build else ())]

    def _brief(self, case: _Case, routes: list[Route], setbacks: list[str], head: Head) -> PlanningBrief:
        owned, report, later = case.owned, case.report, None
        if owned.release.change and report.release != owned.release_hash and not case.reproduction:
            lesson = owned.release.lessons[-1]
            later = LaterFix(title=lesson.title, account=lesson.text, replaced=owned.release.change.replaced)
        checkups = self._home.products.checkups(owned.name, head)
        return PlanningBrief(
            product=owned.name,
            severity=case.issue.severity.value,
            halted=owned.record.state is ProductState.HALTED,
            breach=case.issue.kind is IssueKind.BREACH,
            title=report.title,
            account=account_of(report),
            contract=report.contract,
            failing_tests=case.reproduction.tests if case.reproduction else [],
            invariants_hold=all(each.health is not Health.BREACHED for each in checkups),
            manual=owned.release.product.manual,
            routes=routes,
            later_fix=later,
            setbacks=setbacks,
        )

    def _commission(self, case: _Case, route: Route, why: str, head: Head) -> Work:
        home, name = self._home, case.owned.name
        budget = min(home.issues.allowance(head) - case.issue.spent, home.products.reserve(name, head))
        if budget < home.ledger.attempt_cost(head):
            return case.stuck(f"its allowance, or the reserve of {name}, cannot pay for an attempt.")
        path = next(declared for declared, word in PATHS.items() if word == route.path)
        return Draft(
            case.subject(route.path),
            f"Fix issue {case.index} of {name} by {route.path}",
            f"This starts a build that may replace {', '.join(route.may_replace)}, with {budget} compute "
            f"units of the product's reserve. {why}\n\n{_summary(case)}",
            (Issues.fix(case.index, path, route.may_replace, budget),),
        )


def _dismissal(case: _Case, why: str) -> Draft:
    title = f"Dismiss issue {case.index} of {case.owned.name}"
    return Draft(case.subject("dismiss"), title, f"{why}\n\n{_summary(case)}", (Issues.dismiss(case.index),))


def _summary(case: _Case) -> str:
    return f"The issue, an {case.issue.severity}: {case.report.title}\n{account_of(case.report)}"
