"""The language of invariants, such as `coin.balanceOf(vault) >= vault.owed() + vault.fees()`.

It compiles to a formula that the chain works out. Python's parser reads it, and nothing runs it.
"""

import ast
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from satsuma_agents.building.records import Address, ChainName, Record
from satsuma_runtime import AtAddress, AtClaim, Formula, Site, abi, from_hex
from satsuma_runtime.pallets.formulas import MAX_TERMS, AddressOf, Apply, Number, Operator, Read, Term

MAX_READS = 6
MAX_NUMBER = 2**256 - 1

SITES: dict[ChainName, Site] = {"satsuma": Site.SATSUMA, "tangerine": Site.TANGERINE}

_OPERATORS = {
    ast.Add: Operator.PLUS,
    ast.Mult: Operator.TIMES,
    ast.GtE: Operator.AT_LEAST,
    ast.LtE: Operator.AT_MOST,
    ast.Eq: Operator.EQUALS,
}
_ARITHMETIC: dict[Operator, Callable[[int, int], int]] = {
    Operator.PLUS: operator.add,
    Operator.TIMES: operator.mul,
    Operator.AT_LEAST: operator.ge,
    Operator.AT_MOST: operator.le,
    Operator.EQUALS: operator.eq,
}
_BITS = {"bool": 1, "address": 160, "bytes32": 256} | {f"uint{bits}": bits for bits in range(8, 257, 8)}
_GRAMMAR = "an invariant is one view that returns a bool, or sums and products compared by >=, <= or =="


class Function(Record):
    signature: str
    returns: str
    mutability: str


class Known(Record):
    """Something that a formula may name. `claim` is None unless it is one of the product's contracts."""

    name: str
    chain: ChainName
    address: Address
    claim: str | None
    functions: list[Function]

    @property
    def spelling(self) -> str:
        return self.name.replace("-", "_")

    def function(self, signature: str) -> Function | None:
        return next((each for each in self.functions if each.signature == signature), None)


@dataclass(frozen=True)
class Reading:
    """One call in a formula. `outside` is true if its contract is not the product's own."""

    largest: int
    outside: bool


Reader = Callable[[int, bytes, bytes, int], int]
"""Gives a word of a call's result, from the call's place in the formula, its contract, data and word."""


