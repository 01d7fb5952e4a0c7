"""The Ethereum Foundation's state tests, through the Ethereum pallet and this chain's state.

Each case gives a state, a signed transaction, and the state root and logs that must follow. Ethereum's root
is computed here from what the pallets stored. The test supplies only what a chain chooses for itself: the
block's values, the chain id, and paying the tip to the coinbase, which this chain burns.
"""

import json
import os
import tarfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
import rlp
from trie import HexaryTrie

from satsuma_pallets.balances import Balances
from satsuma_pallets.ethereum import Ethereum
from satsuma_pallets.evm import engine
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.transaction import decode_transaction
from satsuma_pallets.evm.world import World
from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.origin import NONE
from satsuma_pallets.frame.validity import TransactionValidityError
from satsuma_pallets.primitives.codec import EncodeError
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.system import System
from tests.support.memory_chain import MemoryChain, base_runtime

ARCHIVE = Path(__file__).parents[3] / "shared/data/ethereum-state-tests/cancun-subset.tar.gz"
CHAIN_ID = 1
CASES = 1708

# The cases that differ on purpose, by their position among a fixture's Cancun cases.

WIDE_NONCE = {
    "stCreate2/CREATE2_HighNonce": [0],
    "stCreate2/CREATE2_HighNonceMinus1": [0],
    "stCreate2/CREATE2_HighNonceDelegatecall": [*range(24)],
    "stExtCodeHash/extcodehashEmpty_Paris": [*range(10)],
}
"""An address shares its nonce with a Substrate account, whose nonce has 32 bits."""

WIDE_BALANCE = {
    "stCreate2/CREATE2_Bounds": [0, 1],
    "stCreate2/CREATE2_Bounds2": [0, 1],
    "stCreate2/CREATE2_Bounds3": [0, 1, 2],
    "stSystemOperationsTest/Call10": [0],
    "stCreate2/Create2OnDepth1023": [0],
    "stCreate2/Create2OnDepth1024": [0],
    "stCreate2/Create2Recursive": [0, 1, 2],
}
"""It shares its balance too, and all balances together have 128 bits."""

SURCHARGED = {
    "stCreate2/create2callPrecompiles": [6, 7],
    "stRevertTest/RevertPrecompiledTouchExactOOG_Paris": [*range(72, 89), 90, 94, 95],
}
"""The slowest precompiles cost more here, so that gas bounds time."""

ORPHANED_STORAGE = {
    "stSStoreTest/InitCollisionParis": [0, 1, 2, 3],
    "stRevertTest/RevertInCreateInInit_Paris": [0],
    "stCreate2/RevertInCreateInInitCreate2Paris": [0],
    "stCreate2/create2collisionStorageParis": [0, 1, 2],
    "stExtCodeHash/dynamicAccountOverwriteEmpty_Paris": [0],
}
"""EIP-7610 is about storage with neither code nor a nonce, which only Ethereum's oldest forks could make."""


@pytest.fixture(scope="module")
def fixtures():
    if not ARCHIVE.exists() and os.environ.get("CI") != "true":
        pytest.skip(f"{ARCHIVE} is absent: it holds part of github.com/ethereum/tests")
    with tarfile.open(ARCHIVE) as archive:
        return {
            f"{Path(file.name).parent.name}/{name}": fixture
            for file in archive
            if file.name.endswith(".json")
            for name, fixture in json.load(archive.extractfile(file)).items()
        }


@pytest.fixture
def chain():
    return MemoryChain(
        base_runtime(EVM, Ethereum), {"Balances": {"balances": []}, "EVM": {"chain_id": CHAIN_ID}}
    )


def test_every_case_passes_but_those_listed(fixtures, chain, monkeypatch):
    assert sum(len(fixture["post"]["Cancun"]) for fixture in fixtures.values()) == CASES
    assert failures(chain, fixtures, monkeypatch) == WIDE_NONCE | WIDE_BALANCE | SURCHARGED | ORPHANED_STORAGE


def test_the_surcharged_cases_pass_at_ethereums_prices(fixtures, chain, monkeypatch):
    for address in (each.to_bytes(20) for each in engine.SURCHARGES):
        monkeypatch.setitem(engine._BUILT_INS, address, engine.CANCUN_PRECOMPILES[address])

    assert failures(chain, {name: fixtures[name] for name in SURCHARGED}, monkeypatch) == {}


