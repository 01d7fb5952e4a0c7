"""Events, and when in a block they happened."""

from satsuma_pallets.primitives.types import H256, U32, Choice, Record


class Event(Record):
    """Something that a pallet reports. Declare each as a class nested in its pallet.

    As an annotation, `Event` stands for any event of the runtime.
    """


class Phase(Choice, path="frame_system::Phase"):
    """A stage of a block's execution."""


class ApplyExtrinsic(Phase, unnamed=True):
    index: U32


class Finalization(Phase):
    pass


class Initialization(Phase):
    pass


class EventRecord(Record, path="frame_system::EventRecord"):
    phase: Phase
    event: Event
    topics: list[H256]
