"""Who finalises blocks. The node signs; other chains' light clients check against this set."""

from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Value
from satsuma_pallets.primitives.types import U64, Bytes32


class Grandpa(Pallet):
    """The authorities whose precommits make a block final."""

    authorities = Value[list[tuple[Bytes32, U64]]]("Each voter's ed25519 key and voting weight.", default=[])
    current_set_id = Value[U64]("The number of this authority set. Each precommit signs it.", default=0)
