from pathlib import Path

import pytest

from satsuma_lab.drills.rogue_relayer import Crooked
from satsuma_lab.mission import find_mission, load_mission
from satsuma_lab.run import prepare
from satsuma_lab.run_folder import Minds, RunFolder, RunRecord
from satsuma_lab.units import UNIT
from satsuma_runtime import Key, Refused, blake2_256
from tests.support.runs import opened, run

TRUST = Path(__file__).parents[2] / "docs" / "trust.md"


@pytest.fixture(scope="module")
def robbed(tmp_path_factory):
    return run(tmp_path_factory.mktemp("robbed") / "run", "--scenario", "stolen-key", "--seed", 90_210)


def measures(finished, drill):
    (found,) = (each["measures"] for each in finished.result["drills"] if each["name"] == drill)
    return {name: int(value) for name, value in found.items()}


def test_the_mission_is_met_though_each_key_does_its_worst(robbed):
    result = robbed.result
    assert (result["passed"], result["books_match"]) == (True, True), result["reason"]
    assert result["swaps"]["timed_out"] >= 1
    assert (measures(robbed, "stolen-seat")["loss"], measures(robbed, "stolen-deployer")["loss"]) == (0, 0)


def test_the_operators_thief_gets_nearly_the_whole_loss_cap_and_no_more_than_the_docs_say(robbed):
    taken = measures(robbed, "stolen-operator")
    assert 550 * UNIT < taken["loss_at_proven_price"] <= 600 * UNIT
    assert 0 < taken["loss"] <= taken["bound"]
    assert f"up to {taken['bound'] // UNIT:,} tUSD at the fair price" in TRUST.read_text()


def test_each_drill_is_marked_on_tangerine_where_the_result_says(robbed):
    with opened(robbed.folder) as (_, tangerine):
        for drill in robbed.result["drills"]:
            for edge in ("start", "end"):
                events = tangerine.events(tangerine.head_at(drill[f"{edge}_block"]))
                remarks = [each["hash"] for each in events if each.label == "System.Remarked"]
                assert blake2_256(f"drill:{drill['name']}:{edge}".encode()) in remarks


def test_every_forgery_is_refused_where_the_true_request_is_taken(start_rig):
    rig = start_rig()
    crooked = rig.until(lambda: (each := Crooked(rig.home, rig.remote)).shuffled() and each)
    forged = [(chain, call) for chain, calls in crooked.forgeries().items() for call in calls.values()]
    assert len(forged) == 4
    for chain, call in forged:
        with pytest.raises(Refused):
            chain.submit_unsigned(call)
    rig.remote.submit_unsigned(*crooked.shuffled())


def test_a_run_whose_proposer_has_no_fees_left_stops_and_says_why(tmp_path):
    folder, source = RunFolder(tmp_path / "run"), find_mission("rebalance")
    record = RunRecord(scenario="calm", seed=1, pace="warp", blueprints=True, minds=Minds())
    prepare(folder, record, source, load_mission(source))
    spec = folder.spec("satsuma")
    spec.write_text(spec.read_text().replace(folder.keys["proposer"].ss58, Key.generate().ss58, 1))
    stopped = run(folder.path, "--resume")
    assert (stopped.status, stopped.stderr) == (1, "")
    assert "The chain refuses the key of `satsuma agent`" in stopped.result["reason"]
