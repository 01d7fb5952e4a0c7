"""The precompile through which contracts send requests, with the ABI of Hyperbridge's `IDispatcher`."""

from satsuma_pallets.evm.precompile import Caller, Precompile, precompile
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.ismp.callbacks import HOST_ADDRESS
from satsuma_pallets.ismp.messages import GAS_PER_BYTE
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import StateMachine

DISPATCH_GAS = 50_000
GAS_PER_KEY = 5_000

DispatchPost = tuple[bytes, bytes, bytes, int, int, bytes]
DispatchGet = tuple[bytes, int, tuple[bytes, ...], int, int, bytes, bytes]


class IsmpHost(Precompile):
    """ISMP for contracts. A request is from its caller's address, and callbacks come from this one."""

    precompile_address = int.from_bytes(HOST_ADDRESS)

    FeesUnsupported = Error("Relayers are not paid here, so the fee must be zero.")
    InvalidDestination = Error("The destination is not the name of a chain.")

    @precompile("dispatch((bytes,bytes,bytes,uint64,uint256,address))", returns="bytes32", gas=DISPATCH_GAS)
    def dispatch_post(self, caller: Caller, request: DispatchPost) -> bytes:
        dest, to, body, timeout_s, fee, _payer = request
        caller.charge(GAS_PER_BYTE * len(body))
        return self.runtime[Ismp].dispatch_post(
            from_=caller.address, dest=self._destination(dest, fee), to=to, body=body, timeout_s=timeout_s
        )

    @precompile(
        "dispatch((bytes,uint64,bytes[],uint64,uint256,bytes,address))", returns="bytes32", gas=DISPATCH_GAS
    )
    def dispatch_get(self, caller: Caller, request: DispatchGet) -> bytes:
        dest, height, keys, timeout_s, fee, context, _payer = request
        caller.charge(GAS_PER_BYTE * len(context) + GAS_PER_KEY * len(keys))
        return self.runtime[Ismp].dispatch_get(
            from_=caller.address,
            dest=self._destination(dest, fee),
            keys=list(keys),
            height=height,
            timeout_s=timeout_s,
            context=context,
        )

    @precompile("host()", returns="bytes", view=True)
    def host(self, caller: Caller) -> bytes:
        return self.runtime[Ismp].host.get().text

    @precompile("nonce()", returns="uint256", view=True)
    def nonce(self, caller: Caller) -> int:
        return self.runtime[Ismp].nonce.get()

    def _destination(self, dest: bytes, fee: int) -> StateMachine:
        if fee:
            raise self.FeesUnsupported()
        try:
            return StateMachine.parse(dest)
        except ValueError as error:
            raise self.InvalidDestination(str(error)) from None