class Compiled:
    """Raises `ValueError` saying why the text cannot be encoded."""

    def __init__(self, text: str, scope: Sequence[Known]) -> None:
        self._text, self._scope = text.strip(), {each.spelling: each for each in scope}
        self._named: dict[AtAddress | AtClaim, Known] = {}
        self.readings: list[Reading] = []
        try:
            tree = ast.parse(self._text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise ValueError(_GRAMMAR) from None
        self.formula = Formula(tuple(self._whole(tree)))
        if not 0 < len(self.readings) <= MAX_READS or len(self.formula.terms) > MAX_TERMS:
            raise ValueError(f"an invariant makes 1 to {MAX_READS} calls, and has at most {MAX_TERMS} terms")

    @property
    def chain(self) -> ChainName:
        return next(iter(self._named.values())).chain

    def known(self, term: AddressOf) -> Known:
        return self._named[term.target]

    def holds(self, read: Reader) -> bool:
        stack: list[int] = []
        calls = itertools.count()
        for term in self.formula.terms:
            match term:
                case Number(value):
                    stack.append(value)
                case AddressOf():
                    stack.append(int(self.known(term).address, 16))
                case Apply(name):
                    stack[-2:] = [int(_ARITHMETIC[name](*stack[-2:]))]
                case Read(selector, count, word):
                    contract, *arguments = stack[-count - 1 :]
                    data = selector + b"".join(min(each, MAX_NUMBER).to_bytes(32) for each in arguments)
                    stack[-count - 1 :] = [read(next(calls), contract.to_bytes(20), data, word)]
        return bool(stack[0])

    def weakness(self) -> str | None:
        """Why it is no use as an invariant, found by trying the extremes of what each call could return."""
        extremes = [sorted({0, 1, each.largest}) for each in self.readings]
        outcomes = {values: self._holds_if(values) for values in itertools.product(*extremes)}
        if all(outcomes.values()):
            return "it is a tautology: it holds whatever its calls return"
        for values in filter(outcomes.__getitem__, outcomes):
            for index, reading in enumerate(self.readings):
                if reading.outside and not outcomes[*values[:index], reading.largest, *values[index + 1 :]]:
                    return "a donation could breach it: an outside balance may only be held to a minimum"
        return None

    def _holds_if(self, values: Sequence[int]) -> bool:
        seen: dict[tuple[bytes, bytes, int], int] = {}
        return self.holds(lambda index, *call: seen.setdefault(call, values[index]))

    def _whole(self, node: ast.expr) -> Iterator[Term]:
        match node:
            case ast.Compare(left, [ast.GtE() | ast.LtE() | ast.Eq() as sign], [right]):
                yield from (*self._value(left), *self._value(right), Apply(_OPERATORS[type(sign)]))
            case ast.Call():
                yield from self._value(node)
                if self.readings[-1].largest != 1:
                    raise ValueError(_GRAMMAR)
            case _:
                raise ValueError(_GRAMMAR)

    def _value(self, node: ast.expr) -> Iterator[Term]:
        match node:
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                yield Number(_whole_number(ast.get_source_segment(self._text, node) or ""))
            case ast.Name(name):
                yield self._address_of(name)
            case ast.BinOp(left, ast.Add() | ast.Mult() as sign, right):
                yield from (*self._value(left), *self._value(right), Apply(_OPERATORS[type(sign)]))
            case ast.Call(ast.Attribute(ast.Name(name), function), arguments, []):
                yield from self._call(name, function, arguments, 0)
            case ast.Subscript(
                ast.Call(ast.Attribute(ast.Name(name), function), arguments, []), ast.Constant(int(word))
            ):
                yield from self._call(name, function, arguments, word)
            case _:
                raise ValueError(f"{ast.unparse(node)} is not allowed: {_GRAMMAR}")

    def _address_of(self, name: str) -> AddressOf:
        known = _find(self._scope, name)
        fixed = AtAddress(SITES[known.chain], from_hex(known.address))
        target = AtClaim(known.claim, known.name) if known.claim else fixed
        self._named[target] = known
        return AddressOf(target)

    def _call(self, name: str, function: str, arguments: list[ast.expr], word: int) -> Iterator[Term]:
        yield self._address_of(name)
        known = self._scope[name]
        if known.chain != self.chain:
            raise ValueError(f"every call must be on the chain of the first contract named, unlike {name}'s")
        fitting = [
            each
            for each in known.functions
            if each.signature.startswith(f"{function}(") and len(_types(each.signature)) == len(arguments)
        ]
        if len(fitting) != 1 or fitting[0].mutability != "view":
            raise ValueError(
                f"{name} has no one view {function} of {len(arguments)} arguments that reads state"
            )
        signature, results = fitting[0].signature, _types(fitting[0].returns)
        if not set(_types(signature) + results) <= _BITS.keys() or not 0 <= word < len(results):
            raise ValueError(
                f"{name}.{signature} must take and return only unsigned words, and have word {word}"
            )
        for argument in arguments:
            yield from self._value(argument)
        self.readings.append(Reading(2 ** _BITS[results[word]] - 1, outside=known.claim is None))
        yield Read(abi.selector(signature), len(arguments), word)


def _find(scope: Mapping[str, Known], name: str) -> Known:
    if name not in scope:
        raise ValueError(f"{name} is not one of {', '.join(scope)}")
    return scope[name]


def _types(text: str) -> list[str]:
    """Of a signature's arguments, or of its results, with structs flattened."""
    return re.findall(r"[^(),]+", text.partition("(")[2])


def _whole_number(text: str) -> int:
    found = re.fullmatch(r"([0-9][0-9_]{0,100})(?:e([0-9]{1,2}))?", text)
    number: int | None = int(found[1]) * 10 ** int(found[2] or 0) if found else None
    if number is None or number > MAX_NUMBER:
        raise ValueError(f"{text} is not a whole number of 256 bits, such as 5 or 1000e18")
    return number
