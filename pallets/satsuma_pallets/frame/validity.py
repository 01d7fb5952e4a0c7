"""Whether an extrinsic may enter the pool or a block."""

from dataclasses import dataclass
from enum import IntEnum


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
