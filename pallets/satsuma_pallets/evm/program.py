"""Bytecode, decoded once, and a fast path through its simplest instructions.

Most of what a contract executes only shuffles the stack, and py-evm spends five calls on each such step.
`advance` takes those steps in one loop. It never fails: it stops before any instruction that it does not
know or that would fail, and leaves that one to py-evm.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

_WORD = 2**256 - 1
_STACK_LIMIT = 1024

_OTHER, _PUSH, _DUP, _SWAP, _BINARY, _POP, _JUMPDEST, _JUMP, _JUMPI, _ISZERO, _MLOAD, _MSTORE = range(12)

_Step = tuple[int, int, int, int]
"""An instruction's kind, gas, operand and successor."""

_STOP: _Step = (_OTHER, 0, 0, 0)

_OPERATORS: dict[int, Callable[[int, int], int]] = {
    0x01: operator.add,
    0x03: operator.sub,
    0x10: operator.lt,
    0x11: operator.gt,
    0x14: operator.eq,
    0x16: operator.and_,
    0x17: operator.or_,
    0x1B: lambda shift, word: word << min(shift, 256),
    0x1C: lambda shift, word: word >> min(shift, 256),
}

_KINDS: dict[int, tuple[int, int, int]] = {
    0x15: (_ISZERO, 3, 0),
    0x50: (_POP, 2, 0),
    0x51: (_MLOAD, 3, 0),
    0x52: (_MSTORE, 3, 0),
    0x56: (_JUMP, 8, 0),
    0x57: (_JUMPI, 10, 0),
    0x5B: (_JUMPDEST, 1, 0),
    0x5F: (_PUSH, 2, 0),
    **{0x80 + n: (_DUP, 3, -1 - n) for n in range(16)},
    **{0x90 + n: (_SWAP, 3, -2 - n) for n in range(16)},
    **{opcode: (_BINARY, 3, opcode) for opcode in _OPERATORS},
}


@dataclass(frozen=True, slots=True)
class Program:
    steps: dict[int, _Step]
    jump_destinations: frozenset[int]


@lru_cache(maxsize=64)
def program_of(code: bytes) -> Program:
    steps: dict[int, _Step] = {}
    position = 0
    while position < len(code):
        opcode, following = code[position], position + 1
        if 0x60 <= opcode <= 0x7F:
            size = opcode - 0x5F
            operand = int.from_bytes(code[following : following + size].ljust(size, b"\x00"))
            following += size
            steps[position] = (_PUSH, 3, operand, following)
        elif opcode in _KINDS:
            steps[position] = (*_KINDS[opcode], following)
        position = following
    return Program(steps, frozenset(at for at, step in steps.items() if step[0] == _JUMPDEST))


def advance(
    program: Program, position: int, gas: int, stack: list[int], memory: bytearray
) -> tuple[int, int]:
    """Run from `position`. Returns the position of the first instruction left undone, and the gas left."""
    step_at, destinations = program.steps.get, program.jump_destinations
    try:
        while True:  # Each branch reads all that it needs before it changes anything.
            kind, cost, operand, following = step_at(position, _STOP)
            if gas < cost:
                break
            if kind == _PUSH and len(stack) < _STACK_LIMIT:
                stack.append(operand)
            elif kind == _DUP and len(stack) < _STACK_LIMIT:
                stack.append(stack[operand])
            elif kind == _SWAP:
                stack[operand], stack[-1] = stack[-1], stack[operand]
            elif kind == _BINARY:
                stack[-2] = _OPERATORS[operand](stack[-1], stack[-2]) & _WORD
                stack.pop()
            elif kind == _POP:
                stack.pop()
            elif kind == _JUMPDEST:
                pass
            elif kind == _JUMP and stack[-1] in destinations:
                following = stack.pop()
            elif kind == _JUMPI and stack[-1] in destinations:
                if stack[-2]:
                    following = stack[-1]
                del stack[-2:]
            elif kind == _ISZERO:
                stack[-1] = 0 if stack[-1] else 1
            elif kind == _MLOAD and (start := stack[-1]) + 32 <= len(memory):
                stack[-1] = int.from_bytes(memory[start : start + 32])
            elif kind == _MSTORE and (start := stack[-1]) + 32 <= len(memory):
                memory[start : start + 32] = stack[-2].to_bytes(32)
                del stack[-2:]
            else:
                break
            position, gas = following, gas - cost
    except IndexError:
        pass  # The stack is too shallow, which py-evm will report.
    return position, gas
