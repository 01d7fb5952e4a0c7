"""JSON-RPC errors, with the codes that Substrate gives them."""

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
TOO_MANY_SUBSCRIPTIONS = -32006
RESPONSE_TOO_LARGE = -32008
BATCH_TOO_LARGE = -32010
OVERTIME = -32011
NODE_STOPS = -32012
UNKNOWN_BLOCK = 4003
EXECUTION_FAILED = 4004


class RpcError(Exception):
    """Raised by a method, it becomes the reply's `error`."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data


class InvalidParams(RpcError):
    def __init__(self, message: str) -> None:
        super().__init__(INVALID_PARAMS, message)
