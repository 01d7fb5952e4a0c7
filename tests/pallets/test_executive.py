"""Signed extrinsics, and the blocks that hold them."""

from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest
from coincurve import PrivateKey
from nacl.signing import SigningKey

from satsuma_pallets.balances import TRANSFER_WEIGHT, Balances
from satsuma_pallets.frame.executive import Executive, InvalidBlock, WrongRuntime
from satsuma_pallets.frame.limits import BASE_EXTRINSIC_WEIGHT, MAX_CALL_WEIGHT, MAX_EXTRINSIC_BYTES
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError
from satsuma_pallets.primitives.block import Other, Seal
from satsuma_pallets.primitives.extrinsic import Era
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.signatures import Ecdsa, Ed25519, Sr25519
from satsuma_pallets.runtimes import tangerine
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.transaction_payment import GWEI, TransactionPayment
from tests.support.faulty import Faulty
from tests.support.memory_chain import ALICE, BOB, ENDOWMENT, Key, MemoryChain, base_runtime, fails

_ED25519, _SECP256K1 = SigningKey(b"e" * 32), PrivateKey(b"s" * 32)
SIGNERS = {
    Sr25519: Key.named("Schnorr"),
    Ed25519: SimpleNamespace(
        account=bytes(_ED25519.verify_key), sign=lambda payload: Ed25519(_ED25519.sign(payload).signature)
    ),
    Ecdsa: SimpleNamespace(
        account=blake2_256(_SECP256K1.public_key.format()),
        sign=lambda payload: Ecdsa(_SECP256K1.sign_recoverable(payload, hasher=blake2_256)),
    ),
}


@pytest.fixture
def chain():
    return MemoryChain(base_runtime(Faulty))


@contextmanager
def invalid(kind):
    with pytest.raises(TransactionValidityError) as caught:
        yield caught
    assert caught.value.kind is kind, caught.value


def remark(chain, key=ALICE, text=b"hello", **terms):
    return chain.signed(key, chain.call(System.remark, text), **terms)


def fee(raw, weight):
    return (BASE_EXTRINSIC_WEIGHT + weight + 16 * len(raw)) * GWEI


def spent(chain):
    return ENDOWMENT - chain[Balances].free(ALICE.account)


def execute(chain, header, extrinsics):
    parent = chain.blocks[-2].header
    return Executive(base_runtime(Faulty)).execute(header, extrinsics, parent, chain.state_at(-2))


@pytest.mark.parametrize("scheme", SIGNERS)
@pytest.mark.parametrize("text", [b"short", b"long enough to be hashed" * 20], ids=["short", "long"])
def test_each_scheme_signs_and_its_signature_covers_the_call(chain, scheme, text):
    signer = SIGNERS[scheme]
    chain[Balances].mint(signer.account, ENDOWMENT)
    chain.next_block()
    raw = remark(chain, signer, text)
    with invalid(Invalid.BadProof):
        chain.validate(raw[:-1] + b"!")
    assert chain.apply(raw) is None
    assert chain[System].nonce(signer.account) == 1


@pytest.mark.parametrize("scheme", SIGNERS)
@pytest.mark.parametrize("byte", [0x00, 0x01, 0x80, 0xFF])
def test_a_malformed_key_or_signature_is_merely_false(scheme, byte):
    signer = SIGNERS[scheme]
    good = signer.sign(b"message")
    bad = scheme(bytes([byte]) * len(good.signature))
    assert not bad.verify(b"message", signer.account)
    assert not bad.verify(b"message", bytes([byte]) * 32)
    assert not good.verify(b"message", bytes([byte]) * 32)


def test_an_ecdsa_recovery_id_may_have_27_added_only_once():
    signer = SIGNERS[Ecdsa]
    *body, recovery = signer.sign(b"message").signature
    verdicts = [Ecdsa(bytes([*body, recovery + n])).verify(b"message", signer.account) for n in (0, 27, 54)]
    assert verdicts == [True, True, False]


def test_a_signature_is_void_on_another_chain(chain):
    other = MemoryChain(base_runtime(Faulty), {"Timestamp": {"now": 1}})
    with invalid(Invalid.BadProof):
        chain.validate(remark(other))


