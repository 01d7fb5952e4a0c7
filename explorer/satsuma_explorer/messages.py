"""A message's path across both chains, put together from the events that name its commitment."""

from dataclasses import dataclass

from satsuma_explorer.index import Entry, Index
from satsuma_runtime import Hash

STEPS = {
    "Ismp.Request": "sent",
    "Ismp.CallbackFailed": "callback failed",
    "Ismp.PostRequestHandled": "delivered",
    "Ismp.GetRequestHandled": "answered",
    "Ismp.PostRequestAcknowledged": "acknowledged",
    "Ismp.PostRequestTimeoutHandled": "timed out",
    "Ismp.GetRequestTimeoutHandled": "timed out",
}
HANDLINGS = STEPS.keys() - {"Ismp.Request"}

_MAX_STEPS = 10


@dataclass(frozen=True)
class Message:
    commitment: Hash
    steps: list[Entry]

    @property
    def sent(self) -> Entry:
        return self.steps[0]

    @property
    def status(self) -> str:
        return "in flight" if len(self.steps) == 1 else STEPS[self.steps[-1].event.label]

    @property
    def delivery(self) -> Entry | None:
        return next((each for each in self.steps if each.event.label == "Ismp.PostRequestHandled"), None)


def read_message(index: Index, commitment: Hash) -> Message | None:
    """Its first steps and its last: a callback may fail any number of times in between."""
    tag, order = f"message {commitment.hex()}", list(STEPS)
    found = {each.id: each for each in (*index.earliest(tag, _MAX_STEPS), *index.latest(tag, _MAX_STEPS))}
    # The two clocks may differ, so the order is that of the protocol, and only then that of the index.
    steps = sorted(found.values(), key=lambda each: (order.index(each.event.label), each.id))
    return Message(commitment, steps) if steps and steps[0].event.label == "Ismp.Request" else None


def effects_of(index: Index, handling: Entry) -> list[Entry]:
    """What a delivery or a timeout did: the events between the last message's handling and its own."""
    effects: list[Entry] = []
    for entry in index.beside(handling):
        if entry.id == handling.id:
            break
        if entry.event.label in HANDLINGS or entry.event.pallet == "IsmpGrandpa":
            effects.clear()
        else:
            effects.append(entry)
    return effects


def cause_of(index: Index, entry: Entry) -> Message | None:
    """The message whose delivery or timeout emitted this event."""
    handling = index.following(entry, HANDLINGS)
    return read_message(index, handling.event["commitment"]) if handling else None
