"""What can go wrong between a client and a chain."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from satsuma_runtime.extrinsics import Receipt


class BadValue(ValueError):
    """A name, value or byte string does not fit what the chain or the contract declares."""


class ChainError(Exception):
    """The base of every failure that a node causes or reports."""


class LinkDown(ChainError):
    """The node cannot be reached or did not answer in time. The next request connects again."""


class RpcError(ChainError):
    """The node answered a request with an error."""

    def __init__(self, method: str, code: int, message: str, data: Any = None) -> None:
        super().__init__(f"{method}: {message}" + (f" ({data})" if data else ""))
        self.method, self.code, self.message, self.data = method, code, message, data


class Refused(RpcError):
    """The pool did not take an extrinsic, so it costs nothing and changes nothing."""


class NotIncluded(ChainError):
    """An extrinsic reached no finalised block within its lifetime, or within the time allowed to wait."""


class DispatchFailed(ChainError):
    """An extrinsic is in a block and paid its fee, but its call failed."""

    def __init__(self, receipt: "Receipt") -> None:
        super().__init__(f"{receipt.error} in block {receipt.block.number}")
        self.receipt = receipt


class Reverted(ChainError):
    """A contract gave no answer to a view: it reverted, ran out of gas or returned something else."""

    def __init__(self, reason: str, data: bytes = b"") -> None:
        super().__init__(reason)
        self.reason, self.data = reason, data


class Unrehearsable(ChainError):
    """A rehearsal's steps are malformed or over the node's limits, or its messages never end."""
