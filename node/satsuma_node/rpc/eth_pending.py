"""Sending Ethereum transactions, and finding them while they wait."""

from collections import deque
from collections.abc import Callable
from itertools import islice

from satsuma_node.node import Node
from satsuma_node.pool import LAST_STATUSES, AlreadyImported, PriorityTooLow, Refused, Status
from satsuma_node.rpc.errors import InvalidParams, RpcError
from satsuma_node.rpc.eth_block import EthBlock, Json, locate, pending_json
from satsuma_node.rpc.eth_params import SERVER_ERROR
from satsuma_node.rpc.methods import Cancel, Methods
from satsuma_node.rpc.params import Hash
from satsuma_pallets.ethereum import Ethereum
from satsuma_pallets.evm.transaction import Transaction, decode_transaction
from satsuma_pallets.primitives import extrinsic
from satsuma_pallets.primitives.codec import DecodeError

MAX_ARRIVALS = 32_768
"""A filter that is polled too seldom misses all but this many."""

_REFUSALS = {AlreadyImported: "already known", PriorityTooLow: "replacement transaction underpriced"}
"""In geth's words, by which Ethereum's clients recognise them."""

Listener = Callable[[Transaction], None]


class Pending:
    """What `eth_sendRawTransaction` has put in the pool, by Ethereum's hash, which the pool does not know."""

    def __init__(self) -> None:
        self.waiting: dict[bytes, Transaction] = {}
        self.arrived = 0
        self._arrivals = deque[bytes](maxlen=MAX_ARRIVALS)
        self._listeners: dict[Listener, None] = {}

    def submit(self, node: Node, transaction: Transaction) -> None:
        def follow(status: Status, _: bytes | None) -> None:
            if status in LAST_STATUSES:
                del self.waiting[transaction.hash]

        call = node.runtime.call_codec.encode(node.runtime.call(Ethereum.transact, transaction))
        node.pool.submit(extrinsic.join(None, call), follow)
        self.waiting[transaction.hash] = transaction
        self._arrivals.append(transaction.hash)
        self.arrived += 1
        for listener in list(self._listeners):
            listener(transaction)

    def since(self, arrived: int) -> list[bytes]:
        """The hashes of those that have come since `arrived` had this value, oldest first."""
        return list(islice(reversed(self._arrivals), self.arrived - arrived))[::-1]

    def listen(self, listener: Listener) -> Cancel:
        self._listeners[listener] = None
        return lambda: self._listeners.pop(listener, None)


def waiting_json(transaction: Transaction) -> Json:
    """Until it is in a block, its price is the most that it may pay."""
    return pending_json(transaction, transaction.sender, transaction.max_fee)


def methods_of(pending: Pending) -> Methods:
    methods = Methods()

    @methods.add("eth_sendRawTransaction")
    def send_raw_transaction(node: Node, raw: bytes) -> bytes:
        try:
            transaction = decode_transaction(raw)
            pending.submit(node, transaction)
        except DecodeError as error:
            raise InvalidParams(str(error)) from None
        except Refused as refusal:
            raise RpcError(SERVER_ERROR, _REFUSALS.get(type(refusal), refusal.reason)) from None
        return transaction.hash

    @methods.add("eth_getTransactionByHash")
    def transaction(node: Node, digest: Hash) -> Json | None:
        if location := locate(node, digest):
            return EthBlock(node, location.block).transaction_json(location.position)
        waiting = pending.waiting.get(digest)
        return waiting_json(waiting) if waiting else None

    return methods