def test_a_damaged_extrinsic_is_never_valid_and_never_trips_a_bug(chain):
    raw = remark(chain, era=Era(64, 0), tip=5)
    for position in range(len(raw)):
        for mask in (0x01, 0x80):
            with pytest.raises(TransactionValidityError) as caught:
                chain.validate(raw[:position] + bytes([raw[position] ^ mask]) + raw[position + 1 :])
            assert caught.value.__cause__ is None


def test_nonces_run_in_order_and_once(chain):
    first, second = remark(chain, nonce=0), remark(chain, nonce=1)
    waiting = chain.validate(second)
    with invalid(Invalid.Future):
        chain.builder.apply(waiting)
    chain.apply(first)
    chain.builder.apply(waiting)
    with invalid(Invalid.Stale):
        chain.builder.apply(waiting)
    chain.next_block()
    with invalid(Invalid.Stale):
        chain.validate(second)


def test_a_mortal_extrinsic_dies_with_its_era_even_if_the_pool_holds_it(chain):
    chain.next_block()
    punctual, late = (remark(chain, key, era=Era(4, 1)) for key in (ALICE, BOB))
    chain.next_block()
    chain.next_block()
    pooled = chain.validate(late)
    assert chain.apply(punctual) is None
    assert chain.next_block().header.number == 4
    with invalid(Invalid.AncientBirthBlock):
        chain.builder.apply(pooled)
    with invalid(Invalid.AncientBirthBlock):
        chain.validate(late)
    chain.next_block()
    with invalid(Invalid.BadProof):  # The era has come round again, with another birth hash.
        chain.validate(late)


def test_the_fee_and_tip_are_burned(chain):
    issuance = chain[Balances].total_issuance.get()
    raw = chain.signed(ALICE, chain.call(Balances.transfer_keep_alive, BOB.account, 7), tip=11)
    chain.apply(raw)
    paid = fee(raw, TRANSFER_WEIGHT) + 11
    assert spent(chain) == paid + 7
    assert chain[Balances].total_issuance.get() == issuance - paid
    assert chain.events(TransactionPayment.TransactionFeePaid) == [
        TransactionPayment.TransactionFeePaid(ALICE.account, paid, 11)
    ]


@pytest.mark.parametrize(("unused", "used"), [(0, 90_000), (60_000, 30_000), (10**9, 0)])
def test_unused_weight_is_refunded_up_to_what_was_declared(chain, unused, used):
    before, raw = chain.builder.weight, chain.signed(ALICE, chain.call(Faulty.weigh, 90_000, unused))
    chain.apply(raw)
    assert spent(chain) == fee(raw, used)
    assert chain.builder.weight - before == BASE_EXTRINSIC_WEIGHT + used


def test_a_failed_call_pays_and_uses_its_nonce_and_does_nothing_else(chain):
    call = chain.call(Faulty.refuse)
    raw = chain.signed(ALICE, call)
    error = chain.apply(raw)
    assert error.name == "Faulty.Refused"
    assert (spent(chain), chain[System].nonce(ALICE.account)) == (fee(raw, call.weight), 1)
    assert (chain[Faulty].writes.get(), chain.events(Faulty.Wrote)) == (0, [])
    assert [event.dispatch_error for event in chain.events(System.ExtrinsicFailed)] == [error.failure]


def test_a_signer_must_afford_the_fee_in_the_pool_and_again_in_the_block(chain):
    with invalid(Invalid.Payment):
        chain.validate(remark(chain, tip=ENDOWMENT))
    pooled = chain.validate(remark(chain, nonce=1))
    chain.submit(ALICE, Balances.transfer_all, BOB.account, False)
    with invalid(Invalid.Payment):
        chain.builder.apply(pooled)
    assert chain[System].nonce(ALICE.account) == 1


def test_an_unsigned_call_needs_its_pallets_leave(chain):
    for call in (chain.call(System.remark, b""), chain.call(Timestamp.set, 2**60)):
        with invalid(Invalid.Call):
            chain.validate(chain.unsigned(call))


def test_time_only_moves_forward(chain):
    with fails("Timestamp.TooEarly"):
        chain.next_block(after_ms=0)


