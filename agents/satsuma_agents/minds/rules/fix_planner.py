"""Weighs each route by what the brief says of it. It does not understand the defect."""

from satsuma_agents.roles.fix_planner import FixChoice, PlanningBrief, Route

_MECHANISMS = {"upgrade": "upgrad", "migration": "migrat", "redeploy": "constructor"}


def answer(brief: PlanningBrief) -> FixChoice:
    later = brief.later_fix
    # An invariant is the only evidence that rules can check again, so they dismiss nothing but a breach.
    mended = brief.breach and brief.invariants_hold
    if later and mended and (brief.contract is None or brief.contract in later.replaced):
        return FixChoice(
            course="dismiss",
            reason=(
                f"A fix has replaced {', '.join(later.replaced)} since this was reported, no test reproduces "
                "it, and every invariant holds. Rules cannot tell whether the cause was the same."
            ),
        )
    if not brief.routes:
        return FixChoice(course="leave_open", reason="No path is left, and nothing shows that it is mended.")
    best, *others = sorted(brief.routes, key=lambda route: sum(_risks(brief, route).values()))
    verdicts = [f"{route.path}: {_words(brief, route)}" for route in (best, *others)]
    return FixChoice(
        course=best.path, reason=f"The {best.path} puts least at risk. By {'. By '.join(verdicts)}."
    )


def _risks(brief: PlanningBrief, route: Route) -> dict[str, int]:
    """Each risk that the route runs, with its weight."""
    evidence = " ".join([brief.title, *brief.failing_tests]).lower()
    risks = {
        "the evidence points at this path's own mechanism": 8 * (_MECHANISMS[route.path] in evidence),
        "state that breaches an invariant would stay": 4
        * (route.path == "upgrade" and not brief.invariants_hold),
        "the funds would have to move": 2 * route.moves_funds,
        "dependents would have to be rebound": int(bool(route.dependents)),
    }
    return {risk: weight for risk, weight in risks.items() if weight}


def _words(brief: PlanningBrief, route: Route) -> str:
    return ", and ".join(_risks(brief, route)) or "no funds move, and no dependent is disturbed"