def test_each_other_listed_case_starts_from_a_state_that_this_chain_cannot_reach(fixtures):
    def accounts(name):
        return fixtures[name]["pre"].values()

    for name in WIDE_NONCE:
        assert any(number(each["nonce"]) >> 32 for each in accounts(name))
    for name in WIDE_BALANCE:
        assert sum(number(each["balance"]) for each in accounts(name)) >> 128
    for name in ORPHANED_STORAGE:
        assert any(
            each["storage"] and not (data(each["code"]) or number(each["nonce"])) for each in accounts(name)
        )


def failures(chain, fixtures, monkeypatch):
    failed = defaultdict(list)
    for name, fixture in fixtures.items():
        enter_block(chain, fixture["env"], monkeypatch)
        for position, case in enumerate(fixture["post"]["Cancun"]):
            checkpoint = chain.state.checkpoint()
            if not passes(chain, fixture["pre"], case):
                failed[name].append(position)
            chain.state.rollback(checkpoint)
    return failed


def passes(chain, accounts, case):
    try:
        load(chain, accounts)
    except (EncodeError, DispatchError):
        return False
    included = include(chain, decode_transaction(data(case["txbytes"])))
    logs = keccak_256(rlp.encode([[log.address, log.topics, log.data] for log in chain.events(EVM.Log)]))
    expected = "expectException" not in case, data(case["logs"]), data(case["hash"])
    return (included, logs, ethereum_root(chain)) == expected


def enter_block(chain, env, monkeypatch):
    monkeypatch.setattr(World, "coinbase", data(env["currentCoinbase"]))
    monkeypatch.setattr(World, "mix_hash", data(env["currentRandom"]))
    monkeypatch.setattr(World, "block_number", number(env["currentNumber"]))
    monkeypatch.setattr(World, "timestamp", number(env["currentTimestamp"]))
    monkeypatch.setattr(chain[EVM].block_gas_limit, "value", number(env["currentGasLimit"]))
    monkeypatch.setattr(chain[EVM].base_fee, "value", number(env["currentBaseFee"]))


def load(chain, accounts):
    evm = chain[EVM]
    for text, account in accounts.items():
        address = data(text)
        chain[Balances].mint(evm.account_of(address), number(account["balance"]))
        chain[System].set_nonce(evm.account_of(address), number(account["nonce"]))
        if code := data(account["code"]):
            evm.account_codes.put(address, code)
            evm.account_code_hashes.put(address, keccak_256(code))
        for slot, value in account["storage"].items():
            if number(value):
                evm.account_storages.put((address, number(slot).to_bytes(32)), number(value).to_bytes(32))


def include(chain, transaction):
    """Whether the transaction is valid. Most of the cases are signed for no chain, which ours refuses."""
    evm, call = chain[EVM], chain.call(Ethereum.transact, replace(transaction, chain_id=CHAIN_ID))
    try:
        chain[Ethereum].validate_unsigned(call)
    except TransactionValidityError:
        return False
    if transaction.gas_limit > evm.block_gas_limit.value:
        return False
    chain.runtime.dispatch(call, NONE)
    (executed,) = chain.events(Ethereum.Executed)
    tip = executed.fee - executed.gas_used * evm.base_fee.value
    chain[Balances].mint(evm.account_of(World.coinbase), tip)
    return True


def ethereum_root(chain):
    evm, storage = chain[EVM], defaultdict(dict)
    address_in = slice(48, 68)  # After the item's prefix and the key's hash.
    for key, value in chain.state.main.items():
        if value and key.startswith(evm.account_storages.prefix):
            storage[key[address_in]][key[-32:]] = value.lstrip(b"\x00")
        elif value and key.startswith((chain[System].account.prefix, evm.account_codes.prefix)):
            storage.setdefault(key[address_in], {})
    accounts = {}
    for address, slots in storage.items():
        nonce, balance, code = evm.nonce_of(address), evm.balance_of(address), evm.code_at(address)
        if nonce or balance or code or slots:
            accounts[address] = [nonce, balance, root_of(slots), keccak_256(code)]
    return root_of(accounts)


def root_of(entries):
    trie = HexaryTrie({})
    for key, value in entries.items():
        trie[keccak_256(key)] = rlp.encode(value)
    return trie.root_hash


def data(text):
    return bytes.fromhex(text[2:])


def number(text):
    return int(text[2:] or "0", 16)
