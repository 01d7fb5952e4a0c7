"""The same signed transactions, in the same blocks, on a node and on anvil."""

import itertools

import pytest
from web3 import Web3

from satsuma_pallets.evm.addresses import create_address
from tests.support.evm import calldata, funded_accounts, specimen
from tests.support.foundry import Anvil
from tests.support.nodes import LiveNode, RpcFailure

GWEI = 10**9
CHAIN_ID = 7287
STRANGER = b"\x51" * 20
SPECIMEN = create_address(bytes.fromhex(funded_accounts()[0].address[2:]), 0)
STORE = calldata("store(uint256)", 5)

PRICES = [
    {"gasPrice": 2 * GWEI},
    {
        "gasPrice": GWEI,
        "accessList": [{"address": Web3.to_checksum_address(SPECIMEN), "storageKeys": ["0x" + "00" * 32]}],
    },
    {"maxFeePerGas": 3 * GWEI, "maxPriorityFeePerGas": GWEI // 2},
    {"maxFeePerGas": 2 * GWEI, "maxPriorityFeePerGas": 2 * GWEI},
]

INTENTS = [
    {"to": STRANGER, "value": 7},
    {"to": SPECIMEN, "value": 7},
    {"to": SPECIMEN, "data": STORE},
    {"to": SPECIMEN, "data": calldata("storeThenRevert(uint256)", 6)},
    {"to": SPECIMEN, "data": calldata("store(uint256)", 0)},  # Earns a refund.
    {"to": SPECIMEN, "data": calldata("forward(address,bytes)", SPECIMEN, STORE)},
    {"to": SPECIMEN, "data": calldata("forwardThenRevert(address,bytes)", SPECIMEN, STORE)},
    {"to": SPECIMEN, "data": calldata("attempt(uint8,address,bytes,uint256)", 1, SPECIMEN, STORE, 50_000)},
    {"to": SPECIMEN, "data": calldata("markerAfterFailure(uint256)", 1)},
    {"to": SPECIMEN, "data": calldata("spawnThenDestroy(address)", STRANGER), "value": 3},
    {"to": SPECIMEN, "data": calldata("spin()"), "gas": 60_000},
    {"to": (2).to_bytes(20), "data": b"hash this"},
    {"data": "0x5f5fa05f5fa0"},  # Logs twice.
    {"data": "0x5f5fa0fe"},  # Logs, then traps.
    {"data": "0x60ef5f5360015ff3"},  # Returns code that EIP-3541 forbids.
]

OWN_TO_EACH_CHAIN = {"blockHash", "blockTimestamp", "blobGasPrice"}


def blocks():
    """A deployment, then every intent at every kind of price, from three senders in turn."""
    nonces = {account: itertools.count() for account in funded_accounts()[:3]}
    senders = itertools.cycle(nonces)

    def sign(terms):
        sender = next(senders)
        fields = {"chainId": CHAIN_ID, "nonce": next(nonces[sender]), "gas": 10**6} | terms
        if "to" in fields:
            fields["to"] = Web3.to_checksum_address(fields["to"])
        return bytes(sender.sign_transaction(fields).raw_transaction)

    yield [sign({"data": specimen().init, "gas": 3 * 10**6} | PRICES[0])]
    for price in PRICES:
        yield [sign(intent | price) for intent in INTENTS]


@pytest.fixture(scope="module")
def chains():
    with LiveNode() as node, Anvil(CHAIN_ID, "--no-mining") as anvil:
        for block in blocks():
            anvil.rpc("anvil_setNextBlockBaseFeePerGas", hex(GWEI))
            for raw in block:
                assert node.rpc("eth_sendRawTransaction", raw) == anvil.rpc("eth_sendRawTransaction", raw)
            node.seal()
            anvil.rpc("evm_mine")
        yield node, anvil


def comparable(value):
    if isinstance(value, list):
        return [comparable(each) for each in value]
    if isinstance(value, dict):
        return {name: comparable(each) for name, each in value.items() if name not in OWN_TO_EACH_CHAIN}
    return value


def agreed(chains, *call):
    ours, anvils = (comparable(chain.rpc(*call)) for chain in chains)
    assert ours == anvils
    return ours


@pytest.mark.parametrize("number", range(2, 2 + len(PRICES)))
def test_receipts_and_transactions_are_equal_field_for_field(chains, number):
    receipts = agreed(chains, "eth_getBlockReceipts", hex(number))

    assert len(receipts) == len(INTENTS)
    assert {each["status"] for each in receipts} == {"0x0", "0x1"}
    for receipt in receipts:
        assert agreed(chains, "eth_getTransactionReceipt", receipt["transactionHash"]) == receipt
        agreed(chains, "eth_getTransactionByHash", receipt["transactionHash"])
    ours, anvils = (chain.rpc("eth_getBlockByNumber", hex(number), False) for chain in chains)
    for field in ("gasUsed", "logsBloom", "transactions", "baseFeePerGas"):
        assert ours[field] == anvils[field]


def test_logs_are_equal_and_numbered_across_their_block(chains):
    logs = agreed(chains, "eth_getLogs", {"fromBlock": "0x0"})

    assert [int(log["logIndex"], 16) for log in logs] == [0, 1, 2, 3, 4] * len(PRICES)
    assert (
        len(agreed(chains, "eth_getLogs", {"fromBlock": "0x3", "topics": [None, None, (5).to_bytes(32)]}))
        == 6
    )


def test_old_state_and_fees_paid_are_equal(chains):
    for number in map(hex, range(1, 2 + len(PRICES))):
        for address in (SPECIMEN, STRANGER):
            agreed(chains, "eth_getBalance", address, number)
            agreed(chains, "eth_getTransactionCount", address, number)
        agreed(chains, "eth_call", {"to": SPECIMEN, "data": calldata("stored()")}, number)
    for sender in funded_accounts()[:3]:
        ours, anvils = (
            [int(chain.rpc("eth_getBalance", sender.address, at), 16) for at in ("0x0", "latest")]
            for chain in chains
        )
        assert ours[0] - ours[1] == anvils[0] - anvils[1] > 0


@pytest.mark.parametrize("input", [calldata("storeThenRevert(uint256)", 1), calldata("revertCustom()")])
@pytest.mark.parametrize("method", ["eth_call", "eth_estimateGas"])
def test_a_revert_has_the_same_code_and_data(chains, method, input):
    ours, anvils = (chain.batch([(method, {"to": SPECIMEN, "data": input})])[0] for chain in chains)

    assert isinstance(ours, RpcFailure)
    assert (ours.code, ours.data) == (anvils.code, anvils.data)


@pytest.mark.parametrize("index", [0, 2, 4, 5, 8, 9, 12])
def test_an_estimate_is_at_most_a_sixty_third_above_anvils(chains, index):
    request = {"from": funded_accounts()[0].address, **INTENTS[index], "value": "0x0"}

    ours, anvils = (int(chain.rpc("eth_estimateGas", request), 16) for chain in chains)

    assert anvils <= ours <= anvils + anvils // 63
