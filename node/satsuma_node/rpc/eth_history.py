"""Ethereum's RPC methods for blocks, transactions, receipts and logs, answered from the off-chain index.

A block keeps its Substrate number and hash, and lists only its Ethereum transactions. Logs of contracts
that pallets called belong to none of those: they carry the block's hash as their transaction's, and an
index one past the last.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from satsuma_node.node import Node
from satsuma_node.rpc.errors import InvalidParams, RpcError
from satsuma_node.rpc.eth_params import LATEST, LIMIT_EXCEEDED, Block, Filter
from satsuma_node.rpc.methods import Methods
from satsuma_node.rpc.params import Hash
from satsuma_pallets.evm.addresses import ZERO_ADDRESS, create_address
from satsuma_pallets.evm.index import IndexedLog, Location, Receipt, location_key, log_key, receipt_key
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.transaction import Kind, decode_transaction
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.timestamp import Timestamp

R = TypeVar("R")
Json = dict[str, object]

methods = Methods()

MAX_LOG_BLOCKS = 10_000
MAX_LOGS = 10_000
MAX_LOGS_SEARCHED = 200_000
MAX_FEE_HISTORY_BLOCKS = 1024
MAX_PERCENTILES = 100

_NO_UNCLES = keccak_256(b"\xc0")


@methods.add("eth_getBlockByNumber", "eth_getBlockByHash")
def block(node: Node, block: Block, full_transactions: bool = False) -> Json | None:
    number = block.find(node)
    return None if number is None else _Block(node, number).json(full_transactions)


@methods.add("eth_getTransactionByHash")
def transaction(node: Node, digest: Hash) -> Json | None:
    return _located(node, digest, _Block.transaction_json)


@methods.add("eth_getTransactionReceipt")
def receipt(node: Node, digest: Hash) -> Json | None:
    return _located(node, digest, _Block.receipt_json)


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
        block = _Block(node, number)
        for position, log in enumerate(block.logs()):
            searched += 1
            if filter.matches(log):
                found.append(block.log_json(position, log, *block.emitter(position)))
            if len(found) > MAX_LOGS or searched > MAX_LOGS_SEARCHED:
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
        "gasUsedRatio": [_Block(node, number).gas_used / evm.block_gas_limit.value for number in numbers],
    }
    if percentiles:
        history["reward"] = [[hex(0)] * len(percentiles)] * len(numbers)
    return history


def _located(node: Node, digest: bytes, show: Callable[["_Block", int, Receipt], Json]) -> Json | None:
    location = _indexed(node, Location, location_key(digest))
    if location is None:
        return None
    receipt = _indexed(node, Receipt, receipt_key(location.block, location.position))
    return None if receipt is None else show(_Block(node, location.block), location.position, receipt)


def _indexed(node: Node, kind: type[R], key: bytes) -> R | None:
    raw = node.chain.indexed(key)
    return None if raw is None else decode(kind, raw)


def _bloom(logs: Iterable[IndexedLog]) -> bytes:
    bits = 0
    for item in {item for log in logs for item in (log.address, *log.topics)}:
        digest = keccak_256(item)
        for start in (0, 2, 4):
            bits |= 1 << (int.from_bytes(digest[start : start + 2]) % 2048)
    return bits.to_bytes(256)


class _Block:
    """One block, as Ethereum's clients see it. Nothing is read until it is needed."""

    def __init__(self, node: Node, number: int) -> None:
        self._node, self._number = node, number

    @cached_property
    def hash(self) -> bytes | None:
        return self._node.chain.hash_of(self._number)

    @cached_property
    def receipts(self) -> list[Receipt]:
        return list(self._series(Receipt, receipt_key, count()))

    @property
    def gas_used(self) -> int:
        return self.receipts[-1].cumulative_gas_used if self.receipts else 0

    def logs(self) -> Iterator[IndexedLog]:
        return self._series(IndexedLog, log_key, count())

    def emitter(self, log_position: int) -> tuple[int, bytes | None]:
        """The index and the hash of the transaction that a log is reported under."""
        return self._emitters.get(log_position, (len(self.receipts), self.hash))

    def json(self, full_transactions: bool) -> Json:
        runtime, header = self._node.runtime, self._node.chain.header(self._number)
        with self._node.chain.reading(self._number):
            timestamp = runtime[Timestamp].now_s()
        return {
            "number": hex(self._number),
            "hash": self.hash,
            "parentHash": header.parent_hash,
            "stateRoot": header.state_root,
            "transactionsRoot": header.extrinsics_root,
            "receiptsRoot": bytes(32),
            "logsBloom": _bloom(self.logs()),
            "timestamp": hex(timestamp),
            "gasLimit": hex(runtime[EVM].block_gas_limit.value),
            "gasUsed": hex(self.gas_used),
            "baseFeePerGas": hex(runtime[EVM].base_fee.value),
            "size": hex(sum(map(len, self._node.chain.body(self._number)))),
            "miner": ZERO_ADDRESS,
            "difficulty": hex(0),
            "nonce": bytes(8),
            "mixHash": bytes(32),
            "extraData": b"",
            "sha3Uncles": _NO_UNCLES,
            "uncles": [],
            "transactions": [
                self.transaction_json(position, each) if full_transactions else keccak_256(each.transaction)
                for position, each in enumerate(self.receipts)
            ],
        }

    def transaction_json(self, position: int, receipt: Receipt) -> Json:
        transaction = decode_transaction(receipt.transaction)
        shown: Json = {
            **self._place(position),
            "hash": transaction.hash,
            "type": hex(transaction.kind),
            "chainId": hex(transaction.chain_id or 0),
            "from": receipt.sender,
            "to": transaction.to,
            "nonce": hex(transaction.nonce),
            "value": hex(transaction.value),
            "input": transaction.input,
            "gas": hex(transaction.gas_limit),
            "gasPrice": hex(receipt.gas_price),
            "v": hex(transaction.v),
            "r": hex(transaction.r),
            "s": hex(transaction.s),
        }
        if transaction.kind is not Kind.Legacy:
            shown["yParity"] = hex(transaction.v)
            shown["accessList"] = [
                {"address": address, "storageKeys": [slot.to_bytes(32) for slot in slots]}
                for address, slots in transaction.access_list
            ]
        if transaction.kind is Kind.FeeCap:
            shown["maxFeePerGas"] = hex(transaction.max_fee)
            shown["maxPriorityFeePerGas"] = hex(transaction.max_tip)
        return shown

    def receipt_json(self, position: int, receipt: Receipt) -> Json:
        transaction = decode_transaction(receipt.transaction)
        logs = list(self._series(IndexedLog, log_key, receipt.log_positions))
        return {
            **self._place(position),
            "transactionHash": transaction.hash,
            "type": hex(transaction.kind),
            "from": receipt.sender,
            "to": transaction.to,
            "contractAddress": None if transaction.to else create_address(receipt.sender, transaction.nonce),
            "status": hex(receipt.ok),
            "gasUsed": hex(receipt.gas_used),
            "cumulativeGasUsed": hex(receipt.cumulative_gas_used),
            "effectiveGasPrice": hex(receipt.gas_price),
            "logsBloom": _bloom(logs),
            "logs": [
                self.log_json(log_position, log, position, transaction.hash)
                for log_position, log in zip(receipt.log_positions, logs, strict=True)
            ],
        }

    def log_json(self, position: int, log: IndexedLog, transaction_index: int, digest: bytes | None) -> Json:
        return {
            **self._place(transaction_index),
            "transactionHash": digest,
            "logIndex": hex(position),
            "address": log.address,
            "topics": log.topics,
            "data": log.data,
            "removed": False,
        }

    @cached_property
    def _emitters(self) -> dict[int, tuple[int, bytes | None]]:
        emitters: dict[int, tuple[int, bytes | None]] = {}
        for position, receipt in enumerate(self.receipts):
            emitters |= dict.fromkeys(receipt.log_positions, (position, keccak_256(receipt.transaction)))
        return emitters

    def _place(self, position: int) -> Json:
        return {"blockHash": self.hash, "blockNumber": hex(self._number), "transactionIndex": hex(position)}

    def _series(
        self, kind: type[R], key: Callable[[int, int], bytes], positions: Iterable[int]
    ) -> Iterator[R]:
        for position in positions:
            record = _indexed(self._node, kind, key(self._number, position))
            if record is None:
                return
            yield record
