"""Ethereum's RPC methods for blocks, receipts and logs."""

from typing import Any

from satsuma_node.node import Node
from satsuma_node.rpc.errors import InvalidParams, RpcError
from satsuma_node.rpc.eth_block import EthBlock, Json, locate
from satsuma_node.rpc.eth_params import LATEST, LIMIT_EXCEEDED, Block, Filter
from satsuma_node.rpc.methods import Methods
from satsuma_node.rpc.params import Hash
from satsuma_pallets.evm.pallet import EVM

methods = Methods()

MAX_LOG_BLOCKS = 10_000
MAX_LOGS = 10_000
MAX_LOGS_SEARCHED = 200_000
MAX_FEE_HISTORY_BLOCKS = 1024
MAX_PERCENTILES = 100


@methods.add("eth_getBlockByNumber", "eth_getBlockByHash")
def block(node: Node, block: Block, full_transactions: bool = False) -> Json | None:
    found = _find(node, block)
    return found.json(full_transactions) if found else None


@methods.add("eth_getBlockTransactionCountByNumber", "eth_getBlockTransactionCountByHash")
def transaction_count(node: Node, block: Block) -> str | None:
    found = _find(node, block)
    return hex(len(found.receipts)) if found else None


@methods.add("eth_getTransactionByBlockNumberAndIndex", "eth_getTransactionByBlockHashAndIndex")
def transaction_at(node: Node, block: Block, index: int) -> Json | None:
    found = _find(node, block)
    return found.transaction_json(index) if found and index < len(found.receipts) else None


@methods.add("eth_getBlockReceipts")
def receipts(node: Node, block: Block) -> list[Json] | None:
    found = _find(node, block)
    return [found.receipt_json(position) for position in range(len(found.receipts))] if found else None


@methods.add("eth_getTransactionReceipt")
def receipt(node: Node, digest: Hash) -> Json | None:
    location = locate(node, digest)
    return EthBlock(node, location.block).receipt_json(location.position) if location else None


@methods.add("eth_getLogs")
def logs(node: Node, filter: Filter) -> list[Json]:
    first, head = filter.first.resolve(node), node.chain.head.number
    last = filter.last.resolve(node) if filter.last.number is None else min(filter.last.number, head)
    if first > last:
        raise InvalidParams("fromBlock is after toBlock")
    if last - first >= MAX_LOG_BLOCKS:
        raise RpcError(LIMIT_EXCEEDED, f"a query may span at most {MAX_LOG_BLOCKS} blocks")
    found: list[Json] = []
    searched = 0
    for number in range(first, last + 1):
        block = EthBlock(node, number)
        found += block.matching(filter)
        searched += len(block.logs)
        if first < last and (len(found) > MAX_LOGS or searched > MAX_LOGS_SEARCHED):
            limits = f"returns at most {MAX_LOGS} logs and searches at most {MAX_LOGS_SEARCHED}"
            raise RpcError(LIMIT_EXCEEDED, f"a query {limits}: end the range before block {number}")
    return found


@methods.add("eth_feeHistory")
def fee_history(
    node: Node, blocks: int, newest: Block = LATEST, percentiles: list[Any] | None = None
) -> Json:
    """Rewards are all zero: no tip is needed, whatever others have paid."""
    if len(percentiles or ()) > MAX_PERCENTILES:
        raise InvalidParams(f"give at most {MAX_PERCENTILES} percentiles")
    evm, end = node.runtime[EVM], newest.resolve(node) + 1
    numbers = range(max(0, end - min(blocks, MAX_FEE_HISTORY_BLOCKS)), end)
    history: Json = {
        "oldestBlock": hex(numbers.start),
        "baseFeePerGas": [hex(evm.base_fee.value)] * (len(numbers) + 1),
        "gasUsedRatio": [EthBlock(node, number).gas_used / evm.block_gas_limit.value for number in numbers],
    }
    if percentiles:
        history["reward"] = [[hex(0)] * len(percentiles)] * len(numbers)
    return history


def _find(node: Node, block: Block) -> EthBlock | None:
    number = block.find(node)
    return None if number is None else EthBlock(node, number)
