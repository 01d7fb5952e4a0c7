"""HTTP, WebSocket, the health check and the metrics, on one port."""

import asyncio
import re
import socket
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from functools import partial
from http import HTTPStatus
from typing import cast

from aiohttp import WSCloseCode, web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from satsuma_node.node import Node
from satsuma_node.rpc.connection import Connection
from satsuma_node.rpc.dispatch import Dispatcher
from satsuma_node.rpc.limits import MAX_CONNECTIONS, MAX_REQUEST_BYTES, REQUEST_TIMEOUT_S

SHUTDOWN_TIMEOUT_S = 1

_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_APPS_ORIGIN = "https://polkadot.js.org"
_PREFLIGHT = {"Access-Control-Allow-Methods": "POST", "Access-Control-Allow-Headers": "Content-Type"}


class _Busy(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        reply = f"HTTP/1.1 429 Too Many Requests\r\n\r\nThe node serves {MAX_CONNECTIONS} connections.\n"
        cast(asyncio.Transport, transport).write(reply.encode())
        transport.close()


class RpcServer:
    """`origins` are the web pages that may call, beside local ones and Apps. "all" admits any."""

    def __init__(self, node: Node, dispatcher: Dispatcher, external: bool, origins: Collection[str]) -> None:
        self._node = node
        self._dispatcher = dispatcher
        self._external = external
        self._origins = {_APPS_ORIGIN, *origins}
        self._sockets: set[web.WebSocketResponse] = set()

    @asynccontextmanager
    async def listening(self, listener: socket.socket) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        request = partial(web.BaseRequest, loop=loop, client_max_size=MAX_REQUEST_BYTES)
        http = web.Server(
            self._handle, request_factory=request, access_log=None, keepalive_timeout=REQUEST_TIMEOUT_S
        )
        self._node.metrics.connections.set_function(lambda: len(http.connections))
        server = await loop.create_server(
            lambda: http() if len(http.connections) < MAX_CONNECTIONS else _Busy(), sock=listener
        )
        try:
            yield
        finally:
            server.close()
            farewells = [each.close(code=WSCloseCode.GOING_AWAY, drain=False) for each in self._sockets]
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*farewells), SHUTDOWN_TIMEOUT_S)
            http.pre_shutdown()
            await http.shutdown(SHUTDOWN_TIMEOUT_S)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        # Any web page can aim a browser at a loopback port, directly (Origin) or by renaming it (Host).
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self._external and not _LOCAL_HOST.fullmatch(host):
            return _refusal(
                HTTPStatus.FORBIDDEN, "This Host is not local: start the node with --rpc-external."
            )
        if origin is not None and not self._admits(origin, host):
            return _refusal(HTTPStatus.FORBIDDEN, "This Origin is not allowed: name it with --rpc-cors.")

        if request.method == "POST":
            response = await self._post(request)
        elif request.method == "OPTIONS":
            response = web.Response(headers=_PREFLIGHT)
        elif request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._websocket(request)
        elif request.path == "/health":  # One thread seals and serves, and a failure to seal ends both.
            response = web.json_response({"chain": self._node.spec.id, "block": self._node.chain.head.number})
        elif request.path == "/metrics":
            page = generate_latest(self._node.metrics.registry)
            response = web.Response(body=page, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})
        else:
            response = _refusal(HTTPStatus.METHOD_NOT_ALLOWED, "Send JSON-RPC by POST or over a WebSocket.")
        if origin is not None:
            response.headers["Access-Control-Allow-Origin"] = origin
        return response

    def _admits(self, origin: str, host: str) -> bool:
        """websocket-client names the node itself as its origin."""
        site = origin.partition("://")[2]
        return site == host or bool(_LOCAL_HOST.fullmatch(site) or self._origins & {origin, "all"})

    async def _post(self, request: web.BaseRequest) -> web.Response:
        if (request.content_length or 0) > MAX_REQUEST_BYTES:
            return _refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The limit is {MAX_REQUEST_BYTES} bytes.")
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT_S):
                message = await request.read()
        except (TimeoutError, ConnectionError):
            return _refusal(HTTPStatus.REQUEST_TIMEOUT, f"A request has {REQUEST_TIMEOUT_S} s to arrive.")
        return web.Response(body=self._dispatcher.answer(message), content_type="application/json")

    async def _websocket(self, request: web.BaseRequest) -> web.WebSocketResponse:
        # No pings: an idle substrate-interface answers none, and would be dropped.
        websocket = web.WebSocketResponse(
            timeout=SHUTDOWN_TIMEOUT_S, max_msg_size=MAX_REQUEST_BYTES, compress=False
        )
        await websocket.prepare(request)
        if request.transport is not None:
            self._sockets.add(websocket)
            try:
                await Connection(websocket, request.transport).serve(self._dispatcher)
            finally:
                self._sockets.discard(websocket)
        return websocket


def _refusal(status: HTTPStatus, reason: str) -> web.Response:
    return web.Response(status=status, text=reason + "\n")
