"""Accounts, and the block that is being executed."""

from enum import IntEnum

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Failure
from satsuma_pallets.frame.events import Event, EventRecord
from satsuma_pallets.frame.limits import (
    BLOCK_LENGTH,
    BLOCK_WEIGHTS,
    BlockLength,
    BlockWeights,
    DispatchClass,
    WireWeight,
)
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.storage import Constant, DefaultMap, Hasher, Map, Value
from satsuma_pallets.frame.version import CODE_KEY, RuntimeVersion
from satsuma_pallets.primitives import ss58
from satsuma_pallets.primitives.block import Digest, DigestItem
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.types import H256, U16, U32, U128, AccountId, Record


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


class Pays(IntEnum):
    """Whether an extrinsic paid a transaction fee."""

    Yes = 0
    No = 1


class DispatchInfo(Record, path="frame_support::dispatch::DispatchInfo"):
    weight: WireWeight
    class_: DispatchClass
    pays_fee: Pays


class System(Pallet):
    """Accounts, and the block that is being executed."""

    block_weights = Constant[BlockWeights]("The weight that fits in a block.", BLOCK_WEIGHTS)
    block_length = Constant[BlockLength]("The bytes of extrinsics that fit in a block.", BLOCK_LENGTH)
    block_hash_count = Constant[U32]("How many block hashes are kept: the longest usable era.", 4096)
    version = Constant[RuntimeVersion]("The runtime's name and versions.", RuntimeVersion.of(""))
    ss58_prefix = Constant[U16]("The network prefix of addresses.", ss58.PREFIX, name="SS58Prefix")

    account = DefaultMap[AccountId, AccountInfo](
        "Each account's nonce and balance.", default=AccountInfo(0, 0, 0, 0, AccountData())
    )
    number = Value[U32]("The number of the current block.", default=0)
    block_hash = Map[U32, H256]("The hashes of recent blocks, and of genesis.", Hasher.TWOX_64_CONCAT)
    digest = Value[Digest]("The digest of the current block, before its seal.", default=Digest([]))
    events = Value[list[EventRecord]]("The events of the current block, written as it ends.", default=[])

    class ExtrinsicSuccess(Event):
        """An extrinsic succeeded."""

        dispatch_info: DispatchInfo

    class ExtrinsicFailed(Event):
        """An extrinsic failed. It used its nonce and paid its fee, and did nothing else."""

        dispatch_error: Failure
        dispatch_info: DispatchInfo

    class Remarked(Event):
        """An account left a remark."""

        sender: AccountId
        hash: H256

    def __init__(self, runtime: Runtime, index: int) -> None:
        super().__init__(runtime, index)
        self.version.value = runtime.version

    @call(weight=5_000)
    def remark(self, origin: Origin, remark: bytes) -> None:
        """Put bytes in a block, and do nothing else."""

    @call(weight=5_000)
    def remark_with_event(self, origin: Origin, remark: bytes) -> None:
        """Put bytes in a block, and report their hash."""
        self.emit(self.Remarked(origin.ensure_signed(), blake2_256(remark)))

    def on_genesis(self, genesis: Pallet.Genesis) -> None:
        self.runtime.state.put(CODE_KEY, self.runtime.version.code)

    def on_initialize(self) -> None:
        self.digest.remove()

    def follow(self, parent_number: int, parent_hash: bytes) -> None:
        """Move on to the child of that block."""
        self.number.put(parent_number + 1)
        self.block_hash.put(parent_number, parent_hash)
        expired = parent_number - self.block_hash_count.value
        if expired > 0:
            self.block_hash.remove(expired)

    def deposit_log(self, item: DigestItem) -> None:
        """Add an item to this block's header."""
        self.digest.put(Digest([*self.digest.get().logs, item]))

    def nonce(self, who: bytes) -> int:
        return self.account.get(who).nonce

    def set_nonce(self, who: bytes, nonce: int) -> None:
        info = self.account.get(who)
        info.nonce = nonce
        self.account.put(who, info)
