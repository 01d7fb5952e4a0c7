"""The timelock's arm on tangerine.

Hazard: an order that fails must still be acknowledged, so a command's error never leaves `on_accept`.
"""

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.errors import DispatchError, Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.storage import Hasher, Map
from satsuma_pallets.governance.authority import EXECUTOR, TREASURY
from satsuma_pallets.governance.fingerprint import mismatch
from satsuma_pallets.governance.orders import (
    EXECUTOR_MODULE,
    GOVERNOR_MODULE,
    MAX_ORDER_GAS,
    Acknowledgement,
    CallContract,
    Command,
    Expect,
    ExpectEmpty,
    Fund,
    Order,
    Setback,
)
from satsuma_pallets.governance.views import Site
from satsuma_pallets.ismp.module import IsmpModule
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import GetRequest, PostRequest
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.types import U32

BALANCE_OF = keccak_256(b"balanceOf(address)")[:4]
TRANSFER = keccak_256(b"transfer(address,uint256)")[:4]


class RemoteExecutor(IsmpModule):
    """Runs the orders of Satsuma's timelock from keyless accounts. It has no calls: only a proven
    message from Satsuma's Governor moves it.
    """

    module_id = EXECUTOR_MODULE

    outcomes = Map[U32, bool]("Whether each proposal's order was done.", Hasher.TWOX_64_CONCAT)

    class Done(Event):
        """An order ran whole."""

        proposal: U32

    class Undone(Event):
        """An order failed, and none of it took effect."""

        proposal: U32
        setback: Setback

    NotTheGovernor = Error("Only Satsuma's Governor gives orders.")
    Repeated = Error("This proposal's order has already run.")
    Reverted = Error("A contract refused a call.")
    NotAsAttested = Error("A contract's code, implementation or admin is not the attested one.")
    NotEmpty = Error("A contract still holds the treasury's tokens.")

    def callback_weight(self, request: PostRequest | GetRequest) -> int:
        return MAX_ORDER_GAS

    def on_accept(self, post: PostRequest) -> None:
        if (post.source, post.from_) != (Site.Satsuma.state_machine, GOVERNOR_MODULE):
            raise self.NotTheGovernor()
        order = decode(Order, post.body)
        if order.proposal in self.outcomes:
            raise self.Repeated()
        setback = None
        try:
            with self.runtime.state.transaction():
                for command in order.commands:
                    self._obey(command)
        except DispatchError as error:
            setback = Setback(error.name, error.detail)
        self.outcomes.put(order.proposal, setback is None)
        self.emit(self.Undone(order.proposal, setback) if setback else self.Done(order.proposal))
        body = encode(Acknowledgement(order.proposal, setback))
        self.runtime[Ismp].dispatch_post(
            from_=EXECUTOR_MODULE, dest=post.source, to=GOVERNOR_MODULE, body=body, timeout_s=0
        )

    def _obey(self, command: Command) -> None:
        match command:
            case CallContract(target, calldata):
                self._call(EXECUTOR, target, calldata, command.gas)
            case Fund(token, recipient, amount):
                calldata = TRANSFER + recipient.rjust(32, b"\x00") + amount.to_bytes(32)
                if self._call(TREASURY, token, calldata, command.gas) not in (b"", (1).to_bytes(32)):
                    raise self.Reverted("the token did not report a transfer")
            case Expect(fingerprint):
                if difference := mismatch(self.runtime[EVM], fingerprint, EXECUTOR):
                    raise self.NotAsAttested(difference)
            case ExpectEmpty(token, holder):
                held = self.runtime[EVM].view(token, BALANCE_OF + holder.rjust(32, b"\x00"), command.gas)
                if not held.ok or held.output != bytes(32):
                    raise self.NotEmpty(f"0x{holder.hex()} may hold 0x{token.hex()}")

    def _call(self, account: bytes, target: bytes, calldata: bytes, gas: int) -> bytes:
        evm = self.runtime[EVM]
        if evm.code_hash(target) is None:
            raise self.Reverted(f"there is no contract at 0x{target.hex()}")
        outcome = evm.transact(evm.map_account(account), target, calldata, gas)
        if not outcome.ok:
            raise self.Reverted(outcome.output)
        return outcome.output
