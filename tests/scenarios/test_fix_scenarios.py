"""One whole run of each scenario that plants a defect. Their own checks are read from the chains."""

import pytest

from satsuma_lab.lessons import load_lessons
from tests.support.runs import run, verify


def assert_it_verifies(folder):
    done = verify(folder)
    assert (done.returncode, done.stdout.count("compiles to the deployed code")) == (0, 2), done.stderr


@pytest.mark.parametrize(
    ("scenario", "path", "check"),
    [
        ("fix-redeploy", "redeploy", "the account follows the router that the ledger names"),
        ("fix-upgrade", "upgrade", "the upgrade left addresses and holdings unchanged"),
        ("fix-migrate", "migration", "a swap was in flight when the migration started"),
        ("fix-critical", "upgrade", "the product was halted when the fix landed"),
        ("false-manual", "migration", "a vote corrected the manual before the fix"),
    ],
)
def test_a_planted_defect_is_found_and_fixed_while_the_position_is_traded(tmp_path, scenario, path, check):
    finished = run(tmp_path / "run", "--scenario", scenario, "--seed", 58_203)
    result = finished.result
    assert [each["name"] for each in result["checks"] if not each["passed"]] == []
    assert (finished.status, result["passed"], result["books_match"]) == (0, True, True), result["reason"]
    assert any(check in each["name"] for each in result["checks"])
    assert [each["path"] for each in result["issues"] if each["path"]] == [path]
    assert load_lessons([finished.folder])
    assert_it_verifies(finished.folder)


def test_a_defect_with_no_path_leaves_its_product_halted_and_that_passes(tmp_path):
    finished = run(tmp_path / "run", "--scenario", "unfixable", "--seed", 58_203)
    result = finished.result
    assert (finished.status, result["passed"], result["books_match"]) == (0, True, True), result["reason"]
    assert {each["name"]: each["state"] for each in result["products"]}["mandate-account"] == "halted"
    assert {(each["severity"], each["state"], each["path"]) for each in result["issues"]} == {
        ("S1", "open", None)
    }
    assert "no safe path" in result["reason"]
    assert load_lessons([finished.folder])
    assert_it_verifies(finished.folder)


def test_by_default_a_run_builds_operates_amends_upgrades_and_retires(tmp_path):
    tour = run(tmp_path / "run", "--seed", 58_203, scenario=None)
    result = tour.result
    assert (tour.status, result["scenario"], result["passed"]) == (0, "tour", True), result["reason"]
    steps = ["Build the exchange", "Operation 0 opened", ": amend", "by upgrade", "is resolved", "is retired"]
    told = [next(n for n, line in enumerate(tour.story) if step in line) for step in steps]
    assert told == sorted(told)
    assert_it_verifies(tour.folder)
