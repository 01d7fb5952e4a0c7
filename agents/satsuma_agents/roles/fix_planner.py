"""The fix planner: chooses what to do about an issue, when more than one course is real."""

from typing import Annotated, Literal

from pydantic import Field

from satsuma_agents.building.plan import FixPath
from satsuma_agents.roles import UNTRUSTED, Form, Role, Untrusted

Course = FixPath | Literal["dismiss", "leave_open"]


class Route(Form):
    """A path that the chain has borne out, and that no fix of this issue has yet failed by."""

    path: FixPath
    may_replace: list[str]
    moves_funds: bool
    dependents: list[str]
    """Claims of other products that would be left bound to an old address, until they are rebound."""


class LaterFix(Form):
    """A fix of this product that has landed since the issue was reported."""

    title: Untrusted
    account: Untrusted
    replaced: list[str]


class PlanningBrief(Form):
    product: str
    severity: Literal["S1", "S2", "S3", "S4"]
    halted: bool
    breach: bool
    """Whether the chain filed it, because an invariant did not hold."""
    title: Untrusted
    account: Untrusted
    contract: Untrusted | None
    """Where the defect is thought to be."""
    failing_tests: Annotated[list[str], UNTRUSTED]
    """They fail on the deployed release. If there are none, nothing reproduces the issue yet."""
    invariants_hold: bool
    """Whether each of the product's invariants holds now."""
    manual: Untrusted
    routes: list[Route]
    later_fix: LaterFix | None
    """Null if the code has not changed since the report, or if a test still shows the defect."""
    setbacks: list[Untrusted]
    """Why earlier proposals and fixes for this issue failed."""


class FixChoice(Form):
    reason: str = Field(min_length=1, max_length=3000)
    """For the council and the public record: why this course, and why not each of the others."""
    course: Course


def courses(brief: PlanningBrief) -> list[Course]:
    """Those that do something. An issue can always be left open."""
    found: list[Course] = [route.path for route in brief.routes]
    return [*found, "dismiss"] if brief.later_fix else found


def check(brief: PlanningBrief, answer: FixChoice) -> None:
    if answer.course not in (offered := [*courses(brief), "leave_open"]):
        raise ValueError(f"the course must be one of {', '.join(offered)}")


FIX_PLANNER = Role("fix_planner", PlanningBrief, FixChoice, ("system", "fix_planner"), check)
