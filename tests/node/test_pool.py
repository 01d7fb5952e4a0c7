import time

import pytest

from satsuma_node import pool
from satsuma_node.keys import AuthorityKeys
from satsuma_node.rpc.author import FINALIZED_DELAY_S
from satsuma_pallets.balances import Balances
from satsuma_pallets.primitives.extrinsic import Era, join
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from tests.support.nodes import LiveNode, RpcFailure
from tests.support.wire import ALICE, BOB, Socket, Wire, unhex


@pytest.fixture(scope="module")
def wire():
    with LiveNode() as node:
        yield Wire(node)


@pytest.fixture
def fresh(wire, request):
    """Makes funded accounts that have sent nothing."""

    def make(name="sender"):
        keys = AuthorityKeys.from_uri(f"//{request.node.name}//{name}")
        wire.submit(wire.transfer(ALICE, to=keys.aura_public, amount=10**21))
        wire.node.seal()
        return keys

    return make


@pytest.fixture
def socket(wire):
    with Socket(wire.node) as socket:
        yield socket


def test_a_block_holds_extrinsics_in_order_of_arrival_whatever_their_tips(wire, fresh):
    one, other = fresh("one"), fresh("other")
    sent = [wire.transfer(one, 0), wire.transfer(other, 0, tip=10**9), wire.transfer(one, 1, tip=5)]

    assert [unhex(each) for each in wire.submit(*sent)] == [blake2_256(each) for each in sent]
    assert [unhex(each) for each in wire.node.rpc("author_pendingExtrinsics")] == sent
    assert wire.next_nonce(one) == 2
    assert wire.body(wire.node.seal()) == sent
    assert wire.node.rpc("author_pendingExtrinsics") == []


def test_a_nonce_that_comes_early_waits_for_the_gap_to_close(wire, fresh, socket):
    sender = fresh()
    first, second = wire.transfer(sender, 0), wire.transfer(sender, 1)
    socket.rpc("author_submitAndWatchExtrinsic", second)
    assert wire.next_nonce(sender) == 0
    assert wire.body(wire.node.seal()) == []

    wire.submit(first)
    block = wire.node.seal()

    assert wire.body(block) == [first, second]
    assert socket.drain() == ["future", "ready", {"inBlock": block}, {"finalized": block}]


def test_a_client_that_follows_the_runtime_gets_time_to_fetch_the_block_before_finality(wire, socket):
    socket.rpc("state_subscribeRuntimeVersion")
    assert socket.next()["specName"] == "satsuma"
    socket.rpc("author_submitAndWatchExtrinsic", wire.transfer(BOB))
    before = time.monotonic()

    block = wire.node.seal()

    assert [socket.next() for _ in range(3)] == ["ready", {"inBlock": block}, {"finalized": block}]
    assert time.monotonic() - before > FINALIZED_DELAY_S / 2


def test_only_a_higher_tip_replaces_an_extrinsic_and_it_keeps_the_place(wire, fresh, socket):
    sender = fresh()
    original, later = wire.transfer(sender, 0, tip=1), wire.transfer(BOB)
    level, higher = wire.transfer(sender, 0, amount=2, tip=1), wire.transfer(sender, 0, tip=2)
    socket.rpc("author_submitAndWatchExtrinsic", original)

    _, repeated, refused, usurper = wire.submit(later, original, level, higher)

    assert (repeated.code, refused.code) == (1013, 1014)
    assert socket.drain() == ["ready", {"usurped": usurper}]
    assert wire.body(wire.node.seal()) == [higher, later]


def test_an_invalid_extrinsic_is_refused_with_its_reason(wire, fresh):
    sender = fresh()
    spent = wire.transfer(sender, 0)
    wire.submit(spent)
    wire.node.seal()
    forged = wire.transfer(sender, 1)[:-1] + b"\x08"
    penniless = wire.transfer(AuthorityKeys.from_uri("//nobody"), 0)
    inherent = join(None, wire.call(Timestamp.set, 2**50))

    refusals = wire.submit(spent, forged, penniless, inherent, b"", b"\xff" * 40)

    assert {refusal.code for refusal in refusals} == {1010}
    kinds = [refusal.data.partition(":")[0] for refusal in refusals]
    assert kinds == ["Stale", "BadProof", "Payment", "Call", "Call", "Call"]


def test_one_that_turns_invalid_is_dropped_and_those_behind_it_wait_again(wire, fresh, socket):
    sender = fresh()
    wire.submit(wire.sign(sender, wire.call(Balances.transfer_all, BOB.aura_public, False), 0))
    socket.rpc("author_submitAndWatchExtrinsic", wire.transfer(sender, 1))
    socket.rpc("author_submitAndWatchExtrinsic", behind := wire.transfer(sender, 2))

    assert len(wire.body(wire.node.seal())) == 1
    assert socket.drain() == ["ready", "ready", "invalid", "future"]
    assert wire.next_nonce(sender) == 1

    wire.submit(wire.transfer(ALICE, to=sender.aura_public, amount=10**18))
    wire.node.seal()
    wire.submit(again := wire.transfer(sender, 1))
    assert wire.body(wire.node.seal()) == [again, behind]


def test_a_full_account_can_still_close_its_gap(wire, fresh):
    sender = fresh()
    transfers = [wire.transfer(sender, nonce) for nonce in range(pool.MAX_PER_ACCOUNT + 2)]
    first, *early, surplus = transfers
    assert not any(isinstance(answer, RpcFailure) for answer in wire.submit(*early))

    refusal, _ = wire.submit(surplus, first)

    assert (refusal.code, refusal.data) == (1016, "an account may have 1000 extrinsics pending")
    assert wire.body(wire.node.seal()) == [first, *early]


def test_what_does_not_fit_a_block_goes_in_the_next(wire, fresh):
    sender = fresh()
    large = [wire.sign(sender, wire.call(System.remark, bytes(3 << 20)), nonce) for nonce in range(2)]
    behind, small = wire.transfer(sender, 2), wire.transfer(BOB)
    wire.submit(*large, behind, small)

    assert wire.body(wire.node.seal()) == [large[0], small]
    assert wire.body(wire.node.seal()) == [large[1], behind]


def test_a_block_holds_three_thousand_transfers(wire, fresh):
    for sender in [fresh(name) for name in "abc"]:
        wire.submit(*[wire.transfer(sender, nonce) for nonce in range(1000)])
    assert len(wire.body(wire.node.seal())) == 3000


def test_an_extrinsic_does_not_wait_for_ever(satsuma_dev):
    wire = Wire(satsuma_dev)
    with Socket(satsuma_dev) as socket:
        socket.rpc("author_submitAndWatchExtrinsic", wire.transfer(ALICE, nonce=1, era=Era(period=4)))
        socket.rpc("author_submitAndWatchExtrinsic", wire.transfer(BOB, nonce=1))
        satsuma_dev.seal(4)
        wire.submit(wire.transfer(ALICE, nonce=0))
        satsuma_dev.seal()
        assert socket.drain() == ["future", "future", "ready", "invalid"]

        satsuma_dev.seal(pool.FUTURE_LIFE_BLOCKS - 6)
        assert socket.drain() == []
        satsuma_dev.seal()
        assert socket.drain() == ["dropped"]
