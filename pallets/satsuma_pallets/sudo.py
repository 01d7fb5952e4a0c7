"""Root, as one key."""

from satsuma_pallets.frame.calls import RuntimeCall, call
from satsuma_pallets.frame.errors import DispatchError, DispatchResult, Err, Error, Ok
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import ROOT, Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import OptionalValue
from satsuma_pallets.primitives.extrinsic import MultiAddress
from satsuma_pallets.primitives.types import AccountId, Record

OVERHEAD_WEIGHT = 5_000


class Sudo(Pallet):
    """One account may make calls as root, or as any other account.

    The extrinsic succeeds even where the inner call fails: read the result from the event.
    """

    class Genesis(Record):
        key: AccountId | None = None

    key = OptionalValue[AccountId]("The account that may act as root.")

    class Sudid(Event):
        """A call was made as root."""

        sudo_result: DispatchResult

    class KeyChanged(Event):
        """The key passed to another account."""

        old: AccountId | None
        new: AccountId

    class SudoAsDone(Event):
        """A call was made in an account's name."""

        sudo_result: DispatchResult

    RequireSudo = Error("The sender does not hold the sudo key.")

    @call(weight=lambda call: OVERHEAD_WEIGHT + call.weight)
    def sudo(self, origin: Origin, call: RuntimeCall) -> None:
        """Make a call as root."""
        self._ensure_key(origin)
        self.emit(self.Sudid(self._attempt(call, ROOT)))

    @call(weight=OVERHEAD_WEIGHT)
    def set_key(self, origin: Origin, new: MultiAddress) -> None:
        """Pass the key to another account."""
        self._ensure_key(origin)
        self.emit(self.KeyChanged(self.key.get(), new))
        self.key.put(new)

    @call(weight=lambda call, **_: OVERHEAD_WEIGHT + call.weight)
    def sudo_as(self, origin: Origin, who: MultiAddress, call: RuntimeCall) -> None:
        """Make a call as the account `who`."""
        self._ensure_key(origin)
        self.emit(self.SudoAsDone(self._attempt(call, Origin(who))))

    def on_genesis(self, genesis: Genesis) -> None:
        if genesis.key is not None:
            self.key.put(genesis.key)

    def _ensure_key(self, origin: Origin) -> None:
        if not origin.root and origin.ensure_signed() != self.key.get():
            raise self.RequireSudo()

    def _attempt(self, call: RuntimeCall, origin: Origin) -> DispatchResult:
        try:
            self.runtime.dispatch(call, origin)
        except DispatchError as error:
            return Err(error.failure)
        return Ok()
