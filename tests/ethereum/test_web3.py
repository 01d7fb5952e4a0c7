"""Unmodified web3.py against a live node."""

import asyncio

import pytest
from eth_bloom import BloomFilter
from web3 import AsyncWeb3, HTTPProvider, Web3, WebSocketProvider
from web3.exceptions import (
    BlockNotFound,
    ContractCustomError,
    ContractLogicError,
    TransactionNotFound,
    Web3RPCError,
)
from web3.middleware import SignAndSendRawMiddlewareBuilder

from satsuma_pallets.evm.addresses import create2_address
from tests.support.evm import calldata, specimen, specimen_abi
from tests.support.nodes import TIMEOUT_S, RpcFailure

GWEI = 10**9
STRANGER = Web3.to_checksum_address(b"\x51" * 20)


@pytest.fixture
def w3(node, accounts):
    return connect(node, accounts[0])


@pytest.fixture
def contract(w3):
    return contract_at(w3, mined(w3, contract_at(w3, None).constructor().transact()).contractAddress)


def connect(node, account):
    w3 = Web3(HTTPProvider(node.http_url))
    w3.middleware_onion.inject(SignAndSendRawMiddlewareBuilder.build(account), layer=0)
    w3.eth.default_account = account.address
    return w3


def contract_at(w3, address):
    return w3.eth.contract(address, abi=specimen_abi(), bytecode=specimen().init)


def mined(w3, digest):
    return w3.eth.wait_for_transaction_receipt(digest, timeout=60, poll_latency=0.01)


def test_the_dev_chains_have_their_own_ids_and_fund_the_test_mnemonic(w3, tangerine_dev, accounts):
    tangerine = connect(tangerine_dev, accounts[0])

    assert w3.is_connected()
    assert int(w3.net.version) == w3.eth.chain_id != tangerine.eth.chain_id
    assert all(chain.eth.get_balance(each.address) > 10**23 for chain in (w3, tangerine) for each in accounts)


def test_deploy_call_and_read_the_receipt(w3, contract):
    receipt = mined(w3, contract.functions.store(5).transact())

    assert specimen().matches(w3.eth.get_code(contract.address))
    assert (receipt.status, receipt.to, receipt["from"]) == (1, contract.address, w3.eth.default_account)
    assert (
        contract.functions.stored().call() == int.from_bytes(w3.eth.get_storage_at(contract.address, 0)) == 5
    )
    (event,) = contract.events.Stored().process_receipt(receipt)
    assert event.args == {"by": w3.eth.default_account, "value": 5, "previous": 0}
    (log,) = receipt.logs
    assert int.from_bytes(receipt.logsBloom) == int(
        BloomFilter.from_iterable([bytes.fromhex(log.address[2:]), *map(bytes, log.topics)])
    )


@pytest.mark.parametrize(
    ("kind", "terms"),
    [
        (0, {"gasPrice": 2 * GWEI}),
        (1, {"gasPrice": GWEI, "accessList": [{"address": STRANGER, "storageKeys": ["0x" + "01" * 32]}]}),
        (2, {"maxFeePerGas": 3 * GWEI, "maxPriorityFeePerGas": GWEI}),
    ],
)
def test_a_transaction_reads_back_as_it_was_signed(w3, accounts, kind, terms):
    before = w3.eth.get_balance(w3.eth.default_account)

    receipt = mined(w3, w3.eth.send_transaction({"to": STRANGER, "value": 7, **terms}))

    shown = w3.eth.get_transaction(receipt.transactionHash)
    fields = {name: shown[name] for name in ("chainId", "nonce", "gas", "to", "value", *terms)}
    if kind == 1:
        assert Web3.to_json(fields.pop("accessList")) == Web3.to_json(terms["accessList"])
    assert accounts[0].sign_transaction(terms | fields).hash == shown.hash
    assert shown.type == receipt.type == kind
    assert w3.eth.get_block(receipt.blockHash, full_transactions=True).transactions == [shown]
    assert before - w3.eth.get_balance(shown["from"]) == 7 + receipt.gasUsed * receipt.effectiveGasPrice


