import subprocess
import sys
from hashlib import sha256

import pytest

from satsuma_pallets.balances import Balances
from satsuma_pallets.evm import abi
from satsuma_pallets.evm.addresses import FACTORY, address_of, create2_address, padded_account
from satsuma_pallets.evm.index import log_key
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.types import Message, Status
from satsuma_pallets.frame.genesis import GenesisError
from satsuma_pallets.frame.origin import ROOT, keyless
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.transaction_payment import TransactionPayment
from tests.support.evm import GAS, calldata, deploy, init_code, specimen
from tests.support.memory_chain import ALICE, BOB, ENDOWMENT, MemoryChain, base_runtime, fails

STRANGER = b"\x51" * 20


@pytest.fixture
def chain():
    return MemoryChain(base_runtime(EVM), {"EVM": {"chain_id": 99}})


@pytest.fixture
def contract(chain):
    return deploy(chain)


def call(chain, target, signature, *arguments, origin=ALICE, value=0, gas=GAS):
    return chain.dispatch(origin, EVM.call, target, calldata(signature, *arguments), value, gas)


def test_a_call_writes_storage_and_logs_as_the_senders_address(chain, contract):
    call(chain, contract, "store(uint256)", 5, origin=BOB)

    assert chain[EVM].storage_at(contract, 0) == 5
    (log,) = chain.events(EVM.Log)
    assert (log.address, log.topics[1][12:]) == (contract, address_of(BOB.account))


def test_a_revert_fails_the_call_and_undoes_storage_value_and_logs(chain, contract):
    with fails("EVM.Reverted") as caught:
        call(chain, contract, "storeThenRevert(uint256)", 5, value=9)

    assert abi.revert_reason(caught.value.detail) == "no thanks"
    assert (chain[EVM].storage_at(contract, 0), chain[EVM].balance_of(contract)) == (0, 0)
    assert chain.events(EVM.Log) == []
    assert chain.indexed(log_key(1, 0)) is None


def test_a_pallets_failed_transaction_leaves_nothing_behind(chain, contract):
    before = dict(chain.state.main), len(chain.state.events)

    outcome = chain[EVM].transact(STRANGER, contract, calldata("storeThenRevert(uint256)", 5), GAS)

    assert outcome.status is Status.Reverted
    assert (chain.state.main, len(chain.state.events)) == before


def test_each_way_to_fail_has_its_own_error(chain, contract):
    with fails("EVM.OutOfGas"):
        call(chain, contract, "spin()", gas=50_000)
    with fails("EVM.Trapped"):
        call(chain, deploy(chain, init_code("fe")), "anything()")
    with fails("EVM.NoCode"):
        call(chain, STRANGER, "store(uint256)", 1)
    with fails("EVM.InsufficientBalance"):
        call(chain, contract, "store(uint256)", 1, value=ENDOWMENT + 1)
    with fails("EVM.InitCodeTooLarge"):
        deploy(chain, bytes(49_153))
    with fails("BadOrigin"):
        call(chain, contract, "store(uint256)", 1, origin=ROOT)


def test_a_signer_pays_for_the_gas_used_and_not_for_the_limit(chain, contract):
    def fee(signature, gas_limit):
        chain.submit(BOB, EVM.call, contract, calldata(signature), 0, gas_limit)
        return chain.events(TransactionPayment.TransactionFeePaid)[-1].actual_fee

    assert fee("stored()", 100_000) == fee("stored()", 9_000_000)
    assert fee("revertCustom()", 100_000) == fee("revertCustom()", 9_000_000)
    assert fee("spin()", 100_000) < fee("spin()", 200_000)


def test_an_address_and_its_account_share_one_balance(chain):
    chain.dispatch(ALICE, EVM.call, STRANGER, b"", 70, GAS)
    chain.dispatch(BOB, Balances.transfer_keep_alive, padded_account(STRANGER), 7)

    assert chain[EVM].balance_of(STRANGER) == chain[Balances].free(padded_account(STRANGER)) == 77
    assert chain[EVM].balance_of(address_of(ALICE.account)) == ENDOWMENT - 70


