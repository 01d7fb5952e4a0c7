"""Handing a message to the pallet or the contract that it is for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.errors import DispatchError, OtherFailure
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.ismp.module import IsmpModule
from satsuma_pallets.ismp.types import GET_ABI, POST_ABI, RESPONSE_ABI, GetRequest, GetResponse, PostRequest
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.hashing import keccak_256

Payload = TypeVar("Payload", PostRequest, GetRequest, GetResponse)

HOST_ADDRESS = (0x801).to_bytes(20)
"""The precompile through which contracts send, and from which they are called back."""

CONTRACT_GAS = 3_000_000
"""Every contract callback gets exactly this, so a relayer cannot make one fail by starving it."""


@dataclass(frozen=True)
class Hook(Generic[Payload]):
    """One kind of callback, as a pallet's method and as a function of Solidity's `IApp`."""

    method: Callable[[IsmpModule], Callable[[Payload], None]]
    function: str
    abi_type: str

    def calldata(self, payload: Payload, relayer: bytes) -> bytes:
        from satsuma_pallets.evm import abi

        argument = f"({self.abi_type},address)"
        selector = keccak_256(f"{self.function}({argument})".encode())[:4]
        return selector + abi.encode([argument], [(payload.abi_value(), relayer[-20:].rjust(20, b"\x00"))])


ACCEPT = Hook[PostRequest](lambda module: module.on_accept, "onAccept", POST_ABI)
POST_TIMEOUT = Hook[PostRequest](lambda module: module.on_timeout, "onPostRequestTimeout", POST_ABI)
RESPONSE = Hook[GetResponse](lambda module: module.on_response, "onGetResponse", RESPONSE_ABI)
GET_TIMEOUT = Hook[GetRequest](lambda module: module.on_get_timeout, "onGetTimeout", GET_ABI)


@dataclass(frozen=True)
class Result:
    gas_used: int
    error: DispatchError | None = None


class Router:
    """Finds modules by id: twenty bytes name a contract, and anything else a pallet."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._pallets = {pallet.module_id: pallet for pallet in runtime.implementing(IsmpModule)}

    def weight(self, module_id: bytes, payload: PostRequest | GetRequest | GetResponse) -> int:
        """The most that a callback can cost."""
        if len(module_id) == 20:
            return CONTRACT_GAS
        pallet = self._pallets.get(module_id)
        request = payload.get if isinstance(payload, GetResponse) else payload
        return pallet.callback_weight(request) if pallet else 0

    def call(self, module_id: bytes, hook: Hook[Payload], payload: Payload, relayer: bytes) -> Result:
        """Run a callback. The caller undoes its effects if it fails."""
        if len(module_id) == 20:
            return self._call_contract(module_id, hook, payload, relayer)
        pallet = self._pallets.get(module_id)
        if pallet is None:
            return Result(0, _failure("UnknownModule", f"no pallet has the id 0x{module_id.hex()}"))
        weight = self.weight(module_id, payload)
        try:
            hook.method(pallet)(payload)
        except DispatchError as error:
            return Result(weight, error)
        except DecodeError as error:
            return Result(weight, _failure("MalformedBody", str(error)))
        return Result(weight)

    def _call_contract(self, address: bytes, hook: Hook[Payload], payload: Payload, relayer: bytes) -> Result:
        evm = self._runtime[EVM]
        if evm.code_hash(address) is None:
            # An account may send without code, and then has nothing to hear. A recipient may yet be deployed.
            absent = _failure("UnknownModule", f"there is no contract at 0x{address.hex()}")
            return Result(0, absent if hook.function == ACCEPT.function else None)
        outcome = evm.transact(HOST_ADDRESS, address, hook.calldata(payload, relayer), CONTRACT_GAS)
        return Result(outcome.gas_used, None if outcome.ok else _failure("ContractFailed", outcome.output))


def _failure(name: str, detail: bytes | str) -> DispatchError:
    return DispatchError(f"Ismp.{name}", OtherFailure(), detail)