def test_reverts_carry_their_data(w3, contract):
    with pytest.raises(ContractLogicError, match="execution reverted: no thanks"):
        contract.functions.storeThenRevert(1).call()
    with pytest.raises(ContractCustomError) as caught:
        contract.functions.revertCustom().estimate_gas()
    assert caught.value.data == "0x" + calldata("Custom(uint256)", 7).hex()

    receipt = mined(w3, contract.functions.storeThenRevert(1).transact({"gas": 100_000}))
    assert (receipt.status, receipt.logs) == (0, [])


def test_a_call_changes_nothing_and_is_given_no_more_than_the_cap(w3, contract):
    contract.functions.store(5).call()
    report_gas = "0x5a5f5260205ff3"

    assert contract.functions.stored().call() == 0
    assert 29_000_000 < int.from_bytes(w3.eth.call({"data": report_gas, "gas": 10**15})) < 30_000_000
    with pytest.raises(Web3RPCError, match="out of gas"):
        contract.functions.spin().call({"gas": 100_000})


def test_an_estimate_suffices_for_nested_calls_and_wastes_little(w3, contract):
    input = calldata("store(uint256)", 5)
    for _ in range(8):
        input = calldata("forward(address,bytes)", bytes.fromhex(contract.address[2:]), input)
    request = {"to": contract.address, "data": input}

    gas = w3.eth.estimate_gas(request)

    with pytest.raises(ContractLogicError):
        w3.eth.call(request | {"gas": gas - gas // 63})
    assert mined(w3, w3.eth.send_transaction(request | {"gas": gas})).status == 1
    assert w3.eth.estimate_gas({"to": STRANGER, "value": 1}) == 21_000


def test_old_blocks_answer_as_they_stood(w3, contract):
    first, second = (mined(w3, contract.functions.store(n).transact()) for n in (1, 2))
    stored, block = contract.functions.stored(), w3.eth.get_block(second.blockNumber)

    assert stored.call(block_identifier=first.blockNumber) == 1
    assert (
        int.from_bytes(w3.eth.call({"to": contract.address, "data": calldata("stored()")}, first.blockHash))
        == 1
    )
    assert w3.eth.get_code(contract.address, "earliest") == b""
    assert contract.functions.context().call()[1:] == [block.number, block.timestamp, first.blockHash]
    assert (block.parentHash, block.transactions) == (first.blockHash, [second.transactionHash])
    with pytest.raises(BlockNotFound):
        w3.eth.get_block(block.number + 1)
    with pytest.raises(Web3RPCError, match="header not found"):
        w3.eth.get_balance(STRANGER, block.number + 1)


def test_logs_are_filtered_by_range_address_and_topic(w3, contract):
    receipts = [mined(w3, contract.functions.store(n).transact()) for n in (1, 2, 3)]
    one, two, three = (receipt.logs[0] for receipt in receipts)

    def found(**terms):
        return w3.eth.get_logs({"fromBlock": one.blockNumber, "address": contract.address} | terms)

    assert found() == found(toBlock=10**9) == [one, two, three]
    assert found(toBlock=two.blockNumber) == [one, two]
    assert found(topics=[None, None, [one.topics[2], three.topics[2]]]) == [one, three]
    assert found(address=STRANGER) == found(topics=[None] * 3 + [one.topics[0]]) == []
    assert w3.eth.get_logs({"blockHash": two.blockHash}) == [two]


def test_logs_of_a_contract_that_a_pallet_called_are_found(start_node, accounts):
    init, salt = specimen().init, bytes(32)
    address = Web3.to_checksum_address(create2_address(init, salt))
    create = {"init": Web3.to_hex(init), "salt": Web3.to_hex(salt)}
    store = {"sender": STRANGER, "target": address, "input": Web3.to_hex(calldata("store(uint256)", 6))}
    w3 = connect(start_node(genesis={"EVM": {"setup": [{"Create2": create}, {"Call": store}]}}), accounts[0])

    (event,) = contract_at(w3, address).events.Stored().get_logs(from_block=0)

    assert (event.args.by, event.args.value, event.transactionHash) == (STRANGER, 6, event.blockHash)


def test_transactions_wait_in_the_pool_and_share_a_block(satsuma_dev, accounts):
    w3 = connect(satsuma_dev, accounts[0])
    log_twice = "0x5f5fa05f5fa0"

    late, early = (w3.eth.send_transaction({"data": log_twice, "nonce": nonce}) for nonce in (1, 0))

    counts = [w3.eth.get_transaction_count(accounts[0].address, at) for at in ("latest", "pending")]
    assert counts == [0, 2]
    assert satsuma_dev.rpc("eth_getTransactionReceipt", bytes(early)) is None
    satsuma_dev.seal()
    first, second = mined(w3, early), mined(w3, late)
    assert [(log.transactionIndex, log.logIndex) for log in second.logs] == [(1, 2), (1, 3)]
    assert w3.eth.get_logs({}) == first.logs + second.logs
    block, history = w3.eth.get_block("latest"), w3.eth.fee_history(5, "latest", [50])
    assert block.gasUsed == second.cumulativeGasUsed == first.gasUsed + second.gasUsed
    assert history.gasUsedRatio == [0, block.gasUsed / block.gasLimit]
    assert history.baseFeePerGas == [w3.eth.gas_price] * 3


def test_a_waiting_transaction_is_replaced_only_by_one_that_pays_more(satsuma_dev, accounts):
    w3 = connect(satsuma_dev, accounts[0])

    def pay(value, price):
        return w3.eth.send_transaction({"to": STRANGER, "nonce": 0, "value": value, "gasPrice": price})

    pay(1, GWEI)
    with pytest.raises(Web3RPCError, match="already known"):
        pay(1, GWEI)
    with pytest.raises(Web3RPCError, match="replacement transaction underpriced"):
        pay(2, GWEI)
    pay(3, 2 * GWEI)
    satsuma_dev.seal()

    assert w3.eth.get_balance(STRANGER) == 3


def test_a_refused_transaction_is_told_why(w3, accounts):
    payment = {"to": STRANGER, "gas": 21_000, "gasPrice": GWEI, "chainId": w3.eth.chain_id}
    mined(w3, w3.eth.send_transaction(payment))
    payment["nonce"] = w3.eth.get_transaction_count(accounts[0].address)

    for fault, reason in [
        ({"chainId": 1}, "invalid chain id"),
        ({"nonce": 0}, "nonce too low"),
        ({"value": 10**30}, "insufficient funds"),
    ]:
        with pytest.raises(Web3RPCError, match=reason):
            w3.eth.send_raw_transaction(accounts[0].sign_transaction(payment | fault).raw_transaction)


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        (("eth_sendRawTransaction", "0x03c0"), "type 3 is not supported"),
        (("eth_getBalance", "0x1234"), "expected 20 bytes"),
        (("eth_getBalance", STRANGER, "newest"), "latest, safe"),
        (("eth_getStorageAt", STRANGER, -1), "slot"),
        (("eth_call", []), "an object"),
        (("eth_call", {"to": STRANGER, "value": "lots"}), "value"),
        (("eth_call", {"data": bytes(200_000)}), "at most 131072 bytes"),
        (("eth_call", {"accessList": [{}]}), "accessList"),
        (("eth_getLogs", {"topics": [[{}]]}), "topics"),
        (("eth_newFilter", {"address": 5}), "0x"),
        (("eth_getFilterChanges", "mine"), "filter_id"),
        (("eth_getLogs", {"blockHash": bytes(32), "fromBlock": "0x0"}), "not both"),
    ],
)
def test_bad_parameters_are_refused_by_name(node, request_, reason):
    with pytest.raises(RpcFailure) as caught:
        node.rpc(*request_)

    assert caught.value.code == -32602
    assert reason in caught.value.message


