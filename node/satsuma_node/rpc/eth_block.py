"""A block in Ethereum's JSON, read from the off-chain index.

It keeps its Substrate number and hash, and lists only its Ethereum transactions. Logs of contracts that
pallets called belong to none of those: they carry the block's hash as their transaction's, and an index
one past the last.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import TypeVar

from satsuma_node.node import Node
from satsuma_node.rpc.eth_params import LogFilter
from satsuma_pallets.evm.addresses import ZERO_ADDRESS, create_address
from satsuma_pallets.evm.index import IndexedLog, Location, Receipt, location_key, log_key, receipt_key
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.transaction import Kind, Transaction, decode_transaction
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.timestamp import Timestamp

R = TypeVar("R")
Json = dict[str, object]

_NO_UNCLES = keccak_256(b"\xc0")


def locate(node: Node, digest: bytes) -> Location | None:
    return _indexed(node, Location, location_key(digest))


def pending_json(transaction: Transaction, sender: bytes | None, gas_price: int) -> Json:
    """A transaction, without its place in a block."""
    shown: Json = {
        **dict.fromkeys(("blockHash", "blockNumber", "transactionIndex")),
        "hash": transaction.hash,
        "type": hex(transaction.kind),
        "chainId": hex(transaction.chain_id or 0),
        "from": sender,
        "to": transaction.to,
        "nonce": hex(transaction.nonce),
        "value": hex(transaction.value),
        "input": transaction.input,
        "gas": hex(transaction.gas_limit),
        "gasPrice": hex(gas_price),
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


class EthBlock:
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

    @cached_property
    def logs(self) -> list[IndexedLog]:
        return list(self._series(IndexedLog, log_key, count()))

    def matching(self, wanted: LogFilter) -> list[Json]:
        """Its logs that have the filter's addresses and topics."""
        found = ((position, log) for position, log in enumerate(self.logs) if wanted.matches(log))
        return [self._log_json(position, log, *self._emitter(position)) for position, log in found]

    def json(self, full_transactions: bool) -> Json:
        return self.header_json | {
            "size": hex(sum(map(len, self._node.chain.body(self._number)))),
            "uncles": [],
            "transactions": [
                self.transaction_json(position) if full_transactions else keccak_256(each.transaction)
                for position, each in enumerate(self.receipts)
            ],
        }

    @cached_property
    def header_json(self) -> Json:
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
            "logsBloom": _bloom(self.logs),
            "timestamp": hex(timestamp),
            "gasLimit": hex(runtime[EVM].block_gas_limit.value),
            "gasUsed": hex(self.gas_used),
            "baseFeePerGas": hex(runtime[EVM].base_fee.value),
            "miner": ZERO_ADDRESS,
            "difficulty": hex(0),
            "nonce": bytes(8),
            "mixHash": bytes(32),
            "extraData": b"",
            "sha3Uncles": _NO_UNCLES,
        }

    def transaction_json(self, position: int) -> Json:
        receipt = self._receipt(position)
        transaction = decode_transaction(receipt.transaction)
        return pending_json(transaction, receipt.sender, receipt.gas_price) | self._place(position)

    def receipt_json(self, position: int) -> Json:
        receipt = self._receipt(position)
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
                self._log_json(log_position, log, position, transaction.hash)
                for log_position, log in zip(receipt.log_positions, logs, strict=True)
            ],
        }

    def _log_json(self, position: int, log: IndexedLog, transaction_index: int, digest: bytes | None) -> Json:
        return {
            **self._place(transaction_index),
            "transactionHash": digest,
            "logIndex": hex(position),
            "address": log.address,
            "topics": log.topics,
            "data": log.data,
            "removed": False,
        }

    def _receipt(self, position: int) -> Receipt:
        (receipt,) = self._series(Receipt, receipt_key, [position])
        return receipt

    def _emitter(self, log_position: int) -> tuple[int, bytes | None]:
        """The index and the hash of the transaction that a log is reported under."""
        return self._emitters.get(log_position, (len(self.receipts), self.hash))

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
