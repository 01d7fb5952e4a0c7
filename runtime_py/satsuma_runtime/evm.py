"""A chain's contracts."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from satsuma_runtime import abi
from satsuma_runtime.abi import Log
from satsuma_runtime.addresses import Address, Hash, from_hex, keccak_256, to_hex
from satsuma_runtime.errors import BadValue, Reverted, RpcError
from satsuma_runtime.values import Call, Event, Head, convert

if TYPE_CHECKING:
    from satsuma_runtime.chain import Chain

CALL_GAS = 3_000_000
CREATE_GAS = 8_000_000

_EXECUTION_FAILED = (3, -32000)  # A revert, and any other halt.
_OVER_LIMIT = -32005
_VIEWS_KEPT = 512


def logs_in(events: Iterable[Event], address: Address | None = None) -> list[Log]:
    """The logs among the events of a block, a receipt or a rehearsal: all, or those of one contract."""
    logs = [convert(Log, event.fields) for event in events if event.label == "EVM.Log"]
    return [log for log in logs if address in (None, log.address)]


class Evm:
    """Reads contracts, and builds the calls that change them."""

    def __init__(self, chain: "Chain") -> None:
        self._chain = chain
        self._cached = lru_cache(_VIEWS_KEPT)(self._eth_call)

    def view(
        self,
        contract: Address,
        signature: str,
        *arguments: Any,
        sender: Address | None = None,
        at: Head | None = None,
    ) -> Any:
        """The result of `balanceOf(address)(uint256)`, or a tuple of several. Raises `Reverted`."""
        output = self.view_raw(contract, abi.encode_call(signature, *arguments), sender=sender, at=at)
        try:
            return abi.decode_result(signature, output)
        except BadValue as error:
            cause = error if output else "it returned nothing, as an address without code does"
            raise Reverted(f"{to_hex(contract)} did not answer {signature}: {cause}", output) from None

    def view_raw(
        self, contract: Address, data: bytes, *, sender: Address | None = None, at: Head | None = None
    ) -> bytes:
        return self._cached(_checked(contract), data, sender, at or self._chain.head())

    def code(self, contract: Address, at: Head | None = None) -> bytes:
        """Empty where nothing is deployed."""
        return from_hex(self._chain.rpc("eth_getCode", to_hex(_checked(contract)), self._block(at)))

    def code_hash(self, contract: Address, at: Head | None = None) -> Hash | None:
        code = self.code(contract, at)
        return keccak_256(code) if code else None

    def storage_at(self, contract: Address, slot: int, at: Head | None = None) -> int:
        word = self._chain.rpc("eth_getStorageAt", to_hex(_checked(contract)), hex(slot), self._block(at))
        return int(word, 16)

    def logs(self, contract: Address | None = None, at: Head | None = None) -> list[Log]:
        """The logs of one block. `abi.decode_log` reads them."""
        return logs_in(self._chain.events(at), contract)

    def logs_between(self, contract: Address, first: int, last: int) -> list[tuple[int, Log]]:
        """A contract's logs in blocks `first` to `last`, in order, each with its block's number."""
        if first > last:
            return []
        wanted = {"address": to_hex(_checked(contract)), "fromBlock": hex(first), "toBlock": hex(last)}
        try:
            return [_numbered_log(each) for each in self._chain.rpc("eth_getLogs", wanted)]
        except RpcError as error:
            if error.code != _OVER_LIMIT or first == last:
                raise
        middle = (first + last) // 2
        return self.logs_between(contract, first, middle) + self.logs_between(contract, middle + 1, last)

    @staticmethod
    def call(
        contract: Address, signature: str, *arguments: Any, value: int = 0, gas_limit: int = CALL_GAS
    ) -> Call:
        """A call of a contract's function. If it reverts, the call fails with `EVM.Reverted`."""
        return Evm.call_raw(
            contract, abi.encode_call(signature, *arguments), value=value, gas_limit=gas_limit
        )

    @staticmethod
    def call_raw(contract: Address, data: bytes, *, value: int = 0, gas_limit: int = CALL_GAS) -> Call:
        return Call(
            "EVM", "call", {"target": contract, "input": data, "value": value, "gas_limit": gas_limit}
        )

    @staticmethod
    def create2(init: bytes, salt: Hash, *, gas_limit: int = CREATE_GAS) -> Call:
        """A deployment to `create2_address(init, salt)`."""
        return Call("EVM", "create2", {"init": init, "salt": salt, "gas_limit": gas_limit})

    def _block(self, at: Head | None) -> dict[str, str]:
        """By hash, so that the other chain's head is refused: its number would name a block here too."""
        return {"blockHash": to_hex((at or self._chain.head()).hash)}

    def _eth_call(self, contract: Address, data: bytes, sender: Address | None, at: Head) -> bytes:
        request = {"to": to_hex(contract), "data": to_hex(data)}
        if sender is not None:
            request["from"] = to_hex(_checked(sender))
        try:
            return from_hex(self._chain.rpc("eth_call", request, self._block(at)))
        except RpcError as error:
            if error.code not in _EXECUTION_FAILED or error.message.startswith("header not found"):
                raise
            revert = from_hex(error.data or "")
            raise Reverted(abi.explain_revert(revert) if revert else error.message, revert) from None


def _numbered_log(log: dict[str, Any]) -> tuple[int, Log]:
    topics = tuple(map(from_hex, log["topics"]))
    return int(log["blockNumber"], 16), Log(from_hex(log["address"]), topics, from_hex(log["data"]))


def _checked(address: Address) -> Address:
    if not isinstance(address, bytes) or len(address) != 20:
        raise BadValue(f"an address is 20 bytes, not {address!r}")
    return address
