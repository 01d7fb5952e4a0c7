"""POST and GET requests between two memory chains, with real proofs."""

from dataclasses import replace

import pytest

from satsuma_pallets.frame.validity import Invalid, TransactionValidityError
from satsuma_pallets.ismp.handlers import CALLBACK_BUDGET
from satsuma_pallets.ismp.messages import GetTimeout, RequestMessage, TimeoutMessage, TrieProof
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.records import CHILD_TRIE, Retry, Table
from satsuma_pallets.ismp.types import (
    MAX_BODY_BYTES,
    StorageValue,
    Substrate,
)
from satsuma_pallets.primitives.codec import encode_compact
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.system import System
from tests.support.linked_chains import outstanding
from tests.support.mailbox import SATSUMA, Mailbox, get, linked_mailboxes, post
from tests.support.memory_chain import ALICE, fails


@pytest.fixture
def link():
    return linked_mailboxes()


def received(link):
    return link.tangerine[Mailbox].received.get()


def timed_out(link):
    return link.satsuma[Mailbox].timed_out.get()


def synchronise(link, blocks=1):
    """Finish blocks on both chains, and let each client see the other's."""
    for _ in range(blocks):
        link.seal()
    for courier in (link.to_tangerine, link.to_satsuma):
        courier.handle(courier.consensus())


def with_nodes(proof, change):
    trie_proof = decode(TrieProof, proof.proof)
    return replace(proof, proof=encode(replace(trie_proof, nodes=change(trie_proof.nodes))))


def test_a_request_is_delivered_in_the_block_that_proves_it_final(link):
    request = post(link.satsuma)
    link.tick()
    assert received(link) == [b"hello"]
    assert [each.commitment for each in link.tangerine.events(Ismp.PostRequestHandled)] == [
        request.commitment()
    ]


def test_a_replayed_message_is_refused_by_the_pool_and_by_the_call(link):
    request = post(link.satsuma)
    link.seal()
    courier = link.to_tangerine
    batch = courier.consensus(), courier.delivery(request)
    courier.chain.apply(courier.extrinsic(*batch))
    with fails("Ismp.NothingToDo"):
        courier.handle(*batch)
    link.seal()
    with pytest.raises(TransactionValidityError) as refusal:
        courier.chain.validate(courier.extrinsic(*batch))
    assert refusal.value.kind is Invalid.Stale
    assert received(link) == [b"hello"]


def test_a_batch_that_overlaps_another_delivers_only_the_rest(link):
    first, second = post(link.satsuma, b"1"), post(link.satsuma, b"2")
    link.seal()
    courier = link.to_tangerine
    update = courier.consensus()
    courier.handle(update, courier.delivery(first))
    courier.handle(update, courier.delivery(first, second), courier.delivery(second))
    assert received(link) == [b"1", b"2"]


