"""The chain's clock."""

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Value
from satsuma_pallets.primitives.types import U64, Compact64, Record

START_OF_2025_MS = 1_735_689_600_000


class Timestamp(Pallet):
    """The time of each block, which its author sets in the block's first extrinsic."""

    class Genesis(Record):
        now: U64 = START_OF_2025_MS

    minimum_period = Constant[U64]("The least time between two blocks, in milliseconds.", 1)

    now = Value[U64]("The time of the current block, in milliseconds since 1970.", default=0)

    TooEarly = Error("A block's time must be later than its parent's.")

    @call(weight=1_000)
    def set(self, origin: Origin, now: Compact64) -> None:
        """Set the block's time. This is an inherent: it cannot be submitted."""
        origin.ensure_none()
        if now < self.now.get() + self.minimum_period.value:
            raise self.TooEarly(f"{now} ms is not after {self.now.get()} ms")
        self.now.put(now)

    def on_genesis(self, genesis: Genesis) -> None:
        self.now.put(genesis.now)

    def now_s(self) -> int:
        return self.now.get() // 1000
