"""The GRANDPA light client, on real headers and on headers that only a dishonest authority would sign."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.ismp import finality
from satsuma_pallets.ismp.light_client import IsmpGrandpa, Trust
from satsuma_pallets.ismp.messages import ConsensusMessage, FraudProofMessage
from satsuma_pallets.primitives.block import Consensus
from satsuma_pallets.primitives.justification import GRANDPA_ENGINE, Authority, ScheduledChange
from satsuma_pallets.primitives.scale import encode
from tests.support.linked_chains import finality_proof
from tests.support.mailbox import Mailbox, linked_mailboxes, mailbox_runtime, post
from tests.support.memory_chain import ALICE, BOB, MemoryChain, fails, grandpa_key

KEY, NEXT_KEY = grandpa_key("satsuma"), grandpa_key("successor")
INVALID = "IsmpGrandpa.InvalidConsensusProof"


def sealed(blocks=3, **terms):
    link = linked_mailboxes(**terms)
    for _ in range(blocks):
        link.seal()
    return link, link.to_tangerine


def prove(courier, headers, key=KEY, set_id=0):
    courier.handle(courier.consensus_from(finality_proof(headers, [key], set_id)))


def relinked(headers):
    """After one header was altered, make the later ones its descendants again."""
    linked = [headers[0]]
    for header in headers[1:]:
        linked.append(replace(header, parent_hash=linked[-1].hash))
    return linked


def announcing(headers, number, data):
    logs = [Consensus(GRANDPA_ENGINE, data)]
    return relinked([replace(h, digest=[*h.digest, *logs]) if h.number == number else h for h in headers])


def handover(delay=0, keys=(NEXT_KEY,)):
    return encode(ScheduledChange([Authority(bytes(key.verify_key)) for key in keys], delay))


def fork(header):
    return replace(header, state_root=b"\xee" * 32)


def accusation(first, second, keys=(KEY, KEY)):
    halves = [
        encode(finality.Testimony(0, finality_proof(headers, [key])))
        for headers, key in zip((first, second), keys, strict=True)
    ]
    return FraudProofMessage(*halves, b"sats", b"")


def test_the_first_proof_anchors_the_client_without_root():
    link, courier = sealed()
    assert courier.client.trusted.genesis_hash is None
    courier.handle(courier.consensus())
    trusted = courier.client.trusted
    assert (trusted.genesis_hash, trusted.hash) == (
        link.satsuma.blocks[0].header.hash,
        link.satsuma.head.hash,
    )


def test_another_chain_with_the_same_authorities_cannot_anchor_the_client():
    _, courier = sealed()
    other = MemoryChain(mailbox_runtime("satsuma"), {"Ismp": {"host": "SUBSTRATE-else"}})
    with fails(INVALID) as refusal:
        prove(courier, [other.next_block().header])
    assert b"another chain" in refusal.value.detail


def test_a_namesake_with_the_same_authorities_can_neither_update_nor_freeze_an_anchored_client():
    _, courier = sealed(1)
    courier.handle(courier.consensus())
    twin = MemoryChain(mailbox_runtime("satsuma"), {"Sudo": {"key": BOB.hex}})
    headers = [twin.next_block().header for _ in range(2)]
    with fails(INVALID):
        prove(courier, relinked([courier.peer.head, headers[1]])[1:])
    with fails("IsmpGrandpa.InvalidFraudProof"):
        courier.handle(accusation(headers[:1], courier.headers(1, 1)))


def test_a_genesis_can_pin_the_other_chain():
    _, courier = sealed(genesis_hash="0x" + "11" * 32)
    with fails(INVALID):
        courier.handle(courier.consensus())


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda h: finality_proof(h, [NEXT_KEY]), id="another key"),
        pytest.param(lambda h: finality_proof(h, [KEY], set_id=1), id="another set"),
        pytest.param(lambda h: finality_proof(h, []), id="no votes"),
        pytest.param(lambda h: finality_proof(h[1:], [KEY]), id="starts too late"),
        pytest.param(lambda h: finality_proof([h[0], h[2]], [KEY]), id="a gap"),
        pytest.param(lambda h: finality_proof([h[0], fork(h[1]), h[2]], [KEY]), id="an altered ancestor"),
        pytest.param(lambda h: replace(finality_proof(h, [KEY]), headers=[]), id="no headers"),
        pytest.param(lambda h: replace(finality_proof(h, [KEY]), headers=[*h[:2], fork(h[2])]), id="altered"),
        pytest.param(
            lambda h: replace(
                finality_proof(h, [KEY]), justification=finality_proof(h[:2], [KEY]).justification
            ),
            id="the parent's justification",
        ),
        pytest.param(
            lambda h: replace(p := finality_proof(h, [KEY]), justification=p.justification + b"\x00"),
            id="trailing bytes",
        ),
        pytest.param(
            lambda h: finality_proof(
                [*h[:2], replace(h[2], digest=[d for d in h[2].digest if d.engine != b"ISMP"])], [KEY]
            ),
            id="no child root",
        ),
    ],
)
def test_a_spoilt_finality_proof_is_refused(spoil):
    _, courier = sealed()
    with fails(INVALID):
        courier.handle(courier.consensus_from(spoil(courier.headers(1, 3))))


def test_a_proof_for_another_kind_of_chain_is_refused():
    _, courier = sealed()
    message = courier.consensus()
    with fails(INVALID):
        courier.handle(replace(message, consensus_proof=b"\x01" + message.consensus_proof[1:]))


def test_a_fork_of_the_trusted_block_is_refused():
    _, courier = sealed()
    courier.handle(courier.consensus(2))
    first, second, third = courier.headers(1, 3)
    with fails(INVALID):
        prove(courier, relinked([first, fork(second), third]))


def test_mangled_bytes_give_an_error_and_never_a_crash_or_an_update():
    _, courier = sealed()
    honest = courier.consensus().consensus_proof

    @settings(derandomize=True, max_examples=300, deadline=None)
    @given(st.integers(0, len(honest) - 1), st.integers(1, 255), st.booleans())
    def check(position, flip, truncate):
        rest = b"" if truncate else honest[position + 1 :]
        mangled = honest[:position] + bytes([honest[position] ^ flip]) + rest
        with pytest.raises(DispatchError):
            courier.handle(ConsensusMessage(mangled, b"sats", b""))

    check()


def test_headers_that_another_relayer_has_brought_do_no_harm():
    _, courier = sealed()
    courier.handle(courier.consensus(2))
    courier.handle(courier.consensus(3, first=1))
    assert courier.client.trusted.number == 3


# Changes of authorities


@pytest.mark.parametrize("delay", [0, 2])
def test_the_next_set_takes_over_exactly_where_the_last_announced(delay):
    _, courier = sealed(6)
    headers, last = announcing(courier.headers(1, 6), 2, handover(delay)), 2 + delay
    with fails(INVALID):  # A relayer cannot hide the change by aiming past it.
        prove(courier, headers)
    for number in range(1, last + 1):
        assert courier.client.trusted.set_id == 0
        prove(courier, headers[number - 1 : number])
    for key, set_id in ((KEY, 0), (KEY, 1), (NEXT_KEY, 0)):
        with fails(INVALID):
            prove(courier, headers[last:], key, set_id)
    prove(courier, headers[last:], NEXT_KEY, set_id=1)
    assert (courier.client.trusted.number, courier.client.trusted.set_id) == (6, 1)


@pytest.mark.parametrize(
    "announcement",
    [handover(keys=()), handover(keys=(KEY, KEY)), b"\x02" + bytes(4) + handover()[1:]],
    ids=["empty", "repeated key", "forced"],
)
def test_an_unsafe_change_of_authorities_stops_the_client(announcement):
    _, courier = sealed()
    with fails(INVALID):
        prove(courier, announcing(courier.headers(1, 3), 3, announcement))


# Periods and retention


def test_a_commitment_is_usable_only_once_its_challenge_period_has_passed():
    link, courier = sealed(0, challenge_period_s=4)
    request = post(link.satsuma)
    link.seal()
    courier.handle(courier.consensus())
    for _ in range(3):
        assert link.tangerine[IsmpGrandpa].usable_height(b"sats") is None
        with fails("IsmpGrandpa.ChallengePeriod"):
            courier.handle(courier.delivery(request, height=1))
        link.seal()
    courier.handle(courier.consensus(), courier.delivery(request, height=1))
    assert link.tangerine[IsmpGrandpa].usable_height(b"sats") == 1
    assert link.tangerine[Mailbox].received.get() == [b"hello"]


def test_an_expired_client_takes_no_update_and_vouches_for_nothing_stored():
    link, courier = sealed(0, unbonding_period_s=100)
    request = post(link.satsuma)
    link.seal()
    update = courier.consensus()
    courier.handle(update)
    link.seal(after_ms=99_000)
    with fails("Ismp.NothingToDo"):  # The latest proof again does not restart the clock.
        courier.handle(update)
    link.seal(after_ms=1_000)
    for message in (courier.consensus(), courier.delivery(request, height=1)):
        with fails("IsmpGrandpa.Expired"):
            courier.handle(message)


def test_a_client_that_was_never_updated_expires_too():
    link, courier = sealed(0, unbonding_period_s=100)
    link.seal(after_ms=100_000)
    with fails("IsmpGrandpa.Expired"):
        courier.handle(courier.consensus())


def test_only_the_latest_commitments_are_kept():
    link, courier = sealed(5)
    light_client = link.tangerine[IsmpGrandpa]
    light_client.retained.value = 3
    for height in range(1, 6):
        courier.handle(courier.consensus(height))
    assert [h for h in range(6) if (b"sats", h) in light_client.state_commitments] == [3, 4, 5]
    assert [serial for serial in range(6) if (b"sats", serial) in light_client.heights] == [2, 3, 4]
    assert light_client.usable_height(b"sats", at_least=1) == 3


# Fraud


def test_two_conflicting_finalised_blocks_freeze_the_client_once():
    link, courier = sealed(0)
    request = post(link.satsuma)
    link.seal()
    link.seal()
    courier.handle(courier.consensus())
    first, _ = headers = courier.headers(1, 2)
    fraud = accusation(headers, [fork(first)])
    assert courier.chain.validate(courier.extrinsic(fraud)).validity.priority > 0
    courier.handle(fraud)
    link.seal()
    for message in (fraud, courier.consensus(), courier.delivery(request, height=2)):
        with fails("IsmpGrandpa.Frozen"):
            courier.handle(message)


def test_honest_or_unsigned_blocks_freeze_nothing():
    _, courier = sealed()
    headers = courier.headers(1, 3)
    for message in (
        accusation(headers, headers),
        accusation(headers[:1], headers),
        accusation(headers[:1], headers[2:]),
        accusation(headers[:1], [fork(headers[0])], keys=(KEY, NEXT_KEY)),
    ):
        with fails("IsmpGrandpa.InvalidFraudProof"):
            courier.handle(message)


def test_authorities_cannot_escape_a_fraud_proof_by_forging_a_handover():
    _, courier = sealed(1)
    honest = courier.headers(1, 1)
    forged = announcing(honest, 1, handover())
    prove(courier, forged)
    courier.handle(accusation(honest, forged))
    assert courier.client.frozen


def test_authorities_that_have_unbonded_cannot_freeze_the_client():
    link, courier = sealed(2, unbonding_period_s=100)
    first, second = announcing(courier.headers(1, 2), 1, handover())
    prove(courier, [first])
    link.seal(after_ms=60_000)
    prove(courier, [second], NEXT_KEY, set_id=1)
    link.seal(after_ms=60_000)
    with fails("IsmpGrandpa.InvalidFraudProof"):
        courier.handle(accusation([first], [fork(first)]))


# Root


def test_root_alone_replaces_a_client_and_nothing_that_the_old_one_believed_survives():
    link, courier = sealed(0)
    request = post(link.satsuma)
    link.seal()
    head = link.satsuma.head
    courier.handle(courier.consensus(), accusation([head], [fork(head)]))
    trust = Trust("SUBSTRATE-sats", [Authority(bytes(KEY.verify_key))], number=1, hash=head.hash)
    with fails("BadOrigin"):
        link.tangerine.dispatch(ALICE, IsmpGrandpa.create_client, trust)
    link.tangerine.dispatch(ROOT, IsmpGrandpa.create_client, trust)
    with fails("IsmpGrandpa.UnknownHeight"):
        courier.handle(courier.delivery(request))
    link.seal()
    link.relay()
    assert link.tangerine[Mailbox].received.get() == [b"hello"]


@pytest.mark.parametrize(
    "change",
    [{"chain": "EVM-1"}, {"authorities": []}, {"number": 5}, {"challenge_period_s": 10**9}],
    ids=lambda change: next(iter(change)),
)
def test_an_unsound_starting_point_is_refused(change):
    link, _ = sealed(0)
    trust = Trust("SUBSTRATE-sats", [Authority(bytes(KEY.verify_key))])
    with fails("IsmpGrandpa.InvalidTrust"):
        link.tangerine.dispatch(ROOT, IsmpGrandpa.create_client, replace(trust, **change))
