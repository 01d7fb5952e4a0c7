"""Whole runs of the shipped mission at warp, through the command line."""

import hashlib
import os
import shutil
import signal
import stat

import pytest

from satsuma_lab.referee import IDLE_BLOCKS
from satsuma_runtime import Standing, from_hex
from tests.support.runs import opened, processes_of, read_until, run, saying, started

SEED = 20_270_102
OPENING = str(10_000 * 10**18)
WALL = ("wall_seconds", "paced_wall_seconds")


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    return run(tmp_path_factory.mktemp("calm") / "run", "--scenario", "calm", "--seed", SEED)


def without(result, *fields):
    return {name: value for name, value in result.items() if name not in fields}


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_calm_meets_all_four_key_results_and_stops_all_that_it_started(calm):
    result = calm.result
    assert (calm.status, calm.stderr, result["passed"], result["books_match"]) == (0, "", True, True)
    assert [each["met"] for each in result["key_results"]] == [True] * 4
    assert result["swaps"] == {"executed": 10, "failed": 2, "timed_out": 0, "refused": 1, "failed_probes": 2}
    assert result["governor"] == {"proposed": 10, "executed": 10, "rejected": 0}
    assert result["round_trip_seconds"]["max"] <= 8
    assert "not a model" in calm.stdout
    assert processes_of(calm.folder) == []


def test_the_recorded_holdings_are_the_balances_on_tangerine_and_opening_changes_nothing(calm):
    before = contents(calm.folder)
    with opened(calm.folder) as (_, tangerine):
        for each in calm.result["holdings"]:
            balance = tangerine.evm.view(
                from_hex(each["token"]), "balanceOf(address)(uint256)", from_hex(each["account"])
            )
            assert str(balance) == each["recorded"]
    assert [each["symbol"] for each in calm.result["holdings"]] == ["tUSD", "WTANG"]
    assert contents(calm.folder) == before


def test_it_names_the_live_explorer_at_the_start_and_leaves_a_report(calm):
    report = calm.folder / "report.html"
    assert "http://127.0.0.1:" in calm.stdout.splitlines()[1]
    assert str(report) in calm.stdout
    assert "rules (not a model)" in report.read_text()


def test_it_stops_only_after_the_loop_has_been_idle_with_everything_met(calm):
    with opened(calm.folder) as (satsuma, _):
        report = satsuma.registry.loop_report()
        assert report.standing is Standing.IDLE
        assert satsuma.head().number - report.block >= IDLE_BLOCKS
        assert (satsuma.governor.open_proposals(), satsuma.operations.live()) == ({}, {})


def test_keys_are_private(calm):
    keys = list((calm.folder / "keys").iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in keys} == {0o600}
    everything = b"".join(path.read_bytes() for path in contents(calm.folder) if path not in keys)
    assert not any(path.read_bytes().strip()[2:] in everything + calm.stdout.encode() for path in keys)


def test_a_document_resolves_by_its_hash_wherever_the_files_have_gone(calm, tmp_path):
    moved = shutil.copytree(calm.folder, tmp_path / "renamed")
    (moved / "mission" / "brief.md").rename(moved / "mission" / "other.md")
    shutil.rmtree(moved / "minds")
    with opened(moved) as (satsuma, _):
        assert b"10,000 tUSD" in satsuma.documents[satsuma.registry.charter()]
        assert b"Mandate" in satsuma.documents[satsuma.ledger.build(1).release]


def test_resuming_a_run_that_has_passed_changes_nothing(calm):
    before = contents(calm.folder)
    assert run(calm.folder, "--resume").status == 0
    assert contents(calm.folder) == before


def test_one_seed_gives_one_result_and_another_seed_another(calm, tmp_path):
    again, other = run(tmp_path / "again", "--seed", SEED), run(tmp_path / "other", "--seed", SEED + 1)
    assert without(again.result, *WALL) == without(calm.result, *WALL)
    assert again.story == calm.story
    assert other.result["passed"]
    assert other.result["holdings"] != calm.result["holdings"]


def test_a_replay_of_the_recorded_answers_ends_in_the_same_holdings(calm, tmp_path):
    replay = run(tmp_path / "replay", "--seed", SEED, "--mind", f"replay:{calm.folder}")
    assert replay.result["passed"], replay.result["reason"]
    assert replay.result["holdings"] == calm.result["holdings"]


def test_a_mind_that_answers_nonsense_ends_the_run_unmet_with_the_reason_and_the_treasury_intact(tmp_path):
    nonsense = run(tmp_path / "run", "--mind", saying("Colourless green ideas."))
    result = nonsense.result
    assert (nonsense.status, result["passed"], result["governor"]["proposed"]) == (1, False, 0)
    assert "The researcher gave no usable answer" in result["reason"]
    assert result["reason"][:40] in nonsense.stdout
    assert [each["balance"] for each in result["treasury"]] == [OPENING, OPENING]

    mended = run(nonsense.folder, "--resume", "--mind", "rules")
    assert mended.result["passed"], mended.result["reason"]


@pytest.mark.parametrize("role", ["builder", "security_reviewer", "policy_writer", "operator"])
def test_nonsense_in_one_role_ends_the_run_unmet_and_loses_no_token(tmp_path, role):
    nonsense = run(tmp_path / "run", "--role", f"{role}={saying('{}')}")
    result = nonsense.result
    assert (nonsense.status, result["passed"], result["swaps"]["executed"]) == (1, False, 0), nonsense.stderr
    assert "no valid answer" in result["reason"] or "no usable answer" in result["reason"]
    held = {each["symbol"]: int(each["actual"]) for each in result["holdings"]}
    assert {str(int(each["balance"]) + held.get(each["symbol"], 0)) for each in result["treasury"]} == {
        OPENING
    }


def test_the_rules_mind_without_blueprints_says_that_a_model_is_needed(tmp_path):
    bare = run(tmp_path / "run", "--no-blueprints")
    assert bare.status == 1
    assert "model" in bare.result["reason"]


def test_ctrl_c_and_a_kill_leave_no_process_and_resume_continues(tmp_path):
    folder = tmp_path / "run"
    with started("run", "--scenario", "calm", "--out", folder) as process:
        read_until(process, "Attest the deployment of exchange")
        process.send_signal(signal.SIGSTOP)
        assert len(processes_of(folder)) == 3
        assert "another process" in run(folder, "--resume").stderr
        process.send_signal(signal.SIGCONT)
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=60)[0]
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert f"--resume --out {folder}" in said
    assert processes_of(folder) == []

    with started("run", "--resume", "--out", folder) as process:
        read_until(process, "sell_base")
    assert processes_of(folder, within_s=30) == []

    result = run(folder, "--resume").result
    assert result["passed"], result["reason"]
    assert (result["governor"]["proposed"], result["swaps"]["executed"]) == (10, 10)
