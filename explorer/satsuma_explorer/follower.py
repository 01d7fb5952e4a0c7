"""Reads both chains block by block, and files each event in the index under the tags that pages ask for.

| Tag | Files |
| --- | --- |
| a chain's name; `CHAIN LABEL` | Every event but the routine ones; those with one label |
| 20 or 32 bytes | The events that name this address, account, hash or commitment |
| `proposal 3`, `operation 0`, ... | The events of one subject. With a label after it, those of one kind. |
| `story`, `mark`, `message` | The timeline; what charts mark; each ISMP request |
| `message COMMITMENT` | The steps of one request, on both chains |
| `swap`, `swap 7`, `settled ADDRESS SEQ` | Every request of a mandate; one of them; an instruction's end |
| `policy OPERATION VERSION` | The event that adopted a policy |
"""

import re
import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from satsuma_explorer import mandate
from satsuma_explorer.contracts import Directory
from satsuma_explorer.documents import fetch_document
from satsuma_explorer.index import Index, Point, Tag
from satsuma_explorer.messages import STEPS
from satsuma_runtime import Address, Call, Chain, Event, Head, Reverted, RpcError, Satsuma, Variant

UNIT = 10**18
PRUNED = 4003
SUBJECTS = ("proposal", "operation", "review", "build", "product", "issue")
ROUTINE = frozenset({"System.ExtrinsicSuccess", "Utility.ItemCompleted", "Utility.BatchCompleted"})

_BLOCK_MS = 2_000
_TOLD_PALLETS = ("Governor", "Ledger", "Operations", "Reviews", "Products", "Issues", "Assessments", "Sudo")
_UNTOLD = (
    "Governor.Voted",
    "Ledger.Taken",
    "Ledger.Commissioned",
    "Ledger.InterfacePublished",
    "Issues.Described",
    "Products.Checked",
)
_DRILL = re.compile(rb"drill:([\w-]{1,40}):(start|end)")


@dataclass
class _Filing:
    """All that one block adds. It is gathered first, so that a link that drops leaves no half of a block."""

    events: list[tuple[Event, list[Tag]]] = field(default_factory=list)
    points: list[tuple[str, float | None]] = field(default_factory=list)
    counted: list[str] = field(default_factory=list)


