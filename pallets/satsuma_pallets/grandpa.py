"""Who finalises blocks. The node signs; other chains' light clients check against this set."""

from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Value
from satsuma_pallets.primitives.block import Consensus
from satsuma_pallets.primitives.justification import GRANDPA_ENGINE, Authority, ScheduledChange
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.primitives.types import U64, Bytes32
from satsuma_pallets.system import System


class Grandpa(Pallet):
    """The authorities whose precommits make a block final."""

    authorities = Value[list[tuple[Bytes32, U64]]]("Each voter's ed25519 key and voting weight.", default=[])
    current_set_id = Value[U64]("The number of this authority set. Each precommit signs it.", default=0)

    class NewAuthorities(Event):
        """Another set finalises the blocks after this one."""

        authority_set: list[tuple[Bytes32, U64]]

    def announce(self) -> None:
        """Begin a set of the authorities now stored. The old set vouches for it by finalising this block."""
        authorities = self.authorities.get()
        change = ScheduledChange([Authority(*each) for each in authorities], delay=0)
        self.runtime[System].deposit_log(Consensus(GRANDPA_ENGINE, encode(change)))
        self.current_set_id.put(self.current_set_id.get() + 1)
        self.emit(self.NewAuthorities(authorities))
