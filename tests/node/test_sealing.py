import time

import pytest
import sr25519
from nacl.signing import VerifyKey

from satsuma_pallets.primitives.block import PreRuntime, Seal
from satsuma_pallets.primitives.justification import Authority, Justification, verify
from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.primitives.trie import ordered_root
from tests.support.nodes import LiveNode, RpcFailure
from tests.support.wire import ALICE, BOB, Socket, Wire, unhex

GENESIS_MS = 1_700_000_000_000
YEAR_2100_MS = 4_102_444_800_000


@pytest.fixture(scope="module")
def manual():
    with LiveNode(genesis={"Timestamp": {"now": GENESIS_MS}}) as node:
        yield Wire(node)


def test_manual_sealing_adds_two_seconds_a_block_to_the_genesis_time(manual):
    manual.node.seal(3)
    assert manual.time_ms() == GENESIS_MS + 2000 * manual.node.height()


def test_manual_sealing_makes_an_empty_block_only_when_asked_to(manual):
    height = manual.node.height()
    with pytest.raises(RpcFailure, match="No extrinsic is ready"):
        manual.node.rpc("engine_createBlock", False, True)

    transfer = manual.transfer(ALICE)
    manual.submit(transfer)
    assert manual.node.height() == height

    created = manual.node.rpc("engine_createBlock", False, True, manual.header().hash)
    assert manual.body(created["hash"]) == [transfer]


def test_manual_sealing_makes_no_fork(manual):
    manual.node.seal()
    with pytest.raises(RpcFailure, match="no forks"):
        manual.node.rpc("engine_createBlock", True, True, manual.genesis)


def test_a_header_commits_to_its_body_and_is_sealed_by_the_authority(manual):
    parent = manual.header()
    manual.submit(manual.transfer(BOB))
    block_hash = manual.node.seal()

    header = manual.header(block_hash)
    extrinsics = manual.node.rpc("chain_getBlock", block_hash)["block"]["extrinsics"]
    slot, *_, seal = header.digest

    assert (header.hash, header.parent_hash) == (unhex(block_hash), parent.hash)
    assert header.extrinsics_root == ordered_root(map(unhex, extrinsics))
    assert slot == PreRuntime(b"aura", header.number.to_bytes(8, "little"))
    assert seal == Seal(b"aura", seal.data)
    assert sr25519.verify(seal.data, header.unsealed().hash, ALICE.aura_public)


def test_every_block_has_a_justification_by_the_well_known_grandpa_key(manual):
    alice = bytes.fromhex("88dc3417d5058ec4b4503e0c12ea1a0a89be200fe98922423d4334014fa6b0ee")
    manual.node.seal(2)
    for number in range(1, manual.node.height() + 1):
        block_hash = unhex(manual.node.rpc("chain_getBlockHash", number))
        ((engine, encoded),) = manual.node.rpc("chain_getBlock", block_hash)["justifications"]
        justification = decode(Justification, bytes(encoded))

        assert bytes(engine) == b"FRNK"
        verify(justification, [Authority(alice)], set_id=0)
        signed = b"\x01" + block_hash + number.to_bytes(4, "little") + bytes(encoded[:8]) + bytes(8)
        VerifyKey(alice).verify(signed, justification.precommits[0].signature)


def test_instant_sealing_gives_a_batch_one_block_at_the_wall_time(start_node):
    wire = Wire(start_node(sealing="instant"))
    transfers = [wire.transfer(ALICE, nonce) for nonce in range(3)]
    with Socket(wire.node) as socket:
        socket.rpc("chain_subscribeFinalizedHeads")
        before_ms = time.time() * 1000 // 1
        wire.submit(*transfers)
        assert [socket.next()["number"], socket.next()["number"]] == ["0x0", "0x1"]

    assert wire.body() == transfers
    assert before_ms <= wire.time_ms() <= time.time() * 1000
    assert "engine_createBlock" not in wire.node.rpc("rpc_methods")["methods"]


def test_interval_sealing_makes_blocks_unasked_and_time_never_runs_backwards(start_node):
    wire = Wire(start_node(sealing=20, genesis={"Timestamp": {"now": YEAR_2100_MS}}))
    with Socket(wire.node) as socket:
        socket.rpc("chain_subscribeNewHeads")
        first, *rest = [int(socket.next()["number"], 16) for _ in range(4)]

    assert rest == [first + 1, first + 2, first + 3]
    assert wire.time_ms(wire.node.rpc("chain_getBlockHash", 3)) == YEAR_2100_MS + 3
