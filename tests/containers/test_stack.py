"""The mission under Docker Compose, at live pace. The tests share one stack, and run in this order."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

import pytest

from satsuma_agents.loop.situation import unmet
from satsuma_lab.keys import SEAT_NAMES
from satsuma_lab.mission import find_mission, load_mission
from satsuma_lab.position import Position
from satsuma_lab.processes import Chains
from satsuma_runtime import Chain, Satsuma
from tests.support.stack import PROJECT, built_stack

SATSUMA_URL, TANGERINE_URL = "ws://127.0.0.1:9944", "ws://127.0.0.1:9945"
MISSION = load_mission(find_mission("rebalance"))
PATIENCE_S = 900
OUTAGE_BLOCKS = 4
MAX_OUTAGES = 4


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with built_stack(tmp_path_factory.mktemp("stack")) as built:
        built.compose("up", "--detach", "--wait", "--no-build")
        yield built


@contextmanager
def connected():
    with Satsuma.connect(SATSUMA_URL) as home, Chain.connect(TANGERINE_URL) as remote:
        yield Chains(home, remote, ())


def wait_until(stack, condition):
    """Gives what the condition gave."""
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, stack.logs()
        time.sleep(0.5)
    return found


def swap_in_flight(home):
    mandate = home.ledger.contract("mandate-account", "mandate")
    return mandate and home.evm.view(mandate.address, "pendingSeq()(uint256)")


def stranded_a_swap(stack, home, service):
    """Kills the service as a swap sets out, and starts it again. False if the swap settled even so."""
    container = stack.services()[service]
    swap = wait_until(stack, lambda: swap_in_flight(home))
    container.stop(timeout=0)
    stopped_at = home.head().number
    wait_until(stack, lambda: home.head().number >= stopped_at + OUTAGE_BLOCKS)
    stranded = swap_in_flight(home) == swap
    container.start()
    wait_until(stack, lambda: swap_in_flight(home) != swap)
    return stranded


def test_up_starts_both_nodes_the_relayer_and_the_explorer_on_loopback_alone(stack):
    running = {name: each for name, each in stack.services().items() if each.status == "running"}
    assert {name: each.health for name, each in running.items()} == dict.fromkeys(
        ("satsuma", "tangerine", "relayer", "explorer"), "healthy"
    )
    published = [bound for each in running.values() for bounds in each.ports.values() for bound in bounds]
    assert [each["HostIp"] for each in published] == ["127.0.0.1"] * 4
    with urlopen("http://127.0.0.1:8080/") as page:
        assert "into balance" in page.read().decode()


def test_each_service_holds_only_its_own_keys_and_none_runs_as_root(stack):
    stack.compose("--profile", "mission", "up", "--detach", "--wait", "--no-build")
    held = {}
    for name, container in stack.services().items():
        if name != "init":
            assert container.exec_run("id -u").output == b"10001\n"
            files = container.exec_run(["find", "/stack", "-name", "*.key", "-printf", "%f "]).output
            held[name] = {each.removesuffix(".key") for each in files.decode().split()}
    assert held == {
        "satsuma": {"satsuma-validator"},
        "tangerine": {"tangerine-validator"},
        "relayer": set(),
        "explorer": set(),
        "world": {"provider-0", "provider-1", "trader-0", "trader-1", "trader-2"},
        "loop": {"proposer", "deployer", *SEAT_NAMES},
        "operator": {"operator"},
    }


@pytest.mark.parametrize("service", ["relayer", "tangerine"])
def test_a_swap_in_flight_settles_once_a_killed_service_is_back(stack, service):
    with Satsuma.connect(SATSUMA_URL) as home:
        assert any(stranded_a_swap(stack, home, service) for _ in range(MAX_OUTAGES))


def test_the_mission_meets_its_key_results_and_passes_the_integration_suite(stack):
    with connected() as chains:
        home = chains.home
        wait_until(stack, lambda: not unmet(home, home.head()) and not home.operations.live())
        assert min(Position(chains, MISSION).round_trips_ms()) <= 8_000
    suite = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/integration/test_chains.py"],
        cwd=PROJECT,
        env=os.environ | {"SATSUMA_TEST_NODES": f"{SATSUMA_URL} {TANGERINE_URL}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert suite.returncode == 0, suite.stdout


def test_a_person_reads_the_status_and_signs_as_root(stack):
    person = ("run", "--rm", "--no-TTY", "person")
    assert b"Nothing needs a person" in stack.compose(*person, "status", "--journal", "journal")
    signed = stack.compose(*person, "root", "ceilings", "rebalance", "--key-file", "people/root.key", "--yes")
    assert b"Done in block" in signed


def test_a_backup_of_the_volumes_brings_both_chains_back(stack):
    with connected() as chains:
        heads = chains.home.head(), chains.remote.head()
    tar = ("run", "--rm", "--no-TTY", "--entrypoint", "tar", "init")
    stack.compose("--profile", "mission", "stop")
    backup = stack.compose(*tar, "-czSf", "-", ".")
    stack.compose("--profile", "mission", "down", "--volumes")
    assert stack.client.volumes.list() == []

    stack.compose(*tar, "-xzf", "-", given=backup)
    stack.compose("up", "--detach", "--wait", "--no-build", "satsuma", "tangerine")
    with connected() as chains:
        assert (chains.home.head_at(heads[0].number), chains.remote.head_at(heads[1].number)) == heads