def test_a_contracts_own_balance_follows_what_it_sends(w3):
    log_balance, send_one_wei = "475f5fa1", "5f5f5f5f600161dead5af150"
    code = f"0x{log_balance}{send_one_wei}{log_balance}"
    receipt = mined(w3, w3.eth.send_transaction({"data": code, "value": 7, "gas": 300_000}))

    assert [int.from_bytes(log.topics[0]) for log in receipt.logs] == [7, 6]


def test_a_query_for_too_many_logs_is_refused_unless_it_is_for_one_block(w3):
    log_until_gas_runs_low = "0x5b5f5fa06110005a115f57"
    receipt = mined(w3, w3.eth.send_transaction({"data": log_until_gas_runs_low, "gas": 4_300_000}))

    assert len(receipt.logs) > 10_000
    with pytest.raises(Web3RPCError, match="at most 10000 logs"):
        w3.eth.get_logs({"fromBlock": receipt.blockNumber - 1, "toBlock": receipt.blockNumber})
    assert len(w3.eth.get_logs({"blockHash": receipt.blockHash})) == len(receipt.logs)


def test_a_query_over_too_many_blocks_is_refused(satsuma_dev):
    for _ in range(100):
        satsuma_dev.batch([("engine_createBlock", True, True, None)] * 100)

    assert satsuma_dev.rpc("eth_getLogs", {"fromBlock": "0x1"}) == []
    with pytest.raises(RpcFailure, match="at most 10000 blocks"):
        satsuma_dev.rpc("eth_getLogs", {"fromBlock": "earliest"})


