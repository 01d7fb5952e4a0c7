"""Accounts, and the block that is being executed."""

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import DefaultMap, Hasher, Map, Value
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.types import H256, U32, U128, AccountId, Record


class AccountData(Record, path="pallet_balances::types::AccountData"):
    free: U128 = 0
    reserved: U128 = 0
    frozen: U128 = 0
    flags: U128 = 0


class AccountInfo(Record, path="frame_system::AccountInfo"):
    nonce: U32
    consumers: U32
    providers: U32
    sufficients: U32
    data: AccountData


class System(Pallet):
    """Accounts, and the block that is being executed."""

    account = DefaultMap[AccountId, AccountInfo](
        "Each account's nonce and balance.", default=AccountInfo(0, 0, 0, 0, AccountData())
    )
    number = Value[U32]("The number of the current block.", default=0)
    block_hash = Map[U32, H256]("The hashes of recent blocks.", Hasher.TWOX_64_CONCAT)

    class Remarked(Event):
        """An account left a remark."""

        sender: AccountId
        hash: H256

    @call(weight=5_000)
    def remark(self, origin: Origin, remark: bytes) -> None:
        """Put bytes in a block, and do nothing else."""

    @call(weight=5_000)
    def remark_with_event(self, origin: Origin, remark: bytes) -> None:
        """Put bytes in a block, and report their hash."""
        self.emit(self.Remarked(origin.ensure_signed(), blake2_256(remark)))