def test_what_was_paid_to_an_accounts_address_is_its_own_once_it_acts(chain):
    vault = keyless("vault")
    chain.dispatch(ALICE, EVM.call, address_of(vault), b"", 70, GAS)

    chain.dispatch(vault, EVM.call, STRANGER, b"", 20, GAS)
    chain.dispatch(ALICE, EVM.call, address_of(vault), b"", 1, GAS)

    assert chain[EVM].account_of(address_of(vault)) == vault
    assert chain[Balances].free(vault) == 51
    assert chain[Balances].free(padded_account(address_of(vault))) == 0


def test_the_factory_gives_the_sender_no_say_and_deploys_once(chain):
    salt = b"\x01" * 32
    address = chain.dispatch(BOB, EVM.create2, specimen().init, salt, GAS)

    assert address == create2_address(specimen().init, salt) == chain.events(EVM.Created)[0].address
    assert specimen().matches(chain[EVM].code_at(address))
    assert chain[EVM].view(address, calldata("creator()"), GAS).output[12:] == FACTORY
    with fails("EVM.Occupied"):
        deploy(chain, salt=salt)


def test_paying_an_address_does_not_block_deployment_there(chain):
    address = create2_address(specimen().init, bytes(32))
    chain.dispatch(BOB, EVM.call, address, b"", 3, GAS)

    assert deploy(chain) == address
    assert chain[EVM].balance_of(address) == 3


def test_a_view_cannot_write_and_needs_code(chain, contract):
    assert chain[EVM].view(contract, calldata("store(uint256)", 1), GAS).status is Status.Trapped
    assert chain[EVM].view(STRANGER, b"", GAS).status is Status.NoCode


def test_a_view_records_the_same_reads_each_time_and_only_its_inputs(chain, contract):
    def reads(signature):
        with chain.state.recording_reads() as keys:
            assert chain[EVM].view(contract, calldata(signature), GAS).ok
        return keys

    first, clock = reads("stored()"), chain[Timestamp].now.prefix

    assert first == reads("stored()")
    assert chain[EVM].account_storages.storage_key((contract, bytes(32))) in first
    assert clock not in first
    assert clock in reads("context()")


