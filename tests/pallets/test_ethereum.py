import contextlib

import pytest
import rlp
from eth_account import Account
from eth_utils import to_checksum_address
from hypothesis import given, settings
from hypothesis import strategies as st

from satsuma_pallets.balances import Balances
from satsuma_pallets.ethereum import Ethereum
from satsuma_pallets.evm.addresses import create_address, padded_account
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.transaction import decode_transaction
from satsuma_pallets.evm.types import Status
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.system import System
from tests.support.evm import calldata, deploy, specimen
from tests.support.memory_chain import ALICE, ENDOWMENT, MemoryChain, base_runtime, fails

GWEI = 10**9
CHAIN_ID = 99
CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
SIGNER = Account.from_key(b"\x01" * 32)
SENDER = bytes.fromhex(SIGNER.address[2:])
ACCOUNT = padded_account(SENDER)
STRANGER = b"\x51" * 20

LEGACY = {"gasPrice": 3 * GWEI}
ACCESS_LIST = {
    "gasPrice": GWEI,
    "accessList": [{"address": SIGNER.address, "storageKeys": ["0x" + "00" * 32]}],
}
FEE_CAP = {"maxFeePerGas": 5 * GWEI, "maxPriorityFeePerGas": GWEI}


@pytest.fixture
def chain():
    balances = [[ALICE.hex, ENDOWMENT], [f"0x{ACCOUNT.hex()}", ENDOWMENT]]
    genesis = {"EVM": {"chain_id": CHAIN_ID}, "Balances": {"balances": balances}}
    return MemoryChain(base_runtime(EVM, Ethereum), genesis)


def sign(terms=FEE_CAP, to=STRANGER, **fields):
    defaults = {"chainId": CHAIN_ID, "nonce": 0, "gas": 2_000_000, "to": to and to_checksum_address(to)}
    given = {name: value for name, value in (defaults | terms | fields).items() if value is not None}
    return bytes(SIGNER.sign_transaction(given).raw_transaction)


def send(chain, raw):
    chain.apply(chain.unsigned(chain.call(Ethereum.transact, decode_transaction(raw))))
    return chain.events(Ethereum.Executed)[-1]


def refusal(chain, raw):
    before = dict(chain.state.main)
    with pytest.raises(TransactionValidityError) as caught:
        send(chain, raw)
    assert chain.state.main == before
    return caught.value


@pytest.mark.parametrize(
    ("terms", "fee"),
    [(LEGACY, 21_000 * 3 * GWEI), (ACCESS_LIST, 25_300 * GWEI), (FEE_CAP, 21_000 * 2 * GWEI)],
)
def test_each_kind_moves_value_uses_the_accounts_nonce_and_burns_its_fee(chain, terms, fee):
    executed = send(chain, sign(terms, value=5))

    assert (executed.sender, executed.status, executed.fee) == (SENDER, Status.Returned, fee)
    assert (chain[Balances].free(ACCOUNT), chain[EVM].balance_of(STRANGER)) == (ENDOWMENT - 5 - fee, 5)
    assert chain[Balances].total_issuance.get() == 2 * ENDOWMENT - fee
    assert chain[System].nonce(ACCOUNT) == 1


def test_a_revert_keeps_its_place_its_nonce_and_its_fee_but_not_its_value(chain):
    executed = send(chain, sign(to=deploy(chain), data=calldata("storeThenRevert(uint256)", 1), value=5))

    assert (executed.status, chain[System].nonce(ACCOUNT)) == (Status.Reverted, 1)
    assert chain[Balances].free(ACCOUNT) == ENDOWMENT - executed.fee < ENDOWMENT


def test_clearing_a_slot_earns_the_refund(chain):
    contract = deploy(chain)

    _, changed, cleared = (
        send(chain, sign(to=contract, data=calldata("store(uint256)", value), nonce=nonce)).gas_used
        for nonce, value in enumerate([1, 2, 0])
    )

    assert changed - cleared == 4800 + 12  # The last input has one more zero byte.


