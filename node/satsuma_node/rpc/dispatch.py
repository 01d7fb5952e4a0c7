"""JSON-RPC 2.0: from a message to its reply, whatever carries them."""

import logging
from time import monotonic
from typing import Any, Protocol

import orjson

from satsuma_node.chain import UnknownBlock
from satsuma_node.deadline import Overtime
from satsuma_node.errors import SetupError
from satsuma_node.node import Node
from satsuma_node.pool import Refused
from satsuma_node.rpc import errors
from satsuma_node.rpc.errors import RpcError
from satsuma_node.rpc.limits import MAX_BATCH, MAX_BATCH_S, MAX_NESTING, MAX_RESPONSE_BYTES
from satsuma_node.rpc.methods import Method, Methods, Subscription, Unsubscription
from satsuma_pallets.frame.api import ApiError

log = logging.getLogger(__name__)


class Subscriber(Protocol):
    """A connection that can carry notifications."""

    def subscribe(self, subscription: Subscription, node: Node, arguments: list[Any]) -> str: ...

    def unsubscribe(self, notification: str, subscription_id: object) -> bool: ...


def to_json(value: object) -> bytes:
    return orjson.dumps(value, default=_hex)


def _hex(value: object) -> str:
    if not isinstance(value, bytes):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return "0x" + value.hex()


class Dispatcher:
    def __init__(self, node: Node, methods: Methods, allow_unsafe: bool) -> None:
        self._node = node
        self._methods = Methods(methods)
        self._withheld = {
            name for name, entry in methods.items() if isinstance(entry, Method) and entry.unsafe
        }.difference(methods if allow_unsafe else ())
        self._methods.add("rpc_methods")(self._list)

    def answer(self, message: bytes | str, subscriber: Subscriber | None = None) -> bytes:
        """The reply, which is empty if the message holds only notifications. It never raises."""
        try:
            request = _parse(message)
        except RpcError as error:
            return _failure(None, error)
        if isinstance(request, list) and request:
            return self._answer_batch(request, subscriber)
        return self._answer_one(request, subscriber, MAX_RESPONSE_BYTES)

    def _answer_batch(self, requests: list[Any], subscriber: Subscriber | None) -> bytes:
        if len(requests) > MAX_BATCH:
            return _failure(None, RpcError(errors.BATCH_TOO_LARGE, f"a batch may hold {MAX_BATCH} calls"))
        deadline, room, replies = monotonic() + MAX_BATCH_S, MAX_RESPONSE_BYTES, []
        for request in requests:
            if reply := self._answer_one(request, subscriber, room, late=monotonic() > deadline):
                replies.append(reply)
                room -= len(reply)
        return b"[" + b",".join(replies) + b"]" if replies else b""

    def _answer_one(
        self, request: Any, subscriber: Subscriber | None, room: int, late: bool = False
    ) -> bytes:
        if not (
            isinstance(request, dict)
            and request.get("jsonrpc") == "2.0"
            and isinstance(request.get("method"), str)
            and isinstance(request.get("id"), int | str | None)
        ):
            return _failure(None, RpcError(errors.INVALID_REQUEST, "not a JSON-RPC 2.0 request"))
        request_id, name, failed = request.get("id"), request["method"], False
        try:
            if late:
                raise RpcError(errors.BATCH_TOO_LARGE, f"not run: a batch may take {MAX_BATCH_S} s")
            params = request.get("params")
            result = self._call(name, [] if params is None else params, subscriber)
            reply = to_json({"jsonrpc": "2.0", "result": result, "id": request_id})
            if len(reply) > room:
                raise RpcError(errors.RESPONSE_TOO_LARGE, f"a reply may hold {MAX_RESPONSE_BYTES} bytes")
        except (Exception, Overtime) as error:
            reply, failed = _failure(request_id, _explain(error, name)), True
        if name in self._methods:  # Or a client could fill the memory with labels.
            self._node.metrics.calls.labels(name, "true" if failed else "false").inc()
        return reply if "id" in request else b""

    def _call(self, name: str, params: object, subscriber: Subscriber | None) -> object:
        if name in self._withheld:
            raise RpcError(errors.METHOD_NOT_FOUND, f"{name} is unsafe, and off with --rpc-external")
        match self._methods.get(name):
            case Method() as method:
                return method.run(self._node, *method.parameters.parse(params))
            case Subscription() as subscription if subscriber:
                return subscriber.subscribe(subscription, self._node, subscription.parameters.parse(params))
            case Unsubscription(notification) if subscriber:
                if not isinstance(params, list) or len(params) != 1:
                    raise errors.InvalidParams("the parameters are [subscription]")
                return subscriber.unsubscribe(notification, params[0])
            case None:
                raise RpcError(errors.METHOD_NOT_FOUND, "Method not found")
        raise RpcError(errors.METHOD_NOT_FOUND, f"{name} needs a WebSocket connection")

    def _list(self, node: Node) -> object:
        return {"version": 1, "methods": sorted(self._methods.keys() - self._withheld)}


def _parse(message: bytes | str) -> Any:
    # Importing py-evm lifts Python's recursion limit far past the size of the C stack, so a recursive
    # parser would crash the process on deep input. orjson has a limit of its own.
    try:
        request = orjson.loads(message)
    except orjson.JSONDecodeError as error:
        raise RpcError(errors.PARSE_ERROR, f"Parse error: {error.msg}") from None
    level = [request] if isinstance(request, list | dict) else []
    for _ in range(MAX_NESTING + 1):
        if not level:
            return request
        members = (each.values() if isinstance(each, dict) else each for each in level)
        level = [inner for outer in members for inner in outer if type(inner) in (list, dict)]
    raise RpcError(errors.INVALID_REQUEST, f"a request may nest {MAX_NESTING} levels deep")


def _explain(error: BaseException, method: str) -> RpcError:
    match error:
        case RpcError():
            return error
        case UnknownBlock():
            return RpcError(errors.UNKNOWN_BLOCK, str(error))
        case ApiError():
            return RpcError(errors.EXECUTION_FAILED, f"Execution failed: {error}")
        case Overtime():
            return RpcError(errors.OVERTIME, str(error))
        case SetupError():
            return RpcError(errors.NODE_STOPS, f"the node stops: {error}")
        case Refused():
            return RpcError(error.code, error.title, error.reason)
    log.error("%s failed", method, exc_info=error)
    return RpcError(errors.INTERNAL_ERROR, "Internal error: see the node's log")


def _failure(request_id: object, error: RpcError) -> bytes:
    body: dict[str, object] = {"code": error.code, "message": error.message}
    if error.data is not None:
        body["data"] = error.data
    return to_json({"jsonrpc": "2.0", "error": body, "id": request_id})
