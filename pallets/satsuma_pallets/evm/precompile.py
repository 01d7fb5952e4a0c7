"""How a pallet lets contracts call it.

    class Clock(Precompile):
        precompile_address = 0x0900

        @precompile("elapsed(uint64)", returns="uint64", view=True)
        def elapsed(self, caller: Caller, since_s: int) -> int: ...

Arguments arrive decoded: an address as 20 bytes, a struct or an array as a tuple. A method refuses by
raising `DispatchError`, which the contract sees as `revert("Pallet.Error: detail")`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from inspect import getmembers
from typing import Any, ClassVar, TypeVar

from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.primitives.hashing import keccak_256

Method = TypeVar("Method", bound=Callable[..., Any])

STUB_CODE = bytes.fromhex("5f5ffd")
"""What a precompile's address appears to hold, since Solidity will not call an address without code."""

GAS_PER_INPUT_BYTE = 3


class GasExhausted(Exception):
    """Raised by `Caller.charge`. Let it pass: the engine ends the call as out of gas."""


class Refusal(Exception):
    """Ends a precompile's call as a revert."""

    def __init__(self, reason: str) -> None:
        from satsuma_pallets.evm import abi

        super().__init__(reason)
        self.revert_data = abi.revert_data(reason)


@dataclass(slots=True)
class Caller:
    """The contract or account that is calling a precompile, and the terms of its call."""

    address: bytes
    gas_left: int
    value: int
    static: bool
    delegated: bool
    depth: int

    def charge(self, gas: int) -> None:
        """Take gas for work that depends on the arguments. Charge before doing it."""
        if gas > self.gas_left:
            raise GasExhausted
        self.gas_left -= gas


@dataclass(frozen=True)
class _Function:
    method: Callable[..., Any]
    signature: str
    returns: str
    view: bool
    gas: int

    @cached_property
    def types(self) -> tuple[list[str], list[str]]:
        from satsuma_pallets.evm.abi import split_types

        return split_types(self.signature.partition("(")[2][:-1]), split_types(self.returns)

    def run(self, pallet: Pallet, caller: Caller, arguments: bytes) -> bytes:
        from satsuma_pallets.evm import abi

        parameters, results = self.types
        try:
            decoded = abi.decode(parameters, arguments)
        except ValueError:
            raise Refusal(f"malformed arguments for {self.signature}") from None
        result = self.method(pallet, caller, *decoded)
        return abi.encode(results, [result] if len(results) == 1 else result or ())


def precompile(
    signature: str, *, returns: str = "", view: bool = False, gas: int = 3_000
) -> Callable[[Method], Method]:
    """Expose a method under a canonical Solidity signature, at a fixed cost in gas.

    `returns` lists types, with commas between them; for several, the method returns a tuple. Only a
    `view` may be called statically, and whatever it writes is undone.
    """

    def mark(method: Method) -> Method:
        vars(method)["precompile"] = _Function(method, signature, returns, view, gas)
        return method

    return mark


class Precompile(Pallet):
    """A pallet that contracts can call, at `precompile_address`."""

    precompile_address: ClassVar[int]

    @cached_property
    def __functions(self) -> dict[bytes, _Function]:
        marked = [m.precompile for _, m in getmembers(type(self)) if hasattr(m, "precompile")]
        return {keccak_256(function.signature.encode())[:4]: function for function in marked}

    def answer_contract(self, caller: Caller, input: bytes) -> bytes:
        """Run the function that `input` names. Raises `Refusal` or `GasExhausted`; the engine rolls back."""
        function = self.__admit(caller, input)
        state = self.runtime.state
        checkpoint = state.checkpoint()
        try:
            output = function.run(self, caller, input[4:])
        except (Refusal, GasExhausted, RecursionError, MemoryError):
            raise  # The last two depend on the machine, so they must not decide an outcome.
        except DispatchError as error:
            detail = error.detail.decode(errors="replace")
            raise Refusal(f"{error.name}: {detail}" if detail else error.name) from error
        except Exception as error:
            # The text of an exception differs between Python versions, and revert data can reach state.
            raise Refusal(f"{self.name} cannot handle these arguments") from error
        if function.view:
            state.rollback(checkpoint)
        return output

    def __admit(self, caller: Caller, input: bytes) -> _Function:
        # Under DELEGATECALL the sender is whoever called the contract, who never asked for this.
        if caller.delegated:
            raise Refusal(f"{self.name} must be called directly")
        if caller.value:
            raise Refusal(f"{self.name} takes no value")
        function = self.__functions.get(input[:4])
        if function is None:
            raise Refusal(f"{self.name} has no function 0x{input[:4].hex()}")
        if caller.static and not function.view:
            raise Refusal(f"{function.signature} writes, and the call is static")
        caller.charge(function.gas + GAS_PER_INPUT_BYTE * len(input))
        return function
