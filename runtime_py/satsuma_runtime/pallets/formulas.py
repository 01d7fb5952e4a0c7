"""Arithmetic over several view calls, which the contracts' own chain works out in one state."""

from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.pallets.views import AtAddress, AtClaim, View
from satsuma_runtime.values import Case

MAX_TERMS = 32


class Operator(StrEnum):
    """A comparison gives 1 or 0."""

    PLUS = "Plus"
    TIMES = "Times"
    AT_LEAST = "AtLeast"
    AT_MOST = "AtMost"
    EQUALS = "Equals"


@dataclass(frozen=True)
class Number(Case):
    value: int


@dataclass(frozen=True)
class AddressOf(Case):
    target: AtAddress | AtClaim


@dataclass(frozen=True)
class Read(Case):
    """Takes an address and `arguments` numbers, calls it with `input` and them, and leaves one `word`."""

    input: bytes
    arguments: int
    word: int


@dataclass(frozen=True)
class Apply(Case):
    operator: Operator


Term = Number | AddressOf | Read | Apply


@dataclass(frozen=True)
class Formula:
    """Terms in postfix order. It is read on the chain of the first contract that it names."""

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, view: View) -> "Formula":
        return cls((AddressOf(view.target), Read(view.input, 0, 0)))
