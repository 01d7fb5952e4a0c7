"""Blocks, extrinsics and events of either chain. All that these know comes from the metadata."""

from dataclasses import dataclass

from satsuma_explorer.pages import CHAIN, NUMBER, Missing, Values, Visit, page
from satsuma_runtime import Event, Extrinsic, Head

_LATEST_EVENTS = 8


@dataclass(frozen=True)
class BlockSummary:
    head: Head
    extrinsics: int
    events: int


@dataclass(frozen=True)
class Applied:
    """An extrinsic, with what became of it."""

    position: int
    extrinsic: Extrinsic
    events: list[Event]

    @property
    def error(self) -> str | None:
        return next((e["dispatch_error"] for e in self.events if e.label == "System.ExtrinsicFailed"), None)


@page(f"/{CHAIN}")
def blocks(visit: Visit) -> Values:
    def summarise(number: int) -> BlockSummary:
        head = visit.chain.head_at(number)
        events = visit.chain.events(head)
        return BlockSummary(head, len({each.extrinsic for each in events} - {None}), len(events))

    return {
        "blocks": visit.numbered(range(visit.head.number + 1), lambda numbers: list(map(summarise, numbers))),
        "entries": visit.site.index.latest(visit.parts["chain"], _LATEST_EVENTS),
        "name": visit.chain.rpc("system_chain"),
    }


@page(f"/{CHAIN}/events")
def events(visit: Visit) -> Values:
    label = visit.query.get("label", "").strip()
    return {"label": label, "entries": visit.entries(f"{visit.parts['chain']} {label}".strip())}


@page(f"/{CHAIN}/blocks/{NUMBER}")
def block(visit: Visit) -> Values:
    head = _head(visit)
    body, emitted = visit.chain.block(head), visit.chain.events(head)

    def read(positions: range) -> list[Applied]:
        return [Applied(n, body.extrinsics[n], [e for e in emitted if e.extrinsic == n]) for n in positions]

    return {
        "block": body,
        "applied": visit.numbered(range(len(body.extrinsics)), read),
        "hooks": [event for event in emitted if event.extrinsic is None],
    }


@page(f"/{CHAIN}/blocks/{NUMBER}/{{position:[0-9]{{1,9}}}}")
def extrinsic(visit: Visit) -> Values:
    head, position = _head(visit), int(visit.parts["position"])
    extrinsics = visit.chain.block(head).extrinsics
    if position >= len(extrinsics):
        raise Missing(f"Block {head.number} has no extrinsic {position}.")
    emitted = [event for event in visit.chain.events(head) if event.extrinsic == position]
    return {"head": head, "applied": Applied(position, extrinsics[position], emitted)}


def _head(visit: Visit) -> Head:
    if visit.number > visit.head.number:
        raise Missing(f"There is no block {visit.number} yet. The latest is {visit.head.number}.")
    return visit.chain.head_at(visit.number)
