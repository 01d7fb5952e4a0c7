"""Looking after a running system, through the command line."""

import json
import shlex
import signal
import stat
import subprocess
import time
from decimal import Decimal

import pytest

from satsuma_agents.journal import Journal
from satsuma_agents.minds import BudgetSpent
from satsuma_lab.care.alarm import Alarm, Bell
from satsuma_lab.care.concerns import STALL_BLOCKS, read_concerns
from satsuma_lab.care.daily_cap import resting_at_cap, spent_cap
from satsuma_lab.charter import ACCOUNTS
from satsuma_lab.checks import interventions
from satsuma_lab.mission import SHIPPED
from satsuma_runtime import Call, Key, OperationState, Satsuma, Signer, Stage, sudo, transfer
from tests.support.nodes import SATSUMA
from tests.support.runs import opened, read_until, run, started


def command(*arguments):
    return subprocess.run(
        [*SATSUMA, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
        stdin=subprocess.DEVNULL,
    )


def act(rig, who, *arguments, both=False):
    """With every actor down. Blocks are made only when the command has sent something."""
    nodes = ["--satsuma", rig.home.url, *["--tangerine", rig.remote.url] * both]
    with started(who, *arguments, "--key-file", rig.keys.file(who), *nodes, "--yes") as process:
        while process.poll() is None:
            if any(chain.rpc("author_pendingExtrinsics") for chain in (rig.home, rig.remote)):
                rig.tick(without=rig.actors)
            time.sleep(0.1)
        said = process.stdout.read()
    assert process.returncode == 0, said
    return said


def subjects(rig):
    return [each.subject for each in read_concerns(rig.home, rig.remote)]


def test_a_person_sees_what_is_wrong_and_steps_in_with_the_loop_down(start_rig, tmp_path):
    rig, inbox = start_rig(), tmp_path / "inbox"
    nodes = ["--satsuma", rig.home.url, "--tangerine", rig.remote.url]
    bell = Bell.of(
        shlex.join(["sh", "-c", f"cat >> {shlex.quote(str(inbox))}; echo >> {shlex.quote(str(inbox))}"]), None
    )
    alarm = Alarm(lambda: read_concerns(rig.home, rig.remote), bell)

    (pending,) = rig.until(lambda: [each for each in subjects(rig) if each.startswith("pending proposal")])
    alarm.step()
    alarm.step()
    assert [json.loads(line)["subject"] for line in inbox.read_text().splitlines()] == [pending]
    index = int(pending.split()[-1])
    preview = command("guardian", "cancel", index, "--key-file", rig.keys.file("guardian"), *nodes[:2])
    assert ("Governor.Moved" in preview.stdout, "nothing was sent" in preview.stderr) == (True, True)
    assert (
        "only the guardian"
        in command(
            "guardian", "cancel", index, "--key-file", rig.keys.file("operator"), *nodes[:2], "--yes"
        ).stderr
    )
    act(rig, "guardian", "cancel", index)
    assert rig.home.governor.proposal(index).stage is Stage.CANCELLED

    rig.until(
        lambda: rig.position().count("executedCount") and rig.position().count("pendingSeq"), blocks=500
    )
    assert command("status", *nodes).returncode == 0
    rig.tick(STALL_BLOCKS + 1, without=rig.actors)
    stalled = command("status", *nodes, "--json")
    assert (stalled.returncode, json.loads(stalled.stdout)["concerns"][0]["subject"]) == (
        1,
        "stalled relayer to tangerine",
    )

    act(rig, "guardian", "halt")
    assert rig.home.operations.operation(0).state is OperationState.PAUSED
    assert "paused operation 0" in subjects(rig)

    held = [each.actual for each in rig.position().balances()]
    act(rig, "root", "recover", both=True)
    position = rig.position()
    assert [position.balance_of(each, ACCOUNTS["treasury"]) for each in position.tokens] == held


def test_root_changes_the_objective_the_ceilings_and_a_key(start_rig, tmp_path):
    rig, mission = start_rig(), tmp_path / "mission"
    mission.mkdir()
    text = (SHIPPED / "rebalance" / "mission.toml").read_text()
    (mission / "mission.toml").write_text(
        text.replace("least = 10\n", "least = 25\n").replace("most = 90\n", "most = 45\n")
    )
    assert "swaps-executed at least 25" in act(rig, "root", "objective", mission)
    act(rig, "root", "ceilings", mission)
    assert rig.home.registry.key_results()[0].bounds.least == 25
    assert 45 in [each.bounds.most for each in rig.home.registry.ceilings()]

    seat = rig.keys["skeptical-seat"].account
    rig.send("root", sudo(Call("Balances", "force_set_balance", {"who": seat, "new_free": 1})))
    assert subjects(rig) == ["fees of the skeptical-seat"]
    new = Key.generate()
    act(rig, "root", "rotate", "skeptical-seat", new.ss58, both=True)
    assert (rig.home.registry.roles().seats[1], subjects(rig)) == (new.account, [])

    guardian = Key.generate()
    act(rig, "root", "rotate", "guardian", guardian.ss58, both=True)
    before = interventions(rig.position())
    Signer(rig.home, guardian).submit(transfer(new.account, 1))
    rig.tick(without=rig.actors)
    assert interventions(rig.position()) == before + 1
    assert (
        "is not root"
        in command(
            "root",
            "fund",
            new.ss58,
            "--key-file",
            rig.keys.file("guardian"),
            "--satsuma",
            rig.home.url,
            "--tangerine",
            rig.remote.url,
        ).stderr
    )


def test_root_revives_an_expired_light_client(start_rig):
    rig = start_rig()
    voters = [{"key": key, "weight": weight} for key, weight in rig.remote.query("Grandpa", "Authorities")]
    trust = {
        "chain": "SUBSTRATE-tang",
        "authorities": voters,
        "set_id": 0,
        "genesis_hash": None,
        "number": 0,
        "hash": None,
    }
    trust |= {"challenge_period_s": 0, "unbonding_period_s": 40}
    assert rig.send("root", sudo(Call("IsmpGrandpa", "create_client", {"trust": trust}))).ok
    rig.tick(21, without=rig.actors)
    assert subjects(rig) == ["light client on Satsuma"]
    act(rig, "root", "revive", both=True)
    assert subjects(rig) == []
    rig.until(lambda: (claim := rig.home.ledger.claim("amm-dex")) and claim.contracts)


def test_status_needs_a_person_when_a_node_is_down(satsuma_dev):
    satsuma_dev.stop()
    down = command("status", "--satsuma", satsuma_dev.url, "--tangerine", satsuma_dev.url)
    assert (down.returncode, "stalled node" in down.stdout) == (1, True)


def test_a_daily_cap_survives_a_restart_lifts_after_a_day_and_rests_the_actor(tmp_path, monkeypatch):
    def reserve():
        journal = Journal(tmp_path / "journal.sqlite")
        return journal.open_call(
            "r", "b", "m", "p", reserve_usd=Decimal(3), cap_usd=Decimal(5), window_s=86_400
        )

    def step():
        raise BudgetSpent("the cap is reached")

    assert (reserve(), reserve()) == (1, None)
    journal = Journal(tmp_path / "journal.sqlite")
    resting_at_cap(step, journal)()
    assert spent_cap(journal) == "the cap is reached"
    tomorrow = time.time() + 86_401
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert (reserve(), spent_cap(journal)) == (2, None)


def test_a_backup_with_a_swap_in_flight_restores_and_runs_to_its_end_and_for_ever(tmp_path):
    folder, file, copy = tmp_path / "run", tmp_path / "run.tar.gz", tmp_path / "copy"
    with started("run", "--scenario", "calm", "--out", folder) as process:
        read_until(process, "sell_base")
        process.send_signal(signal.SIGSTOP)
        assert "stop it first" in command("backup", folder, file).stderr
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        process.wait(120)
    for _ in range(10):
        with opened(folder) as (satsuma, _):
            if satsuma.evm.view(
                satsuma.ledger.contract("mandate-account", "mandate").address, "pendingSeq()(uint256)"
            ):
                break
        with started("run", "--resume", "--out", folder) as process:
            read_until(process, "sell_base")
            process.send_signal(signal.SIGINT)
            process.wait(120)
    else:
        pytest.fail("the run was never stopped with a swap in flight")

    assert command("backup", folder, file).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    (tmp_path / "cut").write_bytes(file.read_bytes()[:-9])
    assert (command("restore", tmp_path / "cut", copy).returncode, copy.exists()) == (2, False)
    assert command("restore", file, copy).returncode == 0
    result = run(copy, "--resume").result
    assert (result["passed"], result["swaps"]["executed"]) == (True, 10)

    with started("run", "--resume", "--forever", "--out", copy) as process:
        url = read_until(process, "Satsuma is on").split()[3]
        with Satsuma.connect(url) as satsuma:
            while satsuma.head().number < result["blocks"]["satsuma"] + 100:
                assert process.poll() is None
                time.sleep(0.2)
