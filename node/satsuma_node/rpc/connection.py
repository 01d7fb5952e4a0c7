"""One WebSocket client: its subscriptions, and the messages that wait for it to read them."""

import asyncio
from collections import Counter, deque
from contextlib import suppress
from itertools import count
from typing import Any

from aiohttp import WSMsgType, web

from satsuma_node.node import Node
from satsuma_node.rpc.dispatch import Dispatcher, to_json
from satsuma_node.rpc.errors import TOO_MANY_SUBSCRIPTIONS, RpcError
from satsuma_node.rpc.limits import MAX_BACKLOG_BYTES, MAX_SUBSCRIPTIONS, MAX_WATCHED_KEYS
from satsuma_node.rpc.methods import Cancel, Subscription


class Connection:
    def __init__(self, socket: web.WebSocketResponse, transport: asyncio.Transport) -> None:
        self.following = Counter[str]()
        self._socket = socket
        self._transport = transport
        self._subscriptions: dict[str, _Sink] = {}
        self._ids = count(1)
        self._backlog: deque[bytes] = deque()
        self._backlog_bytes = 0
        self._sending = asyncio.Lock()
        self._pending = asyncio.Event()

    async def serve(self, dispatcher: Dispatcher) -> None:
        """Answer one message at a time, so that a client that stops reading stops being heard."""
        notifier = asyncio.create_task(self._deliver())
        try:
            with suppress(ConnectionError):
                async for message in self._socket:
                    if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                        async with self._sending:  # A subscription's id goes out before its first news.
                            if reply := dispatcher.answer(message.data, self):
                                await self._socket.send_frame(reply, WSMsgType.TEXT)
                    await asyncio.sleep(0)  # Messages that have piled up must not keep the node from sealing.
        finally:
            notifier.cancel()
            for sink in list(self._subscriptions.values()):
                sink.close()

    def subscribe(self, subscription: Subscription, node: Node, arguments: list[Any]) -> str:
        if len(self._subscriptions) >= MAX_SUBSCRIPTIONS:
            raise RpcError(TOO_MANY_SUBSCRIPTIONS, f"a connection may hold {MAX_SUBSCRIPTIONS} subscriptions")
        sink = _Sink(self, f"0x{next(self._ids):016x}", subscription.notification)
        sink.cancel = subscription.start(node, sink, *arguments)
        self._subscriptions[sink.id] = sink
        self.following[sink.notification] += 1
        return sink.id

    def unsubscribe(self, notification: str, subscription_id: object) -> bool:
        sink = self._subscriptions.get(str(subscription_id))
        if sink is None or sink.notification != notification:
            return False
        del self._subscriptions[sink.id]
        self.following[notification] -= 1
        sink.cancel()
        return True

    def watched_keys(self) -> int:
        return sum(sink.keys for sink in self._subscriptions.values())

    def notify(self, message: bytes) -> None:
        if self._backlog_bytes > MAX_BACKLOG_BYTES:
            self._transport.abort()  # A polite close would wait behind what the client has not read.
            return
        self._backlog.append(message)
        self._backlog_bytes += len(message)
        self._pending.set()

    async def _deliver(self) -> None:
        with suppress(ConnectionError):
            while await self._pending.wait():
                async with self._sending:
                    while self._backlog:
                        message = self._backlog.popleft()
                        self._backlog_bytes -= len(message)
                        await self._socket.send_frame(message, WSMsgType.TEXT)
                    self._pending.clear()


class _Sink:
    cancel: Cancel
    keys = 0

    def __init__(self, connection: Connection, subscription_id: str, notification: str) -> None:
        self._connection = connection
        self.id = subscription_id
        self.notification = notification

    def send(self, result: object) -> None:
        params = {"subscription": self.id, "result": result}
        self._connection.notify(to_json({"jsonrpc": "2.0", "method": self.notification, "params": params}))

    def close(self) -> None:
        self._connection.unsubscribe(self.notification, self.id)

    def watch_keys(self, count: int) -> None:
        if self._connection.watched_keys() + count > MAX_WATCHED_KEYS:
            raise RpcError(TOO_MANY_SUBSCRIPTIONS, f"a connection may watch {MAX_WATCHED_KEYS} storage keys")
        self.keys = count

    def client_follows(self, notification: str) -> bool:
        return self._connection.following[notification] > 0