class Follower:
    def __init__(self, home: Satsuma, remote: Chain, index: Index, directory: Directory) -> None:
        self._home, self._index, self._directory = home, index, directory
        self._chains = {"satsuma": home, "tangerine": remote}
        self._mandates: set[Address] = set()
        self._mandate_of: dict[int, Address] = {}
        self._charter: bytes | None = None
        self.reached = dict.fromkeys(self._chains, 0)
        """The last block of each chain that the index holds."""
        self.missed: dict[str, int] = {}
        """For a pruned chain, the last block that was gone before it could be read."""
        self.start_ms: int | None = None
        """A block's time before the first that was read. Genesis itself may have no time."""

    def advance(self, heads: Mapping[str, Head], budget_s: float) -> bool:
        """Read towards `heads` for about this long, and say whether they were reached."""
        deadline = time.monotonic() + budget_s
        if (charter := self._home.registry.charter(heads["satsuma"])) and charter != self._charter:
            self._directory.learn_charter(fetch_document(self._home, charter))
            self._charter = charter
        waiting: dict[str, Head] = {}
        while True:
            for name in self._chains:
                if name not in waiting and self.reached[name] < heads[name].number:
                    waiting[name] = self._next_block(name, heads[name])
            if not waiting:
                return True
            earliest = min(waiting, key=lambda name: waiting[name].time_ms)
            self._read(earliest, waiting.pop(earliest))
            if time.monotonic() >= deadline:
                return all(self.reached[name] >= head.number for name, head in heads.items())

    def _next_block(self, name: str, head: Head) -> Head:
        """The one after the last that was read, or else the oldest whose state the node still has."""
        chain, unread = self._chains[name], range(self.reached[name] + 1, head.number + 1)
        if block := _unpruned(chain, unread[0]):
            return block
        block = chain.head_at(unread[0] + bisect_left(unread, True, key=lambda n: bool(_unpruned(chain, n))))
        if chain is self._home:
            for number, build in self._home.ledger.builds(block).items():
                if build.release:
                    self._directory.learn_release(fetch_document(chain, build.release), number)
            self._find_mandates(block)
        self.reached[name] = self.missed[name] = block.number - 1
        return block

    def _read(self, name: str, block: Head) -> None:
        chain, filing = self._chains[name], _Filing()
        events = [event for event in chain.events(block) if event.label not in ROUTINE]
        hashes = chain.extrinsic_hashes(block) if events else ()
        signed = any(event.label == "TransactionPayment.TransactionFeePaid" for event in events)
        failed = {event.extrinsic for event in events if event.label == "System.ExtrinsicFailed"}
        for position, extrinsic in enumerate(chain.block(block).extrinsics if signed else ()):
            filing.events += _implied(extrinsic.call, position, position not in failed)
        for event in events:
            tags: list[Tag] = [name, f"{name} {event.label}", *_subjects(event), *_identifiers(event.fields)]
            if name == "satsuma":
                tags += self._at_home(event, block, filing)
            if event.label in STEPS:
                tags += [f"message {event['commitment'].hex()}", *["message"] * (event.name == "Request")]
            filing.events.append((event, tags))

        for position, digest in enumerate(hashes):
            self._index.add_extrinsic(digest, name, block.number, position)
        for event, tags in filing.events:
            self._index.add(name, block.number, block.time_ms, event, tags)
        for series, value in filing.points:
            self._index.add_point(series, Point(block.time_ms, value))
        for series in filing.counted:
            self._index.add_point(series, Point(block.time_ms, self._index.length(series) + 1))
        self.reached[name] = block.number
        if self.start_ms is None:
            self.start_ms = block.time_ms - _BLOCK_MS

    def _at_home(self, event: Event, block: Head, filing: _Filing) -> Iterator[Tag]:
        if (
            event.pallet in _TOLD_PALLETS
            and event.label not in _UNTOLD
            and event.fields.get("stage") != "Landing"
        ):
            yield "story"
        if event.label == "Operations.Amended" or (
            event.label == "Issues.Moved" and event["state"] == "Resolved"
        ):
            yield "mark"
        match event.label:
            case "Kpi.Changed":
                filing.points.append((f"kpi {event['name']}", event["value"] and float(event["value"])))
            case "Ledger.Deployed":
                self._directory.learn_release(fetch_document(self._home, event["release"]), event["build"])
                self._find_mandates(block)
            case "Operations.Opened" | "Operations.Amended":
                self._find_mandates(block)
                yield f"policy {event['operation']} {event.fields.get('policy_version', 1)}"
            case "Operations.Decided" if event["operation"] in self._mandate_of:
                yield self._mandate_of[event["operation"]]
            case "Products.Checked" if event["health"] == "Breached":
                yield "story"
            case "EVM.Log" if event["address"] in self._mandates:
                yield from self._of_mandate(event, block, filing)

    def _find_mandates(self, block: Head) -> None:
        """Anyone can deploy a contract that logs a swap. Only an operation's mandate counts."""
        for number, operation in self._home.operations.live(block).items():
            terms = operation.terms
            if found := self._home.ledger.contract(terms.mandate_claim, terms.mandate_contract, block):
                self._mandates.add(found.address)
                self._mandate_of[number] = found.address

    def _of_mandate(self, event: Event, block: Head, filing: _Filing) -> Iterator[Tag]:
        log = mandate.read_log(event)
        if log is None:
            return
        if result := mandate.result_of(log):
            filing.counted.append(result)
        if log.name == "Settled":
            yield f"settled {event['address'].hex()} {log.arguments['seq']}"
        elif log.name == "Recorded":
            filing.points.append(("price", self._price(event["address"], block)))
        else:
            filing.counted.append("swap")
            yield from ("swap", f"swap {self._index.length('swap') + filing.counted.count('swap')}")

    def _price(self, address: Address, block: Head) -> float | None:
        try:
            return int(self._home.evm.view(address, "price()(uint256)", at=block)) / UNIT or None
        except Reverted:
            return None


def _unpruned(chain: Chain, number: int) -> Head | None:
    try:
        return chain.head_at(number)
    except RpcError as error:
        if error.code != PRUNED:
            raise
        return None


def _subjects(event: Event) -> Iterator[str]:
    for name in SUBJECTS:
        if name in event.fields:
            yield from (f"{name} {event[name]}", f"{name} {event[name]} {event.label}")


def _identifiers(value: Any) -> Iterator[bytes]:
    match value:
        case bytes() if len(value) == 32 and value.startswith(bytes(12)):  # An address in a log's topic.
            if any(value[12:16]):
                yield value[12:]
        case bytes() if len(value) in (20, 32):
            yield value
        case Variant():
            yield from _identifiers(value.value)
        case Mapping() | tuple():
            for each in value.values() if isinstance(value, Mapping) else value:
                yield from _identifiers(each)


def _implied(call: Call, position: int, ok: bool) -> Iterator[tuple[Event, list[Tag]]]:
    """Events for what only a call tells: a contract that was called, and the text of a drill's mark."""
    if call.label == "EVM.call":
        fields = {"target": call["target"], "input": call["input"], "succeeded": ok}
        yield Event(call.pallet, call.name, fields, position), [call["target"]]
    elif call.label == "System.remark_with_event" and ok and (found := _DRILL.fullmatch(call["remark"])):
        fields = {"drill": found[1].decode(), "edge": found[2].decode()}
        yield Event("Drill", "Marked", fields, position), ["story", "mark"]
    elif call.label == "Utility.batch_all":
        for inner in call["calls"]:
            yield from _implied(inner, position, ok)
