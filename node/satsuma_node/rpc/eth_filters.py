"""News for Ethereum's clients: filters, which they poll, and subscriptions.

A filter is only a place in the chain or among the pool's arrivals, so it costs nothing between polls.
"""

import secrets
from dataclasses import dataclass
from functools import lru_cache, partial
from time import monotonic
from typing import Annotated, Any, Protocol

from satsuma_node.node import Node
from satsuma_node.rpc import eth_history
from satsuma_node.rpc.errors import InvalidParams, RpcError
from satsuma_node.rpc.eth_block import EthBlock, Json
from satsuma_node.rpc.eth_params import (
    LIMIT_EXCEEDED,
    SERVER_ERROR,
    Filter,
    LogFilter,
    Word,
    parse_log_filter,
)
from satsuma_node.rpc.eth_pending import Pending, waiting_json
from satsuma_node.rpc.methods import Cancel, Methods, Sink
from satsuma_pallets.primitives.block import Header

MAX_FILTERS = 1024
FILTER_LIFE_S = 300
"""From its latest poll."""


Terms = Annotated[
    LogFilter | bool, lambda value: parse_log_filter(value) if isinstance(value, dict) else value is True
]
"""Of a subscription: which logs, or whether transactions come whole."""


class _Feed(Protocol):
    def changes(self, node: Node) -> list[Any]:
        """What is new since it was last asked."""


def _blocks_after(node: Node, seen: int) -> range:
    """As many as one poll may take. The rest wait for the next."""
    return range(seen + 1, node.chain.head.number + 1)[: eth_history.MAX_LOG_BLOCKS]


@dataclass
class _Blocks:
    seen: int

    def changes(self, node: Node) -> list[bytes | None]:
        numbers = _blocks_after(node, self.seen)
        self.seen += len(numbers)
        return [node.chain.hash_of(number) for number in numbers]


@dataclass
class _Logs:
    seen: int
    wanted: LogFilter

    def changes(self, node: Node) -> list[Json]:
        """It ends with the block that reaches a limit, since a client cannot ask a filter for less."""
        found: list[Json] = []
        searched = 0
        for number in _blocks_after(node, self.seen):
            if len(found) >= eth_history.MAX_LOGS or searched >= eth_history.MAX_LOGS_SEARCHED:
                break
            if self.wanted.spans(number):
                block = EthBlock(node, number)
                found += block.matching(self.wanted)
                searched += len(block.logs)
            self.seen = number
        return found


@dataclass
class _Transactions:
    seen: int
    pending: Pending

    def changes(self, node: Node) -> list[bytes]:
        hashes, self.seen = self.pending.since(self.seen), self.pending.arrived
        return hashes


class _Filters:
    def __init__(self) -> None:
        self._feeds: dict[int, tuple[_Feed, float]] = {}
        """With the time of each one's latest poll, the stalest first."""

    def install(self, feed: _Feed) -> str:
        self._expire()
        if len(self._feeds) >= MAX_FILTERS:
            raise RpcError(LIMIT_EXCEEDED, f"the node holds {MAX_FILTERS} filters: uninstall one")
        filter_id = secrets.randbits(128)  # Whoever knows it can drain or remove the filter.
        self._feeds[filter_id] = feed, monotonic()
        return hex(filter_id)

    def poll(self, filter_id: int) -> _Feed:
        self._expire()
        if filter_id not in self._feeds:
            raise RpcError(SERVER_ERROR, "filter not found")
        feed, _ = self._feeds.pop(filter_id)
        self._feeds[filter_id] = feed, monotonic()
        return feed

    def uninstall(self, filter_id: int) -> bool:
        return self._feeds.pop(filter_id, None) is not None

    def _expire(self) -> None:
        while self._feeds:
            filter_id, (_, polled_at) = next(iter(self._feeds.items()))
            if monotonic() - polled_at < FILTER_LIFE_S:
                return
            del self._feeds[filter_id]


def methods_of(node: Node, pending: Pending) -> Methods:
    methods, filters = Methods(), _Filters()
    newest = lru_cache(maxsize=1)(partial(EthBlock, node))  # Read once for all subscribers.

    @methods.add("eth_newBlockFilter")
    def new_block_filter(node: Node) -> str:
        return filters.install(_Blocks(node.chain.head.number))

    @methods.add("eth_newFilter")
    def new_filter(node: Node, filter: Filter) -> str:
        return filters.install(_Logs(node.chain.head.number, filter))

    @methods.add("eth_newPendingTransactionFilter")
    def new_pending_filter(node: Node) -> str:
        return filters.install(_Transactions(pending.arrived, pending))

    @methods.add("eth_getFilterChanges")
    def changes(node: Node, filter_id: Word) -> list[Any]:
        return filters.poll(filter_id).changes(node)

    @methods.add("eth_getFilterLogs")
    def logs(node: Node, filter_id: Word) -> list[Json]:
        feed = filters.poll(filter_id)
        if not isinstance(feed, _Logs):
            raise InvalidParams("this is not a filter of logs")
        return eth_history.logs(node, feed.wanted)

    @methods.add("eth_uninstallFilter")
    def uninstall(node: Node, filter_id: Word) -> bool:
        return filters.uninstall(filter_id)

    @methods.subscription("eth_subscribe", notification="eth_subscription", unsubscribe=["eth_unsubscribe"])
    def subscribe(node: Node, sink: Sink, kind: str, terms: Terms = False) -> Cancel:
        def send_logs(wanted: LogFilter, head: Header) -> None:
            for log in newest(head.number).matching(wanted):
                sink.send(log)

        match kind, terms:
            case "newHeads", False:
                return node.chain.listen(lambda head: sink.send(newest(head.number).header_json))
            case "logs", LogFilter() | False:
                return node.chain.listen(partial(send_logs, terms or parse_log_filter({})))
            case "newPendingTransactions", bool(full):
                return pending.listen(lambda each: sink.send(waiting_json(each) if full else each.hash))
        raise InvalidParams("subscribe to newHeads, logs with a filter, or newPendingTransactions")

    return methods
