"""Bytecode with its jump destinations known, and a fast path through its simplest instructions.

Most of what a contract executes only shuffles the stack, and py-evm spends five calls on each such step.
`advance` takes those steps in one loop. It never fails: it stops before any instruction that it does not
know or that would fail, and leaves that one to py-evm.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

_WORD = 2**256 - 1
_SIGN = 2**255
_STACK_LIMIT = 1024
_JUMPDEST_OPCODE = 0x5B

_OTHER, _PUSH, _DUP, _SWAP, _BINARY, _POP, _JUMPDEST, _JUMP, _JUMPI, _ISZERO, _MLOAD, _MSTORE = range(12)

_OPERATORS: dict[int, Callable[[int, int], int]] = {
    0x01: operator.add,
    0x02: operator.mul,
    0x03: operator.sub,
    0x04: lambda dividend, divisor: divisor and dividend // divisor,
    0x06: lambda dividend, divisor: divisor and dividend % divisor,
    0x10: operator.lt,
    0x11: operator.gt,
    0x12: lambda left, right: left ^ _SIGN < right ^ _SIGN,
    0x13: lambda left, right: left ^ _SIGN > right ^ _SIGN,
    0x14: operator.eq,
    0x16: operator.and_,
    0x17: operator.or_,
    0x18: operator.xor,
    0x1B: lambda shift, word: word << min(shift, 256),
    0x1C: lambda shift, word: word >> min(shift, 256),
}
_MULTIPLICATIVE = 0x02, 0x04, 0x06

_KNOWN = {
    0x15: (_ISZERO, 3, 0),
    0x50: (_POP, 2, 0),
    0x51: (_MLOAD, 3, 0),
    0x52: (_MSTORE, 3, 0),
    0x56: (_JUMP, 8, 0),
    0x57: (_JUMPI, 10, 0),
    0x5B: (_JUMPDEST, 1, 0),
    0x5F: (_PUSH, 2, 0),
    **{0x5F + size: (_PUSH, 3, size) for size in range(1, 33)},
    **{0x80 + n: (_DUP, 3, -1 - n) for n in range(16)},
    **{0x90 + n: (_SWAP, 3, -2 - n) for n in range(16)},
    **{opcode: (_BINARY, 5 if opcode in _MULTIPLICATIVE else 3, opcode) for opcode in _OPERATORS},
}

_STEPS = [_KNOWN.get(opcode, (_OTHER, 0, 0)) for opcode in range(256)]
"""Each opcode's kind, gas and operand."""

_PUSHES = re.compile(b"|".join(rb"\x%02x.{0,%d}" % (0x5F + size, size) for size in range(1, 33)), re.DOTALL)


@dataclass(frozen=True, slots=True)
class Program:
    code: bytes
    skeleton: bytes
    """The code with its pushes blanked, so that no data passes for a jump destination."""

    def is_jump_destination(self, position: int) -> bool:
        return position < len(self.skeleton) and self.skeleton[position] == _JUMPDEST_OPCODE


@lru_cache(maxsize=256)
def program_of(code: bytes) -> Program:
    return Program(code, _PUSHES.sub(lambda push: bytes(len(push[0])), code))


def advance(
    program: Program, position: int, gas: int, stack: list[int], memory: bytearray
) -> tuple[int, int]:
    """Run from `position`. Returns the position of the first instruction left undone, and the gas left."""
    code, skeleton, word_of = program.code, program.skeleton, int.from_bytes
    try:
        while True:  # Each branch reads all that it needs before it changes anything.
            kind, cost, operand = _STEPS[code[position]]
            following = position + 1
            if gas < cost:
                break
            if kind == _PUSH and len(stack) < _STACK_LIMIT:
                stack.append(
                    code[following] if operand == 1 else word_of(code[following : following + operand])
                )
                following += operand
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
            elif kind == _JUMP and skeleton[stack[-1]] == _JUMPDEST_OPCODE:
                following = stack.pop()
            elif kind == _JUMPI and skeleton[stack[-1]] == _JUMPDEST_OPCODE:
                if stack[-2]:
                    following = stack[-1]
                del stack[-2:]
            elif kind == _ISZERO:
                stack[-1] = 0 if stack[-1] else 1
            elif kind == _MLOAD and (start := stack[-1]) + 32 <= len(memory):
                stack[-1] = word_of(memory[start : start + 32])
            elif kind == _MSTORE and (start := stack[-1]) + 32 <= len(memory):
                memory[start : start + 32] = stack[-2].to_bytes(32)
                del stack[-2:]
            else:
                break
            position, gas = following, gas - cost
    except IndexError:
        pass  # The code has ended, or the stack is too shallow.
    return position, gas
