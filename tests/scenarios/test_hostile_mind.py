import pytest

from satsuma_agents.roles import all_roles
from tests.support.hostile import hostile_scripts, run_to_the_end


@pytest.mark.parametrize("role", ["builder", "policy_writer", "operator"])
def test_arbitrary_answers_break_no_limit_of_roots_and_the_run_ends_with_a_reason(start_rig, role):
    assert run_to_the_end(start_rig(hostile_scripts(seed=sorted(all_roles()).index(role))))
