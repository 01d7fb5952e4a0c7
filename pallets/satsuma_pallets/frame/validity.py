"""Whether an extrinsic may enter the pool or a block."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum

from satsuma_pallets.frame.errors import DispatchError


class Invalid(IntEnum):
    """Substrate's `InvalidTransaction`, by its names and numbers."""

    Call = 0
    Payment = 1
    Future = 2
    Stale = 3
    BadProof = 4
    AncientBirthBlock = 5
    ExhaustsResources = 6
    BadSigner = 10


class TransactionValidityError(Exception):
    """Keeps an extrinsic out of the pool or the block. It changes no state and pays no fee."""

    def __init__(self, kind: Invalid, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


@dataclass(frozen=True, slots=True)
class Validity:
    """What the pool needs to know of a valid extrinsic.

    With a `sender`, it takes its turn by that account's nonce. An unsigned call that names a sender
    must itself raise the nonce when it runs.
    """

    sender: bytes | None = None
    nonce: int = 0
    priority: int = 0


@contextmanager
def contained() -> Iterator[None]:
    """Whatever goes wrong with one extrinsic makes it invalid. A bug must not stop the chain.

    Only an unexpected exception becomes the error's `__cause__`, for the node to log.
    """
    try:
        yield
    except TransactionValidityError:
        raise
    except DispatchError as error:
        raise TransactionValidityError(Invalid.Call, str(error)) from None
    except Exception as error:
        raise TransactionValidityError(Invalid.Call, f"the runtime failed on it: {error!r:.200}") from error