def test_a_block_of_transactions_executes_again_to_the_same_header(chain):
    contract = create_address(SENDER, 0)
    send(chain, sign(to=None, data=specimen().init))
    send(chain, sign(to=contract, data=calldata("store(uint256)", 4), nonce=1))
    block = chain.next_block()

    again = chain.executive.execute(block.header, block.extrinsics, chain.blocks[0].header, chain.state_at(0))

    assert chain[EVM].storage_at(contract, 0) == 4
    assert again.state.indexed == block.state.indexed


def test_a_block_is_charged_the_gas_used_and_not_the_limit(chain):
    for nonce in range(3):
        send(chain, sign(gas=50_000_000, nonce=nonce))

    assert chain.builder.weight < 1_000_000


@pytest.mark.parametrize(
    ("fields", "kind", "reason"),
    [
        ({"chainId": CHAIN_ID + 1}, Invalid.Call, "signed for 100"),
        ({"terms": LEGACY, "chainId": None}, Invalid.Call, "signed for no chain"),
        ({"gas": 20_999}, Invalid.Call, "intrinsic gas too low"),
        ({"gas": 10**9}, Invalid.ExhaustsResources, ""),
        ({"to": None, "data": bytes(49_153)}, Invalid.Call, "initcode"),
        ({"terms": {"gasPrice": GWEI - 1}}, Invalid.Call, "base fee"),
        ({"maxPriorityFeePerGas": 6 * GWEI}, Invalid.Call, "priority fee"),
        ({"value": ENDOWMENT}, Invalid.Payment, "insufficient funds"),
        ({"value": 2**256 - 1}, Invalid.Payment, "insufficient funds"),
        ({"nonce": 1}, Invalid.Future, "must wait"),
    ],
)
def test_an_invalid_transaction_is_refused_and_costs_nothing(chain, fields, kind, reason):
    error = refusal(chain, sign(**fields))

    assert error.kind is kind
    assert reason in str(error)


def test_a_transaction_cannot_be_replayed(chain):
    send(chain, sign())

    assert refusal(chain, sign()).kind is Invalid.Stale


def test_funds_are_checked_again_in_the_block(chain):
    send(chain, sign(value=ENDOWMENT // 2))

    assert refusal(chain, sign(value=ENDOWMENT // 2, nonce=1)).kind is Invalid.Payment


def test_the_mirror_image_of_a_signature_is_refused(chain):
    *fields, parity, r, s = rlp.decode(sign()[1:])
    mirrored = [*fields, 1 - int.from_bytes(parity), r, CURVE_ORDER - int.from_bytes(s)]

    assert refusal(chain, b"\x02" + rlp.encode(mirrored)).kind is Invalid.BadProof


def test_an_account_cannot_carry_a_transaction_past_its_checks(chain):
    with fails("BadOrigin"):
        chain.dispatch(ALICE, Ethereum.transact, decode_transaction(sign(chainId=1)))


def nested(depth):
    raw = b"\xc0"
    for _ in range(depth):
        raw = rlp.codec.length_prefix(len(raw), 0xC0) + raw
    return raw


def with_field(position, value):
    fields = rlp.decode(sign()[1:])
    fields[position] = value
    return b"\x02" + rlp.encode(fields)


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"\x02",
        b"\x03" + sign()[1:],
        sign() + b"\x00",
        sign()[:-1],
        sign(data=bytes(128 * 1024)),
        nested(20_000),
        with_field(1, b"\x00\x01"),
        with_field(5, bytes(19)),
        with_field(7, []),
        with_field(8, [[STRANGER, b""]]),
        with_field(10, b"\x01" * 33),
    ],
    ids=lambda raw: f"{raw[:4].hex()}-{len(raw)}",
)
def test_malformed_bytes_do_not_decode(raw):
    with pytest.raises(DecodeError):
        decode_transaction(raw)


SIGNED = [sign(terms, data=b"input") for terms in (LEGACY, ACCESS_LIST, FEE_CAP)]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.sampled_from(SIGNED), st.integers(0, 200), st.integers(1, 255))
def test_no_altered_transaction_passes_as_its_signers(raw, position, change):
    altered = bytearray(raw)
    altered[position % len(raw)] ^= change

    with contextlib.suppress(DecodeError):
        transaction = decode_transaction(bytes(altered))
        assert transaction.sender != SENDER
