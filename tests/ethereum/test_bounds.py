"""The bounds on filters, and on the time that a call takes."""

import pytest

from satsuma_node.deadline import Overtime
from satsuma_node.node import Settings, open_node
from satsuma_node.rpc import eth, eth_filters, eth_history
from satsuma_node.rpc.errors import RpcError
from satsuma_node.rpc.modules import served_methods
from satsuma_node.sealing import Manual
from satsuma_node.spec import ChainSpec


@pytest.fixture
def rpc():
    with open_node(Settings(ChainSpec.load("tangerine-dev"), None, Manual())) as node:
        methods = served_methods(node)
        yield lambda name, *params: methods[name].run(node, *methods[name].parameters.parse(list(params)))


def test_filters_are_few_and_those_that_nobody_polls_make_room(rpc, monkeypatch):
    now = 0
    monkeypatch.setattr(eth_filters, "monotonic", lambda: now)
    polled, forgotten, *_ = [rpc("eth_newBlockFilter") for _ in range(eth_filters.MAX_FILTERS)]
    now = eth_filters.FILTER_LIFE_S - 1
    rpc("eth_getFilterChanges", polled)
    with pytest.raises(RpcError, match="holds 1024 filters"):
        rpc("eth_newBlockFilter")

    now += 1

    assert rpc("eth_newBlockFilter")
    assert rpc("eth_getFilterChanges", polled) == []
    with pytest.raises(RpcError, match="filter not found"):
        rpc("eth_getFilterChanges", forgotten)


def test_what_one_poll_cannot_hold_comes_with_the_next(rpc, monkeypatch, accounts):
    monkeypatch.setattr(eth_history, "MAX_LOGS", 2)
    monkeypatch.setattr(eth_history, "MAX_LOG_BLOCKS", 3)
    blocks, logs = rpc("eth_newBlockFilter"), rpc("eth_newFilter", {})
    log_once = {"data": "0x5f5fa0", "gas": 10**5, "gasPrice": 10**9, "chainId": int(rpc("eth_chainId"), 16)}
    for nonce in range(5):
        signed = accounts[0].sign_transaction(log_once | {"nonce": nonce})
        rpc("eth_sendRawTransaction", signed.raw_transaction.to_0x_hex())
        rpc("engine_createBlock", True, True, None)

    assert [len(rpc("eth_getFilterChanges", blocks)) for _ in range(3)] == [3, 2, 0]
    polls = [[int(log["blockNumber"], 16) for log in rpc("eth_getFilterChanges", logs)] for _ in range(4)]
    assert polls == [[1, 2], [3, 4], [5], []]


BLAKE2F_FOR_EVER = "0x5b" + "61ffff60e01b5f52" + "5f5f60d55f60095afa50" + "5f56"
"""Calls the precompile for 65,535 rounds, again and again."""


@pytest.mark.parametrize("method", ["eth_call", "eth_estimateGas"])
def test_a_call_is_stopped_when_its_time_is_up_and_the_next_is_answered(rpc, monkeypatch, method):
    answer = rpc(method, {"data": "0x60015ff3"})
    with monkeypatch.context() as hurried:
        hurried.setattr(eth, "MAX_CALL_S", 0.05)
        with pytest.raises(Overtime, match=method):
            rpc(method, {"data": BLAKE2F_FOR_EVER})

    assert rpc(method, {"data": "0x60015ff3"}) == answer


def test_an_estimate_that_runs_out_of_time_gives_a_limit_that_suffices(rpc, monkeypatch):
    burn_only_if_short_of_gas = "0x5a6301000000106010575b600a560000" + "5b00"
    request = {"data": burn_only_if_short_of_gas}
    rpc("eth_call", request)
    monkeypatch.setattr(eth, "MAX_CALL_S", 0.1)

    assert rpc("eth_call", request | {"gas": rpc("eth_estimateGas", request)}) == b""
