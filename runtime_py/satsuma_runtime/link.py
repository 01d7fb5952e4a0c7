"""JSON-RPC over one WebSocket, which is opened again whenever it has dropped."""

from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, urlsplit

import orjson
import websocket

from satsuma_runtime.errors import BadValue, LinkDown, RpcError

_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DROPPED = (OSError, websocket.WebSocketException)
_TIMED_OUT = (TimeoutError, websocket.WebSocketTimeoutException)


def _parse(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _SCHEMES and parts.hostname and parts.port != 0:
            return parts
    raise BadValue(f"{url!r} is not a node's address, such as ws://127.0.0.1:9944")


class Link:
    """Requests to one node, one at a time. None waits longer than `timeout_s` for the node."""

    def __init__(self, url: str, timeout_s: float) -> None:
        parts = _parse(url)
        self.url = parts._replace(scheme=_SCHEMES[parts.scheme]).geturl()
        self._direct = ["*"] if parts.hostname in _LOOPBACK else None
        self._timeout_s = timeout_s
        self._socket: websocket.WebSocket | None = None
        self._last_id = 0

    def request(self, method: str, *params: Any) -> Any:
        """Send a request that is safe to repeat: it is sent again if the link turns out to have dropped."""
        return self._request(method, params, attempts=1 if self._socket is None else 2)

    def request_once(self, method: str, *params: Any) -> Any:
        """Send a request that must not run twice. After `LinkDown`, it may or may not have run."""
        return self._request(method, params, attempts=1)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.shutdown()  # type: ignore[no-untyped-call]
            self._socket = None

    def _request(self, method: str, params: tuple[Any, ...], attempts: int) -> Any:
        try:
            answer = self._exchange(method, params)
        except _TIMED_OUT as error:
            raise LinkDown(f"{self.url} did not answer {method} within {self._timeout_s:g} s") from error
        except _DROPPED as error:
            if attempts > 1:
                return self._request(method, params, attempts - 1)
            raise LinkDown(f"cannot reach a node at {self.url}: {error}") from error
        if failure := answer.get("error"):
            raise RpcError(method, failure["code"], failure["message"], failure.get("data"))
        return answer["result"]

    def _exchange(self, method: str, params: tuple[Any, ...]) -> dict[str, Any]:
        self._last_id += 1
        request = orjson.dumps({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params})
        if self._socket is None:
            self._socket = websocket.create_connection(
                self.url,
                self._timeout_s,
                suppress_origin=True,
                http_no_proxy=self._direct,
                enable_multithread=False,
                skip_utf8_validation=True,  # It is slow in Python, and orjson does it anyway.
            )
        try:
            self._socket.send(request)
            return self._answer(*self._socket.recv_data())
        except BaseException:  # Ctrl-C too: a late answer must not be taken for the next request's.
            self.close()
            raise

    def _answer(self, opcode: int, payload: bytes) -> dict[str, Any]:
        if opcode == websocket.ABNF.OPCODE_CLOSE:
            raise ConnectionError("it closed the connection")
        try:
            answer = orjson.loads(payload)
        except orjson.JSONDecodeError:
            answer = None
        if isinstance(answer, dict) and (answer.get("id") == self._last_id or "error" in answer):
            return answer
        raise ConnectionError("it sent something other than the answer to the request")