def test_a_transaction_is_found_while_it_waits_and_forgotten_once_replaced(satsuma_dev, accounts):
    w3 = connect(satsuma_dev, accounts[0])
    arrivals = w3.eth.filter("pending")
    first = w3.eth.send_transaction({"to": STRANGER, "nonce": 0, "gasPrice": GWEI})
    waiting = w3.eth.get_transaction(first)
    assert (waiting["from"], waiting.blockNumber, waiting.blockHash) == (accounts[0].address, None, None)

    second = w3.eth.send_transaction({"to": STRANGER, "nonce": 0, "gasPrice": 2 * GWEI})
    satsuma_dev.seal()

    assert (arrivals.get_new_entries(), arrivals.get_new_entries()) == ([first, second], [])
    assert w3.eth.get_transaction(second) == w3.eth.get_transaction_by_block(1, 0)
    with pytest.raises(TransactionNotFound):
        w3.eth.get_transaction(first)


def test_nonces_that_arrive_out_of_order_are_mined_once_the_gap_closes(node, accounts):
    w3 = connect(node, accounts[1])
    height = w3.eth.block_number

    def pay(nonce):
        return w3.eth.send_transaction({"to": STRANGER, "nonce": nonce})

    early = [pay(nonce) for nonce in (3, 1, 2)]
    assert (w3.eth.block_number, w3.eth.get_transaction_count(accounts[1].address, "pending")) == (height, 0)
    pay(0)

    assert [mined(w3, each).transactionIndex for each in early] == [3, 1, 2]


def test_a_filter_gives_each_change_once_within_its_range(w3, contract):
    height = w3.eth.block_number
    blocks = w3.eth.filter("latest")
    twos = contract.events.Stored().create_filter(from_block="latest", argument_filters={"value": 2})
    middle = w3.eth.filter({"fromBlock": height + 2, "toBlock": height + 2})

    receipts = [mined(w3, contract.functions.store(value).transact()) for value in (2, 1, 2)]

    assert blocks.get_new_entries() == [each.blockHash for each in receipts]
    assert [event.args.previous for event in twos.get_new_entries()] == [0, 1]
    assert middle.get_new_entries() == middle.get_all_entries() == receipts[1].logs
    assert blocks.get_new_entries() == twos.get_new_entries() == middle.get_new_entries() == []
    assert [w3.eth.uninstall_filter(twos.filter_id) for _ in range(2)] == [True, False]
    with pytest.raises(Web3RPCError, match="filter not found"):
        twos.get_new_entries()


def test_subscriptions_tell_of_transactions_heads_and_logs(node, w3, contract):
    async def listen():
        async with AsyncWeb3(WebSocketProvider(node.url)) as client:
            for terms in (["newPendingTransactions"], ["newHeads"], ["logs", {"address": contract.address}]):
                await client.eth.subscribe(*terms)
            receipt = mined(w3, contract.functions.store(9).transact())
            news = client.socket.process_subscriptions()
            return receipt, [(await anext(news))["result"] for _ in range(3)]

    receipt, (digest, head, log) = asyncio.run(asyncio.wait_for(listen(), TIMEOUT_S))

    assert (digest, head.hash, [log]) == (receipt.transactionHash, receipt.blockHash, receipt.logs)
