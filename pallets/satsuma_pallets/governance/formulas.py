"""Arithmetic over several view calls, all made on one chain in one state.

Two KPIs from tangerine may be of different blocks, so comparing them on Satsuma could show a breach
that never was. A formula is worked out where its contracts are, and only its value travels.
"""

import operator
from collections.abc import Callable
from enum import IntEnum
from typing import Annotated

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.governance.views import VIEW_GAS, Site, Target, View, ViewInput, is_here, locate
from satsuma_pallets.primitives.types import U8, U256, Choice, MaxLen, Record

MAX_TERMS = 32


class Operator(IntEnum):
    """A comparison gives 1 or 0."""

    Plus = 0
    Times = 1
    AtLeast = 2
    AtMost = 3
    Equals = 4


_OPERATORS: dict[Operator, Callable[[int, int], int]] = {
    Operator.Plus: operator.add,
    Operator.Times: operator.mul,
    Operator.AtLeast: operator.ge,
    Operator.AtMost: operator.le,
    Operator.Equals: operator.eq,
}


class Term(Choice):
    """One step of a formula. It takes its operands from a stack, and leaves one number there."""


class Number(Term):
    value: U256


class AddressOf(Term):
    target: Target


class Read(Term):
    """Take an address and `arguments` numbers, call it with `input` and them, and leave word `word` of
    what it returns.
    """

    input: ViewInput
    arguments: U8
    word: U8


class Apply(Term):
    operator: Operator


class Formula(Record):
    """Terms in postfix order. It is read on the chain of the first contract that it names, and its calls
    share the gas of one view.
    """

    terms: Annotated[list[Term], MaxLen(MAX_TERMS)]

    @classmethod
    def of(cls, view: View) -> "Formula":
        return cls([AddressOf(view.target), Read(view.input, 0, 0)])


def pinned(runtime: Runtime, formula: Formula) -> tuple[Site, Formula] | None:
    """The formula's chain, and the formula with each claim's address as it is now. None if it has none."""
    terms, sites = list(formula.terms), []
    for index, term in enumerate(terms):
        if isinstance(term, AddressOf):
            place = locate(runtime, term.target)
            if place is None:
                return None
            terms[index] = AddressOf(place)
            sites.append(place.site)
    return (sites[0], Formula(terms)) if sites else None


def work_out(runtime: Runtime, formula: Formula) -> int | None:
    """The formula's value now, or None if it is malformed or cannot be read on this chain."""
    found = pinned(runtime, formula)
    if found is None or not is_here(runtime, found[0]):
        return None
    stack: list[int] = []
    gas = VIEW_GAS
    for term in formula.terms:
        match term:
            case Number(value):
                stack.append(value)
            case AddressOf(target) if place := locate(runtime, target):
                stack.append(int.from_bytes(place.address))
            case Apply(name) if len(stack) >= 2:
                stack[-2:] = [int(_OPERATORS[name](*stack[-2:]))]
            case Read(prefix, count, word) if len(stack) > count:
                contract, *arguments = stack[-count - 1 :]
                if contract >> 160 or any(each >> 256 for each in arguments):
                    return None
                calldata = prefix + b"".join(each.to_bytes(32) for each in arguments)
                outcome = runtime[EVM].view(contract.to_bytes(20), calldata, gas)
                output, gas = outcome.output[32 * word : 32 * word + 32], gas - outcome.gas_used
                if not outcome.ok or len(output) < 32:
                    return None
                stack[-count - 1 :] = [int.from_bytes(output)]
            case _:
                return None
    return stack[0] if len(stack) == 1 and not stack[0] >> 256 else None