def test_three_thousand_transfers_fit_in_a_block(chain):
    transfer = chain.call(Balances.transfer_keep_alive, BOB.account, 1)
    for _ in range(3_000):
        chain.apply(chain.signed(ALICE, transfer))
    assert len(chain.next_block().extrinsics) == 3_001
    assert chain[Balances].free(BOB.account) == ENDOWMENT + 3_000


@pytest.mark.parametrize(
    ("method", "arguments"),
    [(Faulty.weigh, (MAX_CALL_WEIGHT, 0)), (System.remark, (bytes(3 << 20),))],
    ids=["weight", "length"],
)
def test_what_does_not_fit_this_block_fits_the_next(chain, method, arguments):
    chain.submit(ALICE, method, *arguments)
    second = chain.validate(chain.signed(BOB, chain.call(method, *arguments)))
    with invalid(Invalid.ExhaustsResources):
        chain.builder.apply(second)
    assert chain.apply(remark(chain)) is None
    chain.next_block()
    assert chain.builder.apply(second) is None


def test_what_fits_no_block_stays_out_of_the_pool(chain):
    with invalid(Invalid.ExhaustsResources):
        chain.validate(chain.signed(ALICE, chain.call(Faulty.weigh, MAX_CALL_WEIGHT + 1, 0)))
    with invalid(Invalid.ExhaustsResources):
        chain.validate(remark(chain, text=bytes(MAX_EXTRINSIC_BYTES)))


@pytest.mark.parametrize("method", [Faulty.crash, Faulty.emit_unencodable, Faulty.unweighable])
def test_a_bug_drops_one_extrinsic_and_leaves_no_trace(chain, method):
    with invalid(Invalid.Call) as caught:
        chain.submit(ALICE, method)
    assert caught.value.__cause__ is not None
    assert (spent(chain), chain[System].nonce(ALICE.account), chain[Faulty].writes.get()) == (0, 0, 0)
    kept = remark(chain)
    chain.apply(kept)
    block = chain.next_block()
    assert block.extrinsics[1:] == [kept]
    assert execute(chain, block.header, block.extrinsics).header == block.header


class TestReExecution:
    @pytest.fixture
    def block(self, chain):
        chain.next_block()
        chain.submit(ALICE, Faulty.write)
        chain.submit(ALICE, Faulty.refuse)
        chain.apply(remark(chain, BOB, era=Era(8, 1)))
        return chain.next_block()

    def test_a_sealed_block_gives_the_same_header(self, chain, block):
        sealed = block.header.sealed(Seal(b"aura", bytes(64)))
        assert execute(chain, sealed, block.extrinsics).header == block.header

    @pytest.mark.parametrize(
        ("part", "value"),
        [
            ("parent_hash", bytes(32)),
            ("number", 9),
            ("state_root", bytes(32)),
            ("extrinsics_root", bytes(32)),
            ("digest", [Other(b"")]),
        ],
    )
    def test_each_part_of_the_header_is_checked(self, chain, block, part, value):
        with pytest.raises(InvalidBlock, match=f"wrong {part.replace('_', ' ')}"):
            execute(chain, replace(block.header, **{part: value}), block.extrinsics)

    @pytest.mark.parametrize(
        ("order", "reason"),
        [
            ([], "does not begin with its timestamp"),
            ([1, 2, 3], "does not begin with its timestamp"),
            ([0, 0, 1, 2, 3], "invalid extrinsic"),
            ([0, 2, 1, 3], "invalid extrinsic"),
            ([0, 1, 2], "wrong extrinsics root"),
        ],
    )
    def test_another_body_is_refused(self, chain, block, order, reason):
        with pytest.raises(InvalidBlock, match=reason):
            execute(chain, block.header, [block.extrinsics[index] for index in order])

    def test_a_first_extrinsic_that_trips_a_bug_is_refused(self, chain, block):
        with pytest.raises(InvalidBlock, match="invalid extrinsic"):
            execute(chain, block.header, [chain.unsigned(chain.call(Faulty.unweighable))])

    def test_another_runtime_refuses_the_state(self, chain):
        with pytest.raises(WrongRuntime, match="runs 'test-1', not 'tangerine-1'"):
            Executive(tangerine()).begin(chain.head, chain.state_at(), 2**60)
