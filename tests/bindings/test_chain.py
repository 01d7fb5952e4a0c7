import pytest
from substrateinterface import SubstrateInterface

from satsuma_runtime import (
    BadValue,
    Call,
    Chain,
    ChainError,
    DispatchFailed,
    Key,
    NotIncluded,
    Refused,
    Registry,
    RpcError,
    Signer,
    Treasury,
    batch_all,
    blake2_256,
    snapshots,
    sudo,
    to_hex,
    transfer,
)
from satsuma_runtime.extrinsics import LIFETIME_BLOCKS
from satsuma_runtime.link import Link

BOB = Key.from_uri("//Bob")


@pytest.fixture
def requests(monkeypatch):
    """The methods that go to any node."""
    sent, exchange = [], Link._exchange

    def record(link, method, params):
        sent.append(method)
        return exchange(link, method, params)

    monkeypatch.setattr(Link, "_exchange", record)
    return sent


def test_sealing_moves_the_head_on_by_two_seconds(tangerine):
    before = tangerine.head()
    after = tangerine.seal()

    assert (after.number, after.time_ms) == (before.number + 1, before.time_ms + 2000)
    assert tangerine.head() == tangerine.head_at(after.number) == tangerine.head_at(after.hash) == after
    assert tangerine.block(after).parent_hash == before.hash
    assert tangerine.head_at(0).hash == tangerine.genesis_hash


def test_a_transfer_has_a_receipt_and_old_state_stays_readable(satsuma, alice):
    recipient, before = Key.generate().account, satsuma.head()

    receipt = alice.send(transfer(recipient, 5))

    assert receipt.event("Balances.Transfer").fields == {
        "from": alice.key.account,
        "to": recipient,
        "amount": 5,
    }
    assert (satsuma.balance(recipient, before), satsuma.balance(recipient)) == (0, 5)
    inherent, signed = satsuma.block(receipt.block).extrinsics
    assert (inherent.call, inherent.signer) == (
        Call("Timestamp", "set", {"now": receipt.block.time_ms}),
        None,
    )
    assert (signed.hash, signed.call, signed.signer) == (
        receipt.hash,
        transfer(recipient, 5),
        alice.key.account,
    )
    assert signed.nonce == satsuma.nonce(alice.key.account, before)


def test_an_unmodified_client_reads_what_the_bindings_signed(instant_node, alice):
    receipt = alice.send(transfer(BOB.account, 7))
    with SubstrateInterface(instant_node.url) as client:
        extrinsic = client.get_block(to_hex(receipt.block.hash))["extrinsics"][receipt.index].value

    assert extrinsic["address"] == alice.key.ss58
    assert extrinsic["era"][0] == LIFETIME_BLOCKS
    assert [argument["value"] for argument in extrinsic["call"]["call_args"]] == [BOB.ss58, 7]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (transfer(BOB.account, 2**127), "Balances.InsufficientBalance"),
        (Treasury.endow(1), "BadOrigin"),
        (batch_all([transfer(BOB.account, 1), Treasury.endow(1)]), "BadOrigin"),
        (sudo(Registry.set_charter(bytes(32))), "Registry.UnknownDocument"),
    ],
)
def test_a_failed_call_names_its_error(alice, call, error):
    with pytest.raises(DispatchFailed, match=error) as failure:
        alice.send(call)
    assert (failure.value.receipt.ok, failure.value.receipt.error) == (False, error)


def test_the_pool_refuses_a_key_that_cannot_pay_and_a_call_that_needs_signing(satsuma):
    with pytest.raises(Refused, match="Payment"):
        Signer(satsuma, Key.generate()).submit(transfer(BOB.account, 1))
    with pytest.raises(Refused):
        satsuma.submit_unsigned(transfer(BOB.account, 1))


def test_a_key_is_idle_only_at_a_head_that_shows_all_its_work(tangerine, requests):
    bob, before = Signer(tangerine, BOB), tangerine.head()
    assert bob.idle(before)

    submissions = [bob.submit(transfer(bytes(32), amount), before) for amount in (1, 2**127)]
    assert not bob.idle(before)
    assert [each.poll() for each in submissions] == [None, None]
    with pytest.raises(NotIncluded, match="still pending"):
        submissions[0].wait(timeout_s=0)

    included, later = tangerine.seal(), tangerine.seal()
    assert (bob.idle(before), bob.idle(later)) == (False, True)
    receipts = [each.poll(later) for each in submissions]
    assert requests.count("chain_getBlock") == 1
    assert [(each.block, each.index, each.ok) for each in receipts] == [
        (included, 1, True),
        (included, 2, False),
    ]


