import pytest
from scalecodec.utils.ss58 import ss58_encode

from satsuma_pallets.aura import Aura
from satsuma_pallets.balances import Balances
from satsuma_pallets.frame.genesis import GenesisError
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.session import Session
from tests.support.memory_chain import ALICE, BOB, MemoryChain, base_runtime


def start(genesis):
    return MemoryChain(base_runtime(), genesis)


def validators(*pairs):
    return {"Session": {"validators": [{"aura": aura.hex, "grandpa": voter.hex} for aura, voter in pairs]}}


def balances(*entries):
    return {"Balances": {"balances": list(entries)}}


@pytest.mark.parametrize("prefix", [0, 42, 7_391])
def test_an_account_may_be_an_ss58_address_and_an_amount_a_string(prefix):
    spelled = start(balances([ss58_encode(BOB.account, prefix), str(10**30)]))
    assert spelled[Balances].free(BOB.account) == spelled[Balances].total_issuance.get() == 10**30
    assert spelled.head.hash == start(balances([BOB.hex, 10**30])).head.hash


def test_validators_author_in_turn_and_all_vote():
    chain = start(validators((ALICE, BOB), (BOB, ALICE)))
    assert chain[Session].validators.get() == [ALICE.account, BOB.account]
    assert [chain[Aura].author(slot) for slot in (1, 2)] == [BOB.account, ALICE.account]
    assert chain[Grandpa].authorities.get() == [(BOB.account, 1), (ALICE.account, 1)]


@pytest.mark.parametrize(
    ("genesis", "place", "reason"),
    [
        ({"Balance": {}}, "Balance", "no such pallet"),
        ({"Sudo": []}, "Sudo", "expected an object"),
        ({"Sudo": {"keys": None}}, "Sudo", "'keys' is unknown; expected key"),
        ({"Sudo": {"key": "0x12"}}, "Sudo.key", "neither an SS58 address"),
        ({"Sudo": {"key": ss58_encode(BOB.account)[:-2] + "11"}}, "Sudo.key", "neither an SS58 address"),
        ({"Timestamp": {"now": True}}, "Timestamp.now", "expected a whole number"),
        (balances([BOB.hex, 1e24]), "Balances.balances[0][1]", "expected a whole number"),
        (balances([BOB.hex, 1], [ALICE.hex, -1]), "Balances.balances[1][1]", "does not fit u128"),
        (balances([BOB.hex]), "Balances.balances[0]", "expected 2 items"),
        (balances([BOB.hex, 0], [BOB.hex, 1]), "Balances", "listed twice"),
        (balances([BOB.hex, 2**127], [ALICE.hex, 2**127]), "Balances", "IssuanceOverflow"),
        ({"Session": {"validators": [{"aura": BOB.hex}]}}, "Session.validators[0]", "'grandpa' is missing"),
        (validators((ALICE, BOB), (BOB, BOB)), "Session", "share a key"),
        (validators(*[(ALICE, BOB)] * 101), "Session.validators", "over the limit of 100"),
    ],
)
def test_an_error_names_the_pallet_and_the_key(genesis, place, reason):
    with pytest.raises(GenesisError, match=reason) as caught:
        start(genesis)
    assert str(caught.value).startswith(f"{place}: ")
