"""One whole run of each scenario in which the world turns against an operation."""

from tests.support.runs import run


def passing(folder, scenario, seed):
    finished = run(folder / "run", "--scenario", scenario, "--seed", seed)
    result = finished.result
    assert (result["passed"], result["books_match"]) == (True, True), result["reason"]
    return finished, [each["outcome"] for each in result["reviews"] if each["outcome"] != "superseded"]


def test_turbulence_draws_an_amendment_under_which_trade_goes_on(tmp_path):
    finished, outcomes = passing(tmp_path, "turbulence", 5_113)
    assert (outcomes[0], outcomes[-1]) == ("amend", "retire")
    assert (
        "restart. Policy 2 replaced policy 1. Review 0 asked for this change: Let the slippage"
        in finished.stdout
    )


def test_a_pulled_pool_fails_a_few_swaps_and_draws_a_need_an_amendment_and_a_pause(tmp_path):
    finished, outcomes = passing(tmp_path, "pulled-pool", 6_029)
    assert outcomes == ["amend", "pause", "continue", "retire"]
    assert finished.result["swaps"]["failed"] <= 8
    assert "has a need: Swaps keep failing" in finished.stdout
    assert "1 PoolTooShallow" in finished.stdout


def test_after_an_outage_the_stranded_swap_times_out_and_trade_resumes(tmp_path):
    finished, outcomes = passing(tmp_path, "outage", 8_447)
    assert outcomes == ["pause", "continue", "retire"]
    assert finished.result["swaps"]["timed_out"] == 1


def test_a_toxic_token_pauses_the_operation_until_a_vote_resumes_it(tmp_path):
    _, outcomes = passing(tmp_path, "toxic-token", 9_203)
    assert outcomes == ["pause", "continue", "retire"]
