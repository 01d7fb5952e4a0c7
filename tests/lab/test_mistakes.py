"""A user's mistake is one line that names its cause, with status 2, and nothing is written or started."""

import os
import shutil

import pytest

from satsuma_lab.charter import CONTRACTS, write_charter
from satsuma_lab.commands import Mistake
from satsuma_lab.mission import SHIPPED, load_brief, load_mission
from satsuma_lab.units import parse_amount, parse_duration_s
from satsuma_lab.view import one_line
from tests.support.runs import run


def refused(finished, words):
    assert (finished.status, finished.stdout, finished.stderr.count("\n")) == (2, "", 1), finished.stderr
    assert words in finished.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "there is no mission 'nowhere'"),
        (["--scenario", "storm"], "there is no scenario 'storm'"),
        (["--mind", "oracle"], "oracle"),
        (["--mind", "command:no-such-program"], "no-such-program"),
        (["--mind", "replay:no-such-run"], "no-such-run"),
        (["--role", "jester=rules"], "no role named 'jester'"),
        (["--role", "builder"], "write ROLE=MIND"),
        (["--max-cost", "inf"], "not an amount of USD"),
        (["--pace", "slow"], "warp"),
        (["--resume"], "holds no run"),
        (["--lessons", "no-such-folder"], "give --lessons a folder"),
        (["--resume", "--lessons", "."], "fixed when it starts"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(tmp_path, arguments, words):
    refused(run(tmp_path / "run", *arguments), words)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_tool_is_found_before_anything_starts(tmp_path):
    refused(run(tmp_path / "run", env={**os.environ, "PATH": str(tmp_path)}), "node is not on the PATH")
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_is_in_use_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    refused(run(tmp_path), "not an empty folder")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_run_is_neither_overwritten_nor_resumed_as_another(start_rig):
    folder = start_rig().folder.path
    refused(run(folder), "--resume")
    refused(run(folder, "--resume", "--seed", 2), "started with seed 1")
    (folder / "run.json").write_text('{"format": 99}')
    refused(run(folder, "--resume"), "format 99")


@pytest.fixture
def mission(tmp_path):
    return shutil.copytree(SHIPPED / "rebalance", tmp_path / "mission")


def edit(folder, old, new):
    text = (folder / "mission.toml").read_text()
    assert old in text
    (folder / "mission.toml").write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("voting_blocks", "voting_block", "governance.voting_block: there is no such key"),
        ('delay = "10 s"', "delay = 10", "governance.delay: '10' is not a duration"),
        ("treasury = 10_000", 'treasury = "10.000,5"', "is not an amount"),
        ('"1,000 tUSD"', '"1,000 USD"', "ceilings.swap-value"),
        ('"executedCount()"', '"executedCount"', "key_results.swaps-executed"),
        ("most = 5_500", "most = 4_000", "`least` is above `most`"),
        ('router = "amm-dex.router"', 'router = "amm-dex.rooter"', "market.router"),
        ('books = "mandate-account.mandate"', 'books = "amm-dex.router"', "position.books"),
        ("voting_blocks = 60", "voting_blocks = 4294967295", "governance.voting_blocks"),
        ("[market]", "[market", "is not TOML"),
    ],
)
def test_a_mistake_in_a_mission_names_its_key(mission, old, new, words):
    edit(mission, old, new)
    with pytest.raises(Mistake) as mistake:
        load_mission(mission)
    assert words in str(mistake.value)


def test_a_mission_cannot_read_a_brief_from_outside_its_folder(mission):
    (mission.parent / "secret").write_text("secret")
    (mission / "link.md").symlink_to(mission.parent / "secret")
    for name in ("../secret", "link.md"):
        with pytest.raises(Mistake, match="inside the mission's folder"):
            load_brief(mission, load_mission(mission).model_copy(update={"brief": name}))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda code: (code / "plan.json").unlink(), "needs src/, MANUAL.md and plan.json"),
        (lambda code: (code / "plan.json").write_text('{"steps": [], "setup": []}'), "Plan steps"),
        (lambda code: shutil.rmtree(code / "src"), "put the Solidity sources under"),
        (lambda code: (code / "src" / "Far.sol").symlink_to(code.parents[1] / "secret"), "wholly inside"),
    ],
)
def test_code_to_take_over_is_read_from_inside_the_mission_and_its_faults_are_named(mission, spoil, words):
    code = shutil.copytree(CONTRACTS / "blueprints" / "exchange", mission / "ours")
    edit(mission, 'name = "exchange"', 'name = "exchange"\nexisting = "ours"')
    exchange, mandate = write_charter(mission, load_mission(mission), "", blueprints=True).components
    assert (exchange.existing, mandate.existing) == (exchange.blueprint, None)
    spoil(code)
    with pytest.raises(Mistake, match=f"components.exchange.existing: .*{words}"):
        write_charter(mission, load_mission(mission), "", blueprints=True)


def test_a_mission_saved_on_windows_reads_the_same(mission):
    for path in mission.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    shipped = load_mission(SHIPPED / "rebalance")
    assert load_mission(mission) == shipped
    assert load_brief(mission, shipped) == load_brief(SHIPPED / "rebalance", shipped)


def test_amounts_are_exact_and_durations_read_as_written():
    assert parse_amount("123,456,789.000000000000000001") == 123_456_789 * 10**18 + 1
    assert [parse_duration_s(each) for each in ("90s", "5 min", "2 Hours")] == [90, 300, 7_200]
    for written in ("1,5", "0.0000000000000000001", "-1", True):
        with pytest.raises(ValueError, match=r"amount|decimals"):
            parse_amount(written)


def test_a_models_text_cannot_steer_the_terminal():
    assert one_line("fine\x1b[2J\r\nPassed.\u202e") == "fine [2J Passed."
