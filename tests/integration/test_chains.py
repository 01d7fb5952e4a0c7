"""What holds on both chains once the shipped mission is over, read over RPC alone.

The chains are those of a new run, or the two that SATSUMA_TEST_NODES names: "ws://SATSUMA ws://TANGERINE".
Nothing here changes them.
"""

import os

import pytest

from satsuma_lab.mission import find_mission, load_mission
from satsuma_lab.position import Position
from satsuma_lab.processes import Chains
from satsuma_lab.result import read_key_results
from satsuma_node.keys import DEV_NAMES
from satsuma_runtime import Chain, Dispatch, Evm, Key, Operations, Satsuma, abi, logs_in
from tests.support.runs import opened, run


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    if running := os.environ.get("SATSUMA_TEST_NODES"):
        satsuma, tangerine = running.split()
        with Satsuma.connect(satsuma) as home, Chain.connect(tangerine) as remote:
            yield Chains(home, remote, ())
    else:
        with opened(run(tmp_path_factory.mktemp("chains") / "run", "--scenario", "calm").folder) as both:
            yield Chains(*both, ())


@pytest.fixture
def position(chains):
    return Position(chains, load_mission(find_mission("rebalance")))


def test_the_chain_reads_all_four_key_results_as_met(position):
    assert [each.met for each in read_key_results(position.home, position.head)] == [True] * 4


def test_the_books_are_the_balances_on_tangerine_and_every_swap_has_settled(position):
    assert [each.recorded == each.actual > 0 for each in position.balances()] == [True] * 2
    assert len(position.round_trips_ms()) == position.count("acceptedCount") >= 12


def test_the_operators_key_cannot_swap_outside_an_active_operation(position):
    satsuma, token, amount = position.home, position.tokens["tUSD"], 100 * 10**18
    operator = satsuma.registry.roles().operator
    request = abi.encode_call(
        "requestSwap(uint256,address,uint256,uint256)",
        position.count("nextRequestId"),
        token,
        amount,
        position.view("floor(address,uint256)(uint256)", token, amount),
    )
    assert position.view("ready()(bool)")
    through_the_pallet, directly = satsuma.rehearse(
        [
            Dispatch(Operations.act(0, 1, request, satsuma.registry.charter()), operator),
            Dispatch(Evm.call_raw(position.books, request), operator),
        ]
    )
    assert through_the_pallet.error == "Operations.NotActive"
    outside_operation = 2
    assert [abi.decode_log("Refused(uint8 code,bool)", log)["code"] for log in logs_in(directly.events)] == [
        outside_operation
    ]
    assert directly.messages == ()


def test_the_well_known_keys_hold_nothing(chains):
    accounts = [Key.from_uri(f"//{name}").account for name in DEV_NAMES]
    for chain in (chains.home, chains.remote):
        assert not any(map(chain.balance, accounts))
        assert chain.query("Sudo", "Key") not in accounts
