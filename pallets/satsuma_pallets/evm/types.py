"""What goes into the EVM, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

MAX_INIT_CODE_BYTES = 49_152

AccessList = Sequence[tuple[bytes, Sequence[int]]]
"""Addresses, each with storage slots, that are warm from the start."""


@dataclass(frozen=True, slots=True)
class Message:
    """A call of `target`, or with `creates`, the deployment there of `input` as init code."""

    sender: bytes
    target: bytes
    input: bytes
    gas_limit: int
    value: int = 0
    creates: bool = False
    static: bool = False
    gas_price: int = 0
    access_list: AccessList = ()


class Status(IntEnum):
    """How a message ended."""

    Returned = 0
    Reverted = 1
    OutOfGas = 2
    Trapped = 3
    NoCode = 4
    Occupied = 5
    InsufficientBalance = 6


@dataclass(frozen=True, slots=True)
class Outcome:
    """`output` is the return or revert data. `gas_used` is work done: `gas_refund` is not yet taken off."""

    status: Status
    output: bytes = b""
    gas_used: int = 0
    gas_refund: int = 0

    @property
    def ok(self) -> bool:
        return self.status is Status.Returned
