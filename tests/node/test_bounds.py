"""Bounds that are too large to reach in a test, lowered on a node inside this process."""

import asyncio
import json
import random
import socket
from contextlib import closing
from itertools import count

import pytest

from satsuma_node import author, pool, state
from satsuma_node.node import Settings, open_node
from satsuma_node.pool import LAST_STATUSES, ImmediatelyDropped, Refused
from satsuma_node.rpc import dispatch, errors, rehearsal, server
from satsuma_node.rpc.limits import MAX_BATCH_S
from satsuma_node.sealing import Manual
from satsuma_node.spec import ChainSpec
from satsuma_pallets.balances import Balances
from tests.support.inner_node import inner_node
from tests.support.nodes import TIMEOUT_S, request, to_json
from tests.support.wire import ALICE, BOB, CHARLIE, Wire


@pytest.fixture
def node():
    with inner_node() as opened:
        yield opened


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


@pytest.fixture
def endless_for_bob(node, monkeypatch):
    """Bob's transfers take the money and then never end."""
    balances = node.runtime[Balances]
    transfer = balances.transfer

    def endless(sender, *arguments, **named):
        transfer(sender, *arguments, **named)
        while sender == BOB.aura_public:
            pass

    monkeypatch.setattr(balances, "transfer", endless)


@pytest.mark.usefixtures("endless_for_bob")
def test_an_extrinsic_that_overruns_is_dropped_and_the_block_keeps_the_rest(node, monkeypatch):
    monkeypatch.setattr(author, "MAX_FILL_S", 0.3)
    wire = Wire(node)
    first, endless, later = (wire.transfer(keys) for keys in (ALICE, BOB, CHARLIE))
    before, heard = wire.balance(BOB.aura_public), []
    node.pool.submit(first)
    node.pool.submit(endless, lambda status, _: heard.append(status))
    node.pool.submit(later)

    bodies = [wire.body(node.rpc("engine_createBlock")["hash"]) for _ in range(2)]

    assert bodies == [[first], [later]]
    assert heard == ["ready", "invalid"]
    assert wire.balance(BOB.aura_public) == before


def test_a_block_that_has_taken_long_enough_leaves_the_rest_to_the_next(node, monkeypatch):
    monkeypatch.setattr(author, "FILL_S", -1)
    wire = Wire(node)
    sent = [wire.transfer(keys) for keys in (ALICE, BOB)]
    for extrinsic in sent:
        node.pool.submit(extrinsic)
    assert [wire.body(node.rpc("engine_createBlock")["hash"]) for _ in sent] == [[each] for each in sent]


@pytest.mark.usefixtures("endless_for_bob")
def test_a_rehearsal_that_overruns_is_refused_and_the_next_is_served(node, monkeypatch):
    monkeypatch.setattr(rehearsal, "MAX_CALL_S", 0.3)
    call = Wire(node).call(Balances.transfer_allow_death, CHARLIE.aura_public, 1)

    def rehearse(keys):
        steps = [{"dispatch": {"origin": keys.aura_public, "call": call}}]
        return json.loads(node.dispatcher.answer(to_json(request("rehearsal_run", steps))))

    assert rehearse(BOB)["error"] == {"code": errors.OVERTIME, "message": "a rehearsal may take 0.3 s"}
    assert rehearse(ALICE)["result"][0]["ok"]


def test_values_that_would_overflow_the_reply_are_refused_as_they_are_read(node, monkeypatch):
    monkeypatch.setattr("satsuma_node.rpc.limits.MAX_RESPONSE_BYTES", 1000)
    key = Wire(node).account_key(ALICE.aura_public)
    assert node.rpc("state_queryStorageAt", [key] * 5)
    assert node.batch([("state_queryStorageAt", [key] * 10)])[0].code == errors.RESPONSE_TOO_LARGE


def test_a_connection_that_sends_no_request_loses_its_place(monkeypatch):
    monkeypatch.setattr(server, "REQUEST_TIMEOUT_S", 0.05)

    async def stall(node, listener):
        async with server.RpcServer(node, dispatcher=None, external=False, origins=()).listening(listener):
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            with closing(writer):
                writer.write(b"POST / HTTP/1.1\r\n")
                return await asyncio.wait_for(reader.read(), TIMEOUT_S)

    with open_node(Settings(ChainSpec.load("tangerine-dev"), None, Manual())) as node:
        assert asyncio.run(stall(node, socket.create_server(("127.0.0.1", 0)))) == b""
