"""Fees for signed extrinsics. Prices are fixed, and fees and tips are burned."""

from satsuma_pallets.balances import Balances
from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.limits import BASE_EXTRINSIC_WEIGHT
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError
from satsuma_pallets.primitives.types import U128, AccountId, Record

GWEI = 10**9


class InclusionFee(Record, path="pallet_transaction_payment::types::InclusionFee"):
    base_fee: U128
    len_fee: U128
    adjusted_weight_fee: U128

    @property
    def total(self) -> int:
        return self.base_fee + self.len_fee + self.adjusted_weight_fee


class TransactionPayment(Pallet):
    """A signer pays for the declared weight before the call, and gets back what the call did not use."""

    fee_per_gas = Constant[U128]("The fee for each unit of weight.", GWEI)
    fee_per_byte = Constant[U128]("The fee for each byte of an extrinsic.", 16 * GWEI)

    class TransactionFeePaid(Event):
        """An account paid for an extrinsic. `actual_fee` includes the tip."""

        who: AccountId
        actual_fee: U128
        tip: U128

    def inclusion_fee(self, weight: int, length: int) -> InclusionFee:
        per_gas = self.fee_per_gas.value
        return InclusionFee(
            BASE_EXTRINSIC_WEIGHT * per_gas, length * self.fee_per_byte.value, weight * per_gas
        )

    def withdraw(self, who: bytes, fee: int) -> None:
        try:
            self.runtime[Balances].burn(who, fee)
        except DispatchError:
            raise unaffordable(fee) from None

    def settle(self, who: bytes, withdrawn: int, unused_weight: int, tip: int) -> None:
        balances = self.runtime[Balances]
        refund = unused_weight * self.fee_per_gas.value
        if refund:
            balances.mint(who, refund)
        self.emit(self.TransactionFeePaid(who, withdrawn - refund, tip))


def unaffordable(fee: int) -> TransactionValidityError:
    return TransactionValidityError(Invalid.Payment, f"the signer cannot pay a fee of {fee}")