@pytest.mark.parametrize(
    "change",
    [
        {"nonce": 7},
        {"from_": b"governor"},
        {"to": b"executor"},
        {"timeout_timestamp": 2**63},
        {"body": b"evil"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_changing_any_field_of_any_request_fails_the_batch(link, change):
    first, second = post(link.satsuma, b"1"), post(link.satsuma, b"2")
    synchronise(link)
    courier, forged = link.to_tangerine, replace(second, **change)
    with fails("Ismp.InvalidProof"):  # With the genuine request's proof,
        courier.handle(replace(courier.delivery(first, second), requests=[first, forged]))
    with fails("Ismp.InvalidProof"):  # and with a true proof that the forged one is absent.
        courier.handle(courier.delivery(first, forged))
    assert received(link) == []


@pytest.mark.parametrize("field", ["source", "dest"])
def test_a_request_between_other_chains_is_refused(link, field):
    request = post(link.satsuma)
    synchronise(link)
    with fails("Ismp.WrongChain"):
        link.to_tangerine.handle(link.to_tangerine.delivery(replace(request, **{field: Substrate(b"else")})))


def test_a_proof_from_a_forged_state_is_refused_by_the_pool(link):
    forger = linked_mailboxes()
    request = post(forger.satsuma, b"mint")
    forger.seal()
    post(link.satsuma)
    link.seal()
    courier = link.to_tangerine
    with pytest.raises(TransactionValidityError, match=r"Ismp\.InvalidProof") as refusal:
        courier.chain.validate(courier.extrinsic(courier.consensus(), forger.to_tangerine.delivery(request)))
    assert refusal.value.kind is Invalid.BadProof


@pytest.mark.parametrize(
    "change",
    [lambda nodes: [], lambda nodes: nodes[1:], lambda nodes: [*nodes, b"padding"], lambda nodes: nodes * 2],
    ids=["empty", "truncated", "padded", "repeated"],
)
def test_a_proof_holds_exactly_the_nodes_that_it_needs(link, change):
    requests = [post(link.satsuma, bytes([n])) for n in range(20)]
    synchronise(link)
    message = link.to_tangerine.delivery(requests[3])
    with fails("Ismp.InvalidProof"):
        link.to_tangerine.handle(replace(message, proof=with_nodes(message.proof, change)))


def test_a_prover_chooses_neither_the_trie_nor_the_hasher(link):
    request = post(link.satsuma)
    key = Table.COMMITMENTS.key(request.commitment())
    link.satsuma.state.put(key, b"planted")
    synchronise(link)
    courier = link.to_tangerine
    with fails("Ismp.InvalidProof"):
        courier.handle(RequestMessage([request], courier.proof([key], child=b""), b""))
    proof = courier.proof([key])
    with fails("Ismp.InvalidProof"):
        courier.handle(RequestMessage([request], replace(proof, proof=b"\x00" + proof.proof[1:]), b""))


def test_empty_and_repetitive_batches_are_refused(link):
    request = post(link.satsuma)
    synchronise(link)
    courier = link.to_tangerine
    with fails("Ismp.NothingToDo"):
        courier.handle()
    for requests in ([], [request, request]):
        with fails("Ismp.InvalidBatch"):
            courier.handle(courier.delivery(*requests))


@pytest.mark.parametrize(
    "proof",
    [b"", b"\x01" + encode_compact(2**60), b"\x01\x04" + encode_compact(2**32), b"\x01" + b"\x04" * 100_000],
    ids=["nothing", "countless nodes", "an endless node", "lists in lists"],
)
def test_a_proof_that_lies_about_its_size_is_refused(link, proof):
    request = post(link.satsuma)
    synchronise(link)
    message = link.to_tangerine.delivery(request)
    with fails("Ismp.InvalidProof"):
        link.to_tangerine.handle(replace(message, proof=replace(message.proof, proof=proof)))


def test_only_an_unsigned_extrinsic_carries_messages(link):
    with fails("BadOrigin"):
        link.tangerine.dispatch(ALICE, Ismp.handle_unsigned, [])


def test_moving_a_byte_between_fields_changes_the_commitment(link):
    request = post(link.satsuma)
    splits = [(b"ab", b"c", b"d"), (b"a", b"bc", b"d"), (b"a", b"b", b"cd")]
    assert len({replace(request, from_=f, to=t, body=b).commitment() for f, t, b in splits}) == 3


# Sending


def test_a_timeout_near_the_end_of_time_does_not_wrap(link):
    assert post(link.satsuma, timeout_s=2**64 - 2).timeout_timestamp == 2**64 - 1


def test_a_request_that_could_never_be_settled_or_carried_is_not_sent(link):
    with fails("Ismp.UnknownChain"):
        post(link.satsuma, dest=Substrate(b"else"))
    with fails("Ismp.TooLarge"):
        post(link.satsuma, bytes(MAX_BODY_BYTES + 1))
    assert link.satsuma[Ismp].nonce.get() == 0


def test_rehearsal_can_list_and_deliver_requests_without_proofs(link):
    requests = [post(link.satsuma, b"1"), post(link.satsuma, b"poison")]
    assert link.satsuma[Ismp].dispatched() == requests
    link.tangerine[Ismp].deliver(requests[0])
    with fails("Mailbox.Refused"):
        link.tangerine[Ismp].deliver(requests[1])
    with fails("Ismp.WrongChain"):
        link.satsuma[Ismp].deliver(requests[0])
    assert received(link) == [b"1"]


# Failing callbacks


def test_a_failing_callback_is_undone_and_stops_no_other(link):
    requests = [post(link.satsuma, body) for body in (b"1", b"poison", b"3")]
    stray = post(link.satsuma, to=b"nobody!!")
    synchronise(link)
    link.to_tangerine.handle(link.to_tangerine.delivery(stray, *requests))
    assert received(link) == [b"1", b"3"]
    assert [(each.commitment, each.error) for each in link.tangerine.events(Ismp.CallbackFailed)] == [
        (stray.commitment(), "Ismp.UnknownModule"),
        (requests[1].commitment(), "Mailbox.Refused"),
    ]


def test_a_failed_request_is_delivered_once_its_module_recovers(link):
    link.tangerine[Mailbox].closed.put(True)
    request = post(link.satsuma)
    link.tick()
    assert received(link) == []
    link.tangerine[Mailbox].closed.put(False)
    link.relay()
    assert received(link) == [b"hello"]
    assert not link.tangerine[Ismp].holds(Table.RETRIES, request.commitment())


def test_retries_are_spaced_out_and_end_in_a_timeout(link):
    post(link.satsuma, b"poison", timeout_s=60)
    link.relay(max_blocks=40)
    chain = link.tangerine
    attempts = [block.header.number for block in chain.blocks if chain.events(Ismp.CallbackFailed, block)]
    assert attempts == [2, 3, 4, 7, 14, 29]
    assert (received(link), timed_out(link)) == ([], [b"poison"])


def test_the_wait_between_retries_is_bounded():
    assert Retry(failures=1000).after_failure(now_s=5).not_before_s == 5 + 3600


def test_callbacks_share_a_budget_and_the_rest_wait_for_the_next_batch(link):
    requests = [post(link.satsuma, body) for body in (b"heavy 1", b"heavy 2", b"light")]
    synchronise(link)
    message = link.to_tangerine.delivery(*requests)
    assert link.tangerine.call(Ismp.handle_unsigned, [message]).weight > CALLBACK_BUDGET
    link.to_tangerine.handle(message)
    assert received(link) == [b"heavy 1", b"light"]
    link.to_tangerine.handle(message)
    assert received(link) == [b"heavy 1", b"light", b"heavy 2"]


# Timeouts


def test_at_the_very_second_of_its_timeout_a_request_can_only_time_out(link):
    request = post(link.satsuma, timeout_s=2)
    synchronise(link)
    with fails("Ismp.NothingToDo"):
        link.to_tangerine.handle(link.to_tangerine.delivery(request))
    with fails("Ismp.NotExpired"):  # Satsuma's own clock has reached the timeout, which settles nothing.
        link.to_satsuma.handle(link.to_satsuma.timeout(request))
    synchronise(link)
    link.to_satsuma.handle(link.to_satsuma.timeout(request))
    with fails("Ismp.NothingToDo"):
        link.to_satsuma.handle(link.to_satsuma.timeout(request))
    assert (received(link), timed_out(link)) == ([], [b"hello"])


def test_a_request_delivered_in_its_last_second_cannot_time_out(link):
    request = post(link.satsuma, timeout_s=3)
    post(link.tangerine, dest=SATSUMA)
    link.tick()
    assert received(link) == [b"hello"]
    synchronise(link, blocks=2)
    courier = link.to_satsuma
    honest = courier.timeout(request)
    root_only = with_nodes(honest.timeout.timeout_proof, lambda nodes: [max(nodes, key=len)])
    earlier = courier.proof([Table.RECEIPTS.key(request.commitment())], state=1)
    for proof in (honest.timeout.timeout_proof, root_only, earlier):
        with fails("Ismp.InvalidProof"):
            courier.handle(TimeoutMessage(replace(honest.timeout, timeout_proof=proof)))
    assert timed_out(link) == []


def test_a_request_without_a_timeout_never_expires(link):
    request = post(link.satsuma)
    link.seal(after_ms=10**9)
    synchronise(link)
    with fails("Ismp.NotExpired"):
        link.to_satsuma.handle(link.to_satsuma.timeout(request))


def test_a_request_that_was_never_sent_cannot_time_out(link):
    request = post(link.satsuma, timeout_s=1)
    synchronise(link, blocks=2)
    with fails("Ismp.NothingToDo"):
        link.to_satsuma.handle(link.to_satsuma.timeout(replace(request, body=b"refund me")))


def test_a_timeout_whose_callback_fails_can_be_brought_again(link):
    request = post(link.satsuma, timeout_s=1)
    synchronise(link, blocks=2)
    link.satsuma[Mailbox].closed.put(True)
    link.to_satsuma.handle(link.to_satsuma.timeout(request))
    assert timed_out(link) == []
    link.satsuma[Mailbox].closed.put(False)
    link.to_satsuma.handle(link.to_satsuma.timeout(request))
    assert timed_out(link) == [b"hello"]


def test_only_a_proven_delivery_is_acknowledged(link):
    delivered, waiting = post(link.satsuma, b"1"), post(link.satsuma, b"2")
    synchronise(link)
    link.to_tangerine.handle(link.to_tangerine.delivery(delivered))
    synchronise(link)
    with fails("Ismp.InvalidProof"):
        link.to_satsuma.handle(link.to_satsuma.acknowledgement(delivered, waiting))
    link.to_satsuma.handle(link.to_satsuma.acknowledgement(delivered))
    link.seal()
    assert outstanding(link.satsuma) == [waiting]
    with fails("Ismp.NothingToDo"):  # An old block still proves the request, and the receipt still stops it.
        link.to_tangerine.handle(link.to_tangerine.delivery(delivered, height=1))


# GET


def number_key(link):
    return link.tangerine[System].number.prefix


def test_a_get_reads_present_and_absent_keys_once(link):
    request = get(link.satsuma, [number_key(link), b"absent"], height=1)
    synchronise(link)
    link.to_satsuma.handle(link.to_satsuma.response(request))
    with fails("Ismp.NothingToDo"):
        link.to_satsuma.handle(link.to_satsuma.response(request))
    assert link.satsuma[Mailbox].answers.get() == [
        StorageValue(number_key(link), (1).to_bytes(4, "little")),
        StorageValue(b"absent", None),
    ]
    assert link.satsuma.state.child_get(CHILD_TRIE, Table.RESPONSES.key(request.commitment()))


@pytest.mark.parametrize(
    "change",
    [
        {"nonce": 7},
        {"from_": b"governor"},
        {"keys": [b"other"]},
        {"context": b""},
        {"timeout_timestamp": 2**63},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_get_with_any_field_changed_is_not_answered(link, change):
    request = get(link.satsuma, [b"key"], height=1)
    synchronise(link)
    with fails("Ismp.NothingToDo"):
        link.to_satsuma.handle(link.to_satsuma.response(replace(request, **change)))


def test_a_proof_of_fewer_values_than_keys_answers_nothing(link):
    request = get(link.satsuma, [number_key(link), link.tangerine[Ismp].host.prefix], height=1)
    synchronise(link)
    courier = link.to_satsuma
    with fails("Ismp.InvalidProof"):
        courier.handle(replace(courier.response(request), proof=courier.proof(request.keys[:1], b"")))


def test_a_get_is_answered_only_from_its_own_height(link):
    request = get(link.satsuma, [number_key(link)], height=2)
    synchronise(link, blocks=4)
    courier = link.to_satsuma
    with fails("IsmpGrandpa.UnknownHeight"):
        courier.handle(courier.response(request))
    with fails("Ismp.InvalidProof"):
        courier.handle(replace(courier.response(request), proof=courier.proof(request.keys, b"")))
    honest = courier.earlier_response(request)
    forged = replace(honest.ancestry[0], state_root=honest.ancestry[-1].state_root)
    with fails("Ismp.InvalidProof"):
        courier.handle(
            replace(honest, ancestry=[forged, *honest.ancestry[1:]], proof=courier.proof(request.keys, b""))
        )
    courier.handle(honest)
    assert link.satsuma[Mailbox].answers.get()[0].value == (2).to_bytes(4, "little")


def test_a_get_is_answered_or_timed_out_but_never_both(link):
    early, late = (get(link.satsuma, [b"key"], height=1, timeout_s=timeout_s) for timeout_s in (2, 3))
    synchronise(link)
    courier = link.to_satsuma
    with fails("Ismp.NothingToDo"):
        courier.handle(courier.response(early))
    with fails("Ismp.NotExpired"):
        courier.handle(TimeoutMessage(GetTimeout([late])))
    courier.handle(courier.response(late))
    link.seal()
    courier.handle(TimeoutMessage(GetTimeout([early, late])))
    assert (len(link.satsuma[Mailbox].answers.get()), timed_out(link)) == (1, [b"why"])


def test_a_response_over_the_limit_counts_as_a_failure(link):
    link.tangerine.state.put(b"large", bytes(MAX_BODY_BYTES // 2 + 1))
    get(link.satsuma, [b"large", b"large"], height=1)
    link.tick()
    assert [each.error for each in link.satsuma.events(Ismp.CallbackFailed)] == ["Ismp.TooLarge"]
