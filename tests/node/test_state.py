"""Reading a live node: storage at any block, proofs, subscriptions, rehearsals and documents."""

import pytest

from satsuma_pallets.balances import Balances
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.ismp.records import CHILD_TRIE
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.trie import CHILD_PREFIX, Proof, root_of
from satsuma_pallets.registry import Registry
from tests.support.evm import calldata
from tests.support.nodes import LiveNode, RpcFailure
from tests.support.wire import ALICE, BOB, Socket, Wire, unhex

UNKNOWN_HASH = bytes(32)
ISMP_HOST = (0x801).to_bytes(20, "big")


@pytest.fixture(scope="module")
def node():
    with LiveNode() as node:
        yield node


@pytest.fixture(scope="module")
def wire(node):
    return Wire(node)


def pay(wire, account, amount):
    wire.submit(wire.transfer(ALICE, to=account, amount=amount))
    return wire.node.seal()


def test_each_block_keeps_its_state(wire):
    account = b"\x01" * 32
    blocks = [wire.genesis, *(pay(wire, account, amount) for amount in (1, 10, 100))]
    assert [wire.balance(account, at) for at in blocks] == [0, 1, 11, 111]
    assert wire.balance(account) == 111


def test_paged_keys_and_their_values_rebuild_the_state_root(node, wire):
    pay(wire, b"\x02" * 32, 1)
    keys = []
    while page := node.rpc("state_getKeysPaged", "0x", 7, keys[-1] if keys else None):
        keys += page

    (snapshot,) = node.rpc("state_queryStorageAt", keys)

    assert keys == sorted(keys) == node.rpc("state_getKeys", "0x")
    assert (
        root_of({unhex(key): unhex(value) for key, value in snapshot["changes"]}) == wire.header().state_root
    )


def test_a_read_proof_shows_presence_and_absence_at_its_block(node, wire):
    key = wire.account_key(b"\x03" * 32)
    before, after = node.seal(), pay(wire, b"\x03" * 32, 1)

    def proven(at):
        answer = node.rpc("state_getReadProof", [key], at)
        return Proof(wire.header(answer["at"]).state_root, list(map(unhex, answer["proof"]))).get(key)

    assert proven(before) is None
    value = proven(after)
    assert value == unhex(node.rpc("state_getStorage", key))
    assert unhex(node.rpc("state_getStorageHash", key)) == blake2_256(value)
    assert node.rpc("state_getStorageSize", key) == len(value)


def test_a_child_trie_is_listed_read_and_proven(node, wire):
    child = CHILD_PREFIX + CHILD_TRIE
    assert node.rpc("state_getStorage", child) is None
    post = (b"SUBSTRATE-tang", bytes(20), b"hello", 0, 0, bytes(20))
    dispatch = calldata("dispatch((bytes,bytes,bytes,uint64,uint256,address))", post)
    wire.submit(wire.sign(ALICE, wire.call(EVM.call, ISMP_HOST, dispatch, 0, 200_000)))
    node.seal()

    key, *_ = map(unhex, node.rpc("childstate_getKeysPaged", child, "0x", 10))
    nodes = list(map(unhex, node.rpc("state_getChildReadProof", child, [key])["proof"]))
    child_root = Proof(wire.header().state_root, nodes).get(child)

    assert child_root == unhex(node.rpc("state_getStorage", child))
    assert Proof(child_root, nodes).get(key) == unhex(node.rpc("childstate_getStorage", child, key))
    assert node.rpc("childstate_getStorage", child, key, wire.genesis) is None


def test_a_storage_subscription_reports_changes_until_it_is_cancelled(node, wire):
    paid, idle = wire.account_key(b"\x04" * 32), wire.account_key(b"\x05" * 32)
    with Socket(node) as socket:
        subscription = socket.rpc("state_subscribeStorage", [paid, idle])
        assert [value for _, value in socket.next()["changes"]] == [None, None]

        node.seal()
        block = pay(wire, b"\x04" * 32, 1)
        change = ["0x" + paid.hex(), node.rpc("state_getStorage", paid)]
        assert socket.drain() == [{"block": block, "changes": [change]}]

        assert socket.rpc("chain_unsubscribeNewHeads", subscription) is False
        assert socket.rpc("state_unsubscribeStorage", subscription) is True
        pay(wire, b"\x04" * 32, 1)
        assert socket.drain() == []


def test_an_unknown_block_has_no_header_and_no_state(node, wire):
    assert node.rpc("chain_getBlockHash", [0, "0x0", 2**63]) == ["0x" + wire.genesis.hex()] * 2 + [None]
    assert node.rpc("chain_getHeader", UNKNOWN_HASH) is None
    assert node.rpc("chain_getBlock", UNKNOWN_HASH) is None
    with pytest.raises(RpcFailure, match="unknown block"):
        node.rpc("state_getStorage", b":code", UNKNOWN_HASH)


def test_a_rehearsal_shows_what_would_happen_and_changes_nothing(node, wire):
    account = b"\x06" * 32
    grant = {"dispatch": {"origin": "root", "call": wire.call(Balances.force_set_balance, account, 10)}}
    spend = {
        "dispatch": {"origin": account, "call": wire.call(Balances.transfer_allow_death, BOB.aura_public, 7)}
    }
    head = node.seal()
    keys = node.rpc("state_getKeys", "0x")
    before = node.rpc("state_queryStorageAt", keys)

    outcomes = node.rpc("rehearsal_run", [grant, spend, {"advance": {"blocks": 5}}, spend])

    assert [outcome["error"] for outcome in outcomes] == [None, None, None, "Balances.InsufficientBalance"]
    assert account in unhex(outcomes[1]["events"])
    assert node.rpc("state_queryStorageAt", keys) == before
    assert wire.header(node.seal()).parent_hash == unhex(head)
    assert wire.balance(account) == 0


def test_a_rehearsal_runs_on_the_block_that_it_names(node, wire):
    account = b"\x07" * 32
    spend = {
        "dispatch": {"origin": account, "call": wire.call(Balances.transfer_allow_death, BOB.aura_public, 7)}
    }
    blocks = node.seal(), pay(wire, account, 7)
    assert [node.rpc("rehearsal_run", [spend], at)[0]["ok"] for at in blocks] == [False, True]


@pytest.mark.parametrize(
    "steps",
    [[{"jump": 1}], [{"dispatch": {"origin": "king", "call": "0x"}}], [{"advance": {"blocks": 1}}] * 1000],
)
def test_a_rehearsal_that_is_malformed_or_too_long_is_refused(node, steps):
    with pytest.raises(RpcFailure, match="steps: "):
        node.rpc("rehearsal_run", steps)


def test_a_document_is_served_once_a_block_holds_it(node, wire):
    content = b"A manual."
    publish = wire.call(Registry.publish, content)
    assert node.rpc("rehearsal_run", [{"dispatch": {"origin": BOB.aura_public, "call": publish}}])[0]["ok"]
    wire.submit(wire.sign(BOB, publish))
    assert node.rpc("documents_get", blake2_256(content)) is None

    node.seal()

    assert unhex(node.rpc("documents_get", blake2_256(content))) == content