def test_an_extrinsic_that_the_node_lost_expires(start_node, tmp_path):
    node = start_node("tangerine-dev", base_path=tmp_path)
    with Chain.connect(node.url) as chain:
        bob, signed_at = Signer(chain, BOB), chain.head()
        submission = bob.submit(transfer(bytes(32), 1))
        node.stop()
        node.start()

        assert bob.idle()
        node.seal(LIFETIME_BLOCKS - 1)
        assert submission.poll() is None
        node.seal()
        with pytest.raises(NotIncluded, match="in no block"):
            submission.poll()
        with pytest.raises(Refused):
            bob.submit(transfer(bytes(32), 1), signed_at)


def test_maps_are_read_by_many_keys_or_whole(satsuma, alice, monkeypatch):
    monkeypatch.setattr(snapshots, "_KEYS_A_REQUEST", 4)
    accounts = [Key.generate().account for _ in range(9)]
    head = alice.send(batch_all([transfer(each, index + 1) for index, each in enumerate(accounts)])).block

    several = satsuma.query_many("System", "Account", [*accounts, b"\x07" * 32], at=head)
    everyone = satsuma.entries("System", "Account", at=head)

    assert [each["data"]["free"] for each in several] == [*range(1, 10), 0]
    assert [everyone[each] for each in accounts] == several[:-1]
    assert sum(each["data"]["free"] for each in everyone.values()) == satsuma.query(
        "Balances", "TotalIssuance", at=head
    )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("Governor", "Open"), "no pallet Governor; it has System"),
        (("System", "Acount"), "no storage item Acount; it has Account"),
        (("System", "Account"), "takes a key of 1 parts, not 0"),
        (("System", "Account", BOB.ss58), "the key of System.Account: expected 32 bytes"),
    ],
)
def test_a_mistaken_query_says_what_there_is(tangerine, arguments, complaint):
    with pytest.raises(BadValue, match=complaint):
        tangerine.query(*arguments)


def test_a_block_that_the_chain_lacks_is_refused(satsuma, tangerine):
    with pytest.raises(BadValue, match="no block"):
        tangerine.head_at(10**9)
    with pytest.raises(RpcError):
        tangerine.balance(BOB.account, satsuma.head())


def test_following_the_chain_costs_the_same_two_requests_a_block(manual_node, tangerine, requests):
    def step():
        head = tangerine.head()
        return (
            tangerine.balance(BOB.account, head),
            tangerine.events(head),
            tangerine.query("Sudo", "Key", at=head),
        )

    step()
    for _ in range(3):
        manual_node.seal()
        requests.clear()
        step()
        assert requests == ["chain_getFinalizedHead", "state_queryStorageAt"]

    requests.clear()
    step()
    assert requests == ["chain_getFinalizedHead"]


def test_submitting_asks_only_for_the_nonce(satsuma, alice, requests):
    head = alice.send(transfer(BOB.account, 1)).block
    requests.clear()
    submission = alice.submit(transfer(BOB.account, 1), head)

    assert requests == ["system_accountNextIndex", "author_submitExtrinsic"]
    assert submission.wait().ok


@pytest.mark.parametrize("content", [b"", b"0xff", bytes(range(256)) * 2048], ids=len)
def test_a_published_document_is_served_by_its_hash(satsuma, alice, content):
    document = blake2_256(content)
    assert satsuma.documents.get(document) is None

    receipt = alice.send(Registry.publish(content))

    assert satsuma.documents[document] == content
    assert satsuma.registry.publication(document).block == receipt.block.number


def test_a_document_that_does_not_match_its_hash_is_refused(satsuma, monkeypatch):
    monkeypatch.setattr(satsuma, "rpc", lambda *_: to_hex(b"forged"))
    with pytest.raises(ChainError, match="does not match"):
        satsuma.documents.get(blake2_256(b"genuine"))
