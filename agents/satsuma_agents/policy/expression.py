"""Expressions: Python's syntax over exact, bounded integers. False is 0 and true is 1."""

import ast
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from simpleeval import SimpleEval

MAX_CHARS = 400
MAX_BITS = 768
"""Room for a product of three 256-bit words."""

LOOKUPS = ("address", "kpi", "met")
"""Functions of one quoted name, which the chain answers."""


class PolicyError(ValueError):
    """A policy is wrong, or one of its values cannot be worked out now. The message is for its writer."""


class Scope(Protocol):
    def value(self, name: str) -> int: ...

    def look_up(self, function: str, name: str) -> int: ...


@dataclass(frozen=True)
class Expression:
    text: str
    tree: ast.expr
    names: frozenset[str]
    lookups: frozenset[tuple[str, str]]
    """Each call of one of `LOOKUPS`, with its argument."""
    depth: int

    def evaluate(self, scope: Scope) -> int:
        evaluator = SimpleEval(operators=_OPERATORS, functions={}, names=lambda node: scope.value(node.id))
        evaluator.nodes[ast.Call] = lambda node: self._call(node, evaluator, scope)
        try:
            return int(evaluator.eval(self.text, self.tree))
        except ArithmeticError as error:
            cause = "division by zero" if isinstance(error, ZeroDivisionError) else error
            raise PolicyError(f"{cause} in `{self.text}`") from None

    def _call(self, call: ast.Call, evaluator: SimpleEval, scope: Scope) -> int:
        match call:
            case ast.Call(ast.Name(function), [ast.Constant(str(name))]):
                return scope.look_up(function, name)
            case ast.Call(ast.Name("known"), [argument]):
                try:
                    evaluator.eval(self.text, argument)
                except (PolicyError, ArithmeticError):
                    return False
                return True
        values = [evaluator.eval(self.text, argument) for argument in call.args]
        return _FUNCTIONS[ast.unparse(call.func)](*values)


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    """Raises `PolicyError` for anything outside the language, whether or not it would be reached."""
    if len(text) > MAX_CHARS:
        raise PolicyError(f"an expression has at most {MAX_CHARS} characters; name its parts in `derived`")
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval").body
        nodes = list(_walk(tree, 1))
    except SyntaxError as error:
        raise PolicyError(f"`{text}` is not an expression: {error.msg}") from None
    except (ValueError, MemoryError) as error:
        raise PolicyError(f"`{text}` is not allowed: {error}") from None
    lookups = set()
    for node, _ in nodes:
        match node:
            case ast.Call(ast.Name(function), [ast.Constant(str(name))]):
                lookups.add((function, name))
    names = frozenset(node.id for node, _ in nodes if isinstance(node, ast.Name))
    return Expression(text, tree, names, frozenset(lookups), max(depth for _, depth in nodes))


def _walk(node: ast.expr, depth: int) -> Iterator[tuple[ast.expr, int]]:
    yield node, depth
    for operand in _operands(node):
        yield from _walk(operand, depth + 1)


def _operands(node: ast.expr) -> list[ast.expr]:
    """The whole grammar."""
    match node:
        case ast.Name():
            return []
        case ast.Constant(int(value)) if value.bit_length() <= MAX_BITS:
            return []
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return [operand]
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return [left, right]
        case ast.Compare(left, ops, comparators) if all(type(op) in _OPERATORS for op in ops):
            return [left, *comparators]
        case ast.BoolOp(_, values):
            return values
        case ast.IfExp(test, body, orelse):
            return [test, body, orelse]
        case ast.Call(ast.Name(function), [ast.Constant(str())], []) if function in LOOKUPS:
            return []
        case ast.Call(ast.Name("abs" | "known"), [argument], []):
            return [argument]
        case ast.Call(ast.Name("min" | "max"), [_, _, *_] as arguments, []):
            return list(arguments)
        case ast.Constant(float()) | ast.BinOp(op=ast.Div()):
            raise ValueError("there are only integers; write 10**18 for 1e18, and // for /")
        case ast.Call():
            raise ValueError(
                'the functions are min(a, b), max(a, b), abs(a), known(a), address("x"), kpi("x"), met("x")'
            )
    raise ValueError(f"`{ast.unparse(node)}` is outside the language")


def _bounded(operation: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def apply(left: int, right: int) -> int:
        result = operation(left, right)
        if result.bit_length() > MAX_BITS:
            raise OverflowError(f"a value of more than {MAX_BITS} bits")
        return result

    return apply


def _power(base: int, exponent: int) -> int:
    if not 0 <= exponent <= MAX_BITS:
        raise OverflowError(f"an exponent outside 0 to {MAX_BITS}")
    return int(base**exponent)


_OPERATORS: dict[type[ast.AST], Callable[..., int]] = {
    ast.Add: _bounded(operator.add),
    ast.Sub: _bounded(operator.sub),
    ast.Mult: _bounded(operator.mul),
    ast.Pow: _bounded(_power),
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., int]] = {"min": min, "max": max, "abs": abs}
