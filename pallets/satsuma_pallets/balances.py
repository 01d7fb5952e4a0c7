"""The native token.

The existential deposit is zero and no account is ever reaped, so a nonce is never reset and an old
extrinsic can never be replayed. The balances always sum to `total_issuance`.
"""

from dataclasses import field

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Value
from satsuma_pallets.primitives.extrinsic import MultiAddress
from satsuma_pallets.primitives.types import U128, AccountId, Compact128, Record
from satsuma_pallets.system import System

TRANSFER_WEIGHT = 10_000


class Balances(Pallet):
    """The native token, in which fees are paid."""

    class Genesis(Record):
        balances: list[tuple[AccountId, U128]] = field(default_factory=list)

    existential_deposit = Constant[U128]("The least balance that an account may hold.", 0)

    total_issuance = Value[U128]("The sum of all balances.", default=0)

    class Transfer(Event):
        """Tokens moved."""

        from_: AccountId
        to: AccountId
        amount: U128

    class BalanceSet(Event):
        """Root set a balance."""

        who: AccountId
        free: U128

    InsufficientBalance = Error("The balance is too low.")
    IssuanceOverflow = Error("The total issuance would not fit 128 bits.")

    @call(weight=TRANSFER_WEIGHT)
    def transfer_allow_death(self, origin: Origin, dest: MultiAddress, value: Compact128) -> None:
        """Send tokens to an account."""
        self.transfer(origin.ensure_signed(), dest, value)

    @call(weight=TRANSFER_WEIGHT)
    def transfer_keep_alive(self, origin: Origin, dest: MultiAddress, value: Compact128) -> None:
        """The same as `transfer_allow_death`, since no account is reaped."""
        self.transfer(origin.ensure_signed(), dest, value)

    @call(weight=TRANSFER_WEIGHT)
    def transfer_all(self, origin: Origin, dest: MultiAddress, keep_alive: bool) -> None:
        """Send all that is left after the fee. `keep_alive` makes no difference."""
        source = origin.ensure_signed()
        self.transfer(source, dest, self.free(source))

    @call(weight=TRANSFER_WEIGHT)
    def force_transfer(
        self, origin: Origin, source: MultiAddress, dest: MultiAddress, value: Compact128
    ) -> None:
        """Move anyone's tokens. Root only."""
        origin.ensure_root()
        self.transfer(source, dest, value)

    @call(weight=TRANSFER_WEIGHT)
    def force_set_balance(self, origin: Origin, who: MultiAddress, new_free: Compact128) -> None:
        """Set a balance, minting or burning the difference. Root only."""
        origin.ensure_root()
        self.burn(who, self.free(who))
        self.mint(who, new_free)
        self.emit(self.BalanceSet(who, new_free))

    def on_genesis(self, genesis: Genesis) -> None:
        for who, amount in genesis.balances:
            if who in self.runtime[System].account:
                raise ValueError(f"account 0x{who.hex()} is listed twice")
            self.mint(who, amount)

    def free(self, who: bytes) -> int:
        return self.runtime[System].account.get(who).data.free

    def transfer(self, source: bytes, dest: bytes, amount: int) -> None:
        self._add(source, -amount)
        self._add(dest, amount)
        self.emit(self.Transfer(source, dest, amount))

    def mint(self, who: bytes, amount: int) -> None:
        issuance = self.total_issuance.get() + amount
        if issuance >> 128:
            raise self.IssuanceOverflow()
        self._add(who, amount)
        self.total_issuance.put(issuance)

    def burn(self, who: bytes, amount: int) -> None:
        self._add(who, -amount)
        self.total_issuance.put(self.total_issuance.get() - amount)

    def _add(self, who: bytes, change: int) -> None:
        accounts = self.runtime[System].account
        info = accounts.get(who)
        if info.data.free + change < 0:
            raise self.InsufficientBalance(f"the account holds {info.data.free} and needs {-change}")
        info.data.free += change
        accounts.put(who, info)
