"""Who authors each block. The node signs; this pallet says whose turn it is."""

from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Value
from satsuma_pallets.primitives.block import Consensus, PreRuntime
from satsuma_pallets.primitives.codec import uint
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.primitives.types import U64, Bytes32, Choice
from satsuma_pallets.system import System

AURA_ENGINE = b"aura"


class AuraLog(Choice):
    """What a header's `aura` consensus digest can announce."""


class AuthoritiesChange(AuraLog, index=1):
    authorities: list[Bytes32]


class Aura(Pallet):
    """Authorities author blocks in turn. Slots count blocks, not time: block n is in slot n."""

    slot_duration = Constant[U64]("The usual time between two blocks, in milliseconds.", 2_000)

    authorities = Value[list[Bytes32]]("The sr25519 keys that seal blocks, in turn.", default=[])

    def on_initialize(self) -> None:
        system = self.runtime[System]
        system.deposit_log(PreRuntime(AURA_ENGINE, uint(64).encode(system.number.get())))

    def author(self, slot: int) -> bytes | None:
        """The key that must seal the block in `slot`."""
        authorities = self.authorities.get()
        return authorities[slot % len(authorities)] if authorities else None

    def announce(self) -> None:
        """Say in this block's header that the authorities now stored seal the blocks after it."""
        change = AuthoritiesChange(self.authorities.get())
        self.runtime[System].deposit_log(Consensus(AURA_ENGINE, encode(change)))
