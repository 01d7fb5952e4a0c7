from tests.support.runs import run


def test_every_proposal_passes_on_the_votes_of_a_prompt_seat_and_a_slow_one(tmp_path):
    slow = run(tmp_path / "run", "--scenario", "slow-council", "--seed", 7_311)
    result = slow.result
    assert (result["passed"], result["books_match"]) == (True, True), result["reason"]
    assert slow.stdout.count("passed 2 to 0") == result["governor"]["proposed"]
