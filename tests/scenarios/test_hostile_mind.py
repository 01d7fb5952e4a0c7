import pytest

from satsuma_agents.roles import all_roles
from tests.support.hostile import hostile_script, hostile_scripts, run_to_the_end

ROLES = sorted(all_roles())
SCENARIOS = {"fix_planner": "fix-redeploy", "signal_assessor": "pulled-pool"}
"""Where a role is asked, if not in calm."""


@pytest.mark.parametrize("role", ROLES)
def test_arbitrary_answers_break_no_limit_of_roots_and_the_run_ends_with_a_reason(start_rig, role):
    scripts = hostile_scripts(seed=ROLES.index(role))
    assert run_to_the_end(start_rig(scripts, scenario=SCENARIOS.get(role, "calm")))


@pytest.mark.parametrize("odds", [0.3, 1])
def test_the_same_holds_when_every_role_is_hostile_at_once(start_rig, odds):
    scripts = {name: hostile_script(role, 0, odds) for name, role in all_roles().items()}
    assert run_to_the_end(start_rig(scripts))