def test_contracts_see_the_chains_id_number_time_and_hashes(chain, contract):
    parent = chain.next_block().header

    seen = abi.decode(["uint256", "uint256", "uint256", "bytes32"], call(chain, contract, "context()"))

    assert seen == (99, 2, chain[Timestamp].now.get() // 1000, parent.hash)


def test_transient_storage_rolls_back_and_ends_with_the_transaction(chain, contract):
    assert int.from_bytes(call(chain, contract, "markerAfterFailure(uint256)", 4)) == 4
    assert int.from_bytes(call(chain, contract, "marker()")) == 0


def test_each_transaction_starts_cold(chain, contract):
    first, second = (chain[EVM].transact(STRANGER, contract, calldata("stored()"), GAS) for _ in range(2))

    assert first.gas_used == second.gas_used > 2100


def test_a_contract_destroyed_as_it_is_made_vanishes_and_can_be_made_again(chain, contract):
    evm = chain[EVM]

    mayfly = call(chain, contract, "spawnThenDestroy(address)", STRANGER, value=8)[12:]

    assert (evm.code_hash(mayfly), evm.storage_at(mayfly, 0), evm.nonce_of(mayfly)) == (None, 0, 0)
    assert evm.balance_of(STRANGER) == 8
    assert call(chain, contract, "spawn()")[12:] == mayfly


def test_an_older_contract_only_gives_up_its_balance(chain, contract):
    evm, mayfly = chain[EVM], call(chain, contract, "spawn()", value=8)[12:]

    call(chain, mayfly, "destroy(address)", STRANGER)

    assert evm.code_hash(mayfly) is not None
    assert (evm.storage_at(mayfly, 0), evm.balance_of(mayfly), evm.balance_of(STRANGER)) == (1, 0, 8)


def test_a_balance_lost_to_self_destruction_leaves_the_total_issuance(chain, contract):
    issuance = chain[Balances].total_issuance.get()

    call(chain, contract, "spawnThenDestroy(address)", bytes(20), value=8)

    assert chain[Balances].total_issuance.get() == issuance - 8


def test_calls_nest_to_the_full_depth_and_no_further(chain):
    # Adds one to slot 0, then calls itself with all its gas.
    diver = deploy(chain, init_code("5f546001015f55" + "5f5f5f5f5f305af1"))

    assert chain[EVM].transact(STRANGER, diver, b"", 10**14).ok
    assert chain[EVM].storage_at(diver, 0) == 1025


def test_a_jump_past_a_long_run_of_pushes_is_judged_without_recursion(chain):
    def jump_over(pushes):
        code = "61" + (pushes + 4).to_bytes(2).hex() + "56" + "60" * pushes + "5b"
        return chain[EVM].execute(
            Message(STRANGER, bytes([pushes % 2]) * 20, bytes.fromhex(code), GAS, creates=True)
        )

    assert jump_over(40_000).ok
    assert jump_over(40_001).status is Status.Trapped


@pytest.mark.parametrize(
    ("address", "input", "gas"),
    [
        (0x02, b"", 60),
        (0x03, b"abc", 720),
        (0x05, b"", 200),
        (0x06, b"", 2 * 150),
        (0x07, b"", 4 * 6000),
        (0x08, b"", 10 * 45_000),
        (0x09, (12).to_bytes(4) + bytes(209), 16 * 12),
    ],
)
def test_only_the_slow_built_ins_cost_more_than_on_ethereum(chain, address, input, gas):
    def run(gas_limit):
        return chain[EVM].execute(Message(STRANGER, address.to_bytes(20), input, gas_limit))

    assert (run(GAS).ok, run(GAS).gas_used) == (True, gas)
    assert run(gas - 1).status is Status.OutOfGas


def test_ripemd_160_gives_the_published_digest(chain):
    outcome = chain[EVM].execute(Message(STRANGER, (0x03).to_bytes(20), b"abc", GAS))

    assert outcome.output == bytes(12) + bytes.fromhex("8eb208f7e05d987a9b044a8e98c6b087f15a0bfc")


def test_point_evaluation_fails_even_for_a_true_proof(chain):
    infinity = b"\xc0" + bytes(47)  # It commits to the zero polynomial, and proves that it is zero.
    input = b"\x01" + sha256(infinity).digest()[1:] + bytes(64) + 2 * infinity

    assert chain[EVM].execute(Message(STRANGER, (0x0A).to_bytes(20), input, GAS)).status is Status.Trapped


def genesis_calling(signature):
    address = create2_address(specimen().init, bytes(32))
    create = {"init": specimen().init, "salt": bytes(32)}
    store = {"sender": STRANGER, "target": address, "input": calldata(signature, 6)}
    steps = {"Create2": create, "Call": store}
    setup = [{kind: {name: f"0x{data.hex()}" for name, data in step.items()}} for kind, step in steps.items()]
    return address, {"EVM": {"setup": setup}}


def test_genesis_runs_its_setup_in_order():
    address, genesis = genesis_calling("store(uint256)")

    chain = MemoryChain(base_runtime(EVM), genesis)

    assert chain[EVM].storage_at(address, 0) == 6
    assert chain[System].nonce(padded_account(address)) == 1


def test_genesis_names_the_step_that_fails():
    with pytest.raises(GenesisError, match="step 1 ended as Reverted"):
        MemoryChain(base_runtime(EVM), genesis_calling("storeThenRevert(uint256)")[1])


def test_the_engine_loads_on_first_use_and_leaves_deep_json_survivable():
    script = """
import json, sys
from satsuma_pallets.runtimes import satsuma
satsuma()
assert not {"eth", "eth_abi", "rlp"} & set(sys.modules)
import satsuma_pallets.evm.engine
try:
    json.loads("[" * 500_000)
except RecursionError:
    print("refused")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "refused\n"
