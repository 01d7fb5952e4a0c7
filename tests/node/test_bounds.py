"""Bounds that are too large to reach in a test, lowered on a node inside this process."""

import json
import random
from itertools import count

import pytest

from satsuma_node import pool, state
from satsuma_node.node import Settings, open_node
from satsuma_node.pool import LAST_STATUSES, ImmediatelyDropped, Refused
from satsuma_node.rpc import dispatch
from satsuma_node.rpc.limits import MAX_BATCH_S
from satsuma_node.rpc.modules import served_methods
from satsuma_node.sealing import Manual
from satsuma_node.spec import ChainSpec
from tests.support.nodes import request, to_json
from tests.support.wire import ALICE, BOB, CHARLIE, Wire


class InnerNode:
    """What `Wire` needs of a node, without a process or a socket."""

    def __init__(self, node):
        self.spec, self.pool, self.chain = node.spec, node.pool, node.chain
        self.dispatcher = dispatch.Dispatcher(node, served_methods(node), allow_unsafe=True)

    def rpc(self, method, *params):
        return json.loads(self.dispatcher.answer(to_json(request(method, *params))))["result"]


@pytest.fixture
def node():
    with open_node(Settings(ChainSpec.load("tangerine-dev"), None, Manual())) as opened:
        yield InnerNode(opened)


@pytest.mark.parametrize(("limit", "value"), [("MAX_PENDING", 2), ("MAX_PENDING_BYTES", 350)])
def test_a_full_pool_refuses_until_a_block_makes_room(node, monkeypatch, limit, value):
    monkeypatch.setattr(pool, limit, value)
    first, second, third = [Wire(node).transfer(keys) for keys in (ALICE, BOB, CHARLIE)]
    node.pool.submit(first)
    node.pool.submit(second)
    with pytest.raises(ImmediatelyDropped):
        node.pool.submit(third)

    node.rpc("engine_createBlock")
    node.pool.submit(third)

    assert [transaction.raw for transaction in node.pool.ready()] == [third]


def test_early_nonces_cannot_crowd_out_ready_ones(node, monkeypatch):
    monkeypatch.setattr(pool, "MAX_FUTURE", 1)
    wire = Wire(node)
    node.pool.submit(wire.transfer(ALICE, nonce=5))
    with pytest.raises(ImmediatelyDropped, match="ahead of their turn"):
        node.pool.submit(wire.transfer(BOB, nonce=5))

    node.pool.submit(wire.transfer(BOB, nonce=0))

    assert wire.next_nonce(BOB) == 1


def test_each_admitted_extrinsic_ends_once_and_each_nonce_is_used_once(node, monkeypatch):
    monkeypatch.setattr(pool, "FUTURE_LIFE_BLOCKS", 3)
    rng, wire, histories = random.Random(1), Wire(node), []
    for _ in range(600):
        keys, history = rng.choice([ALICE, BOB, CHARLIE]), []
        nonce = max(0, wire.next_nonce(keys) + rng.randint(-2, 3))
        try:
            transfer = wire.transfer(keys, nonce, tip=rng.randrange(3))
            node.pool.submit(transfer, lambda status, _, history=history: history.append(status))
            histories.append(history)
        except Refused:
            assert history == []
        if rng.random() < 0.1:
            node.rpc("engine_createBlock")
    for _ in range(3):
        node.rpc("engine_createBlock")

    endings = [history[-1] for history in histories]
    assert set(endings) == {"finalized", "usurped", "dropped"}
    assert not any(status in LAST_STATUSES for history in histories for status in history[:-1])
    assert endings.count("finalized") == sum(map(wire.next_nonce, (ALICE, BOB, CHARLIE)))


@pytest.mark.parametrize("cached_bytes", [1000, state.CACHED_BYTES])
def test_the_head_reads_as_its_trie_does_whatever_it_remembers(node, monkeypatch, cached_bytes):
    monkeypatch.setattr(state, "CACHED_BYTES", cached_bytes)
    wire, head, seen = Wire(node), node.chain.head_state, set()
    for amount in range(5):
        node.pool.submit(wire.transfer(ALICE, amount=amount))
        node.rpc("engine_createBlock")
        seen.update(head.main.keys())
        assert {key: head.get(key) for key in seen} == {key: head.main.get(key) for key in seen}


def test_a_batch_that_runs_too_long_is_cut_short(node, monkeypatch):
    monkeypatch.setattr(dispatch, "monotonic", count(step=0.4 * MAX_BATCH_S).__next__)

    replies = json.loads(node.dispatcher.answer(to_json([request("engine_createBlock")] * 4)))

    assert ["error" in reply for reply in replies] == [False, False, True, True]
    assert node.chain.head.number == 2
