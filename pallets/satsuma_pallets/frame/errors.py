"""How a call fails."""

from satsuma_pallets.primitives.types import U8, Bytes4, Choice, Record

MAX_DETAIL_BYTES = 1024


class ModuleError(Record, path="sp_runtime::ModuleError"):
    index: U8
    error: Bytes4


class Failure(Choice, path="sp_runtime::DispatchError"):
    """Why a call failed, as the chain records it."""


class OtherFailure(Failure, name="Other"):
    pass


class LookupFailure(Failure, name="CannotLookup"):
    pass


class OriginFailure(Failure, name="BadOrigin"):
    pass


class ModuleFailure(Failure, name="Module", unnamed=True):
    error: ModuleError


class DispatchResult(Choice, path="Result"):
    """How an inner call ended, for an event to report."""


class Ok(DispatchResult, unnamed=True):
    value: tuple[()] = ()


class Err(DispatchResult, unnamed=True):
    failure: Failure


class DispatchError(Exception):
    """Raised to fail a call and undo its effects.

    `name` reads `Balances.InsufficientBalance`. `detail` is for people and models: revert data, or a
    sentence. Rehearsal returns it, and a block keeps it only where a pallet stores it.
    """

    def __init__(self, name: str, failure: Failure, detail: bytes | str = b"") -> None:
        self.name = name
        self.failure = failure
        self.detail = (detail.encode() if isinstance(detail, str) else detail)[:MAX_DETAIL_BYTES]
        super().__init__(f"{name}: {self.detail!r}" if detail else name)


class BadOrigin(DispatchError):
    def __init__(self, detail: str = "") -> None:
        super().__init__("BadOrigin", OriginFailure(), detail)


class Error:
    """Declares one of a pallet's errors: `TooLow = Error("...")`, then `raise self.TooLow()`."""

    name: str
    qualified_name: str
    index: int
    failure: Failure

    def __init__(self, docs: str) -> None:
        self.docs = docs

    def bind(self, pallet_name: str, pallet_index: int, name: str, index: int) -> "Error":
        bound = Error(self.docs)
        bound.name, bound.qualified_name, bound.index = name, f"{pallet_name}.{name}", index
        bound.failure = ModuleFailure(ModuleError(pallet_index, index.to_bytes(4, "little")))
        return bound

    def __call__(self, detail: bytes | str = b"") -> DispatchError:
        return DispatchError(self.qualified_name, self.failure, detail)
