"""The rules mind's choice of a path follows from its brief, and from no fixed order."""

from types import SimpleNamespace

import pytest

from satsuma_agents.fixing.routes import routes_for
from satsuma_agents.minds.rules.fix_planner import answer
from satsuma_agents.ownership.documents import Profile
from satsuma_agents.roles.fix_planner import FixChoice, LaterFix, PlanningBrief, Route, check
from satsuma_runtime import FixPath

ROUTES = [
    Route(path="upgrade", may_replace=["vault"], moves_funds=False, dependents=[]),
    Route(path="migration", may_replace=["vault"], moves_funds=True, dependents=["shop"]),
]
LATER = LaterFix(title="Another", account="", replaced=["vault"])


def brief(**changes):
    blank = {"title": "A leak", "account": "", "manual": "", "failing_tests": [], "setbacks": []}
    facts = {"contract": "vault", "invariants_hold": True, "routes": ROUTES, "later_fix": None}
    return PlanningBrief(
        product="vault", severity="S1", halted=True, **{"breach": True} | blank | facts | changes
    )


@pytest.mark.parametrize(
    ("changes", "course"),
    [
        ({}, "upgrade"),
        ({"routes": ROUTES[::-1]}, "upgrade"),
        ({"failing_tests": ["Vault.testOnlyTheAdminUpgrades()"]}, "migration"),
        ({"invariants_hold": False}, "migration"),
        ({"invariants_hold": False, "title": "Migration loses the fees"}, "upgrade"),
        ({"later_fix": LATER}, "dismiss"),
        ({"later_fix": LATER, "breach": False}, "upgrade"),
        ({"later_fix": LATER, "contract": "shop"}, "upgrade"),
        ({"later_fix": LATER, "invariants_hold": False, "routes": []}, "leave_open"),
    ],
)
def test_the_course_depends_on_the_issue(changes, course):
    chosen = answer(brief(**changes))
    check(brief(**changes), chosen)
    assert chosen.course == course


@pytest.mark.parametrize("course", ["redeploy", "dismiss"])
def test_a_course_that_the_chain_has_not_borne_out_is_no_answer(course):
    with pytest.raises(ValueError, match="one of upgrade, migration, leave_open"):
        check(brief(), FixChoice(course=course, reason="It is quicker."))


@pytest.mark.parametrize(
    ("holds_funds", "contract", "paths"),
    [(False, "door", ["redeploy"]), (True, "door", []), (False, "vault", [])],
)
def test_only_a_faulty_contract_that_holds_nothing_is_offered_a_redeployment(holds_funds, contract, paths):
    door = Profile(name="door", holds_funds=holds_funds, claimed=[], paths=[FixPath.REDEPLOY], corrections=[])
    owned = SimpleNamespace(record=SimpleNamespace(claims=["vault"]), contracts={"door", "vault"})
    assert [each.path for each in routes_for(owned, SimpleNamespace(contracts=[door]), contract, {})] == paths
