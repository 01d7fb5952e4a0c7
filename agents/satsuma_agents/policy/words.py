"""The functions that a policy can call: those whose arguments and results are single ABI words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from satsuma_agents.policy.expression import PolicyError
from satsuma_runtime import abi

WORD_BYTES = 32

_RANGES = {
    "bool": range(2),
    "address": range(2**160),
    "bytes32": range(2**256),
    **{f"uint{bits}": range(2**bits) for bits in range(8, 257, 8)},
    **{f"int{bits}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in range(8, 257, 8)},
}


class WrongResult(PolicyError):
    """A function answered, but not with the types that the policy declares."""


@dataclass(frozen=True)
class Function:
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @property
    def signature(self) -> str:
        return f"{self.name}({','.join(self.inputs)})"

    @property
    def selector(self) -> bytes:
        return abi.selector(self.signature)

    def calldata(self, arguments: Sequence[int]) -> bytes:
        for kind, argument in zip(self.inputs, arguments, strict=True):
            if argument not in _RANGES[kind]:
                raise PolicyError(f"{argument} does not fit the {kind} that {self.signature} takes")
        return self.selector + b"".join(each.to_bytes(WORD_BYTES, signed=each < 0) for each in arguments)

    def result(self, returned: bytes, index: int) -> int:
        kind, word = self.outputs[index], returned[index * WORD_BYTES : (index + 1) * WORD_BYTES]
        value = int.from_bytes(word, signed=kind.startswith("int"))
        if len(returned) != len(self.outputs) * WORD_BYTES or value not in _RANGES[kind]:
            raise WrongResult(f"{self.signature} does not return ({','.join(self.outputs)})")
        return value


@lru_cache(maxsize=1024)
def function_of(text: str) -> Function:
    """Reads `name(inputs)` or `name(inputs)(outputs)`."""
    found = re.fullmatch(r"([A-Za-z_]\w*)\(([^()]*)\)(?:\(([^()]*)\))?", text.replace(" ", ""), re.ASCII)
    if found is None:
        raise PolicyError(f"`{text}` is not a signature such as balanceOf(address)(uint256)")
    inputs, outputs = (tuple(types.split(",")) if types else () for types in found.group(2, 3))
    for kind in (*inputs, *outputs):
        if kind not in _RANGES:
            raise PolicyError(
                f"`{kind}` in `{text}` is not uintN, intN, address, bool or bytes32; "
                "leave out parameter names, write an enum as uint8, and a returned struct as its fields"
            )
    return Function(found[1], inputs, outputs)
