"""What the seats are shown of a proposal: its calls decoded, its documents, and its simulated effects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from satsuma_agents.building.abi import Entry
from satsuma_agents.building.errors import clipped
from satsuma_agents.building.release import Release
from satsuma_agents.loop.history import History
from satsuma_agents.loop.records import read_case
from satsuma_agents.loop.situation import read_charter, read_situation
from satsuma_agents.roles.seats import Attachment, DecodedCall, Effect, SeatBrief, Simulation
from satsuma_agents.roles.situation import EarlierRefusal
from satsuma_runtime import (
    BadValue,
    Call,
    Chain,
    Event,
    Head,
    Log,
    Payload,
    Satsuma,
    Variant,
    abi,
    blake2_256,
    convert,
    from_hex,
    plain,
    to_hex,
)

MAX_ATTACHMENTS = 8
MAX_ATTACHMENT_CHARACTERS = 150_000
MAX_DESCRIPTION_CHARACTERS = 20_000
MAX_EFFECTS = 100

_CONTRACT_CALLS = ("EVM.call", "Governor.remote")
# The machinery of the vote and the bridge. It says nothing of this proposal, and names keys and nonces.
_UNSHOWN = ("System", "TransactionPayment", "Governor", "Ismp", "IsmpGrandpa", "Kpi")


@dataclass(frozen=True)
class Matter:
    """Something to vote on, whether or not it has been submitted yet."""

    subject: str
    case: bytes
    payload: Payload
    documents: tuple[bytes, ...] = ()
    """Those that the calls name and that may not be published yet."""
    own: bool = True
    """False if it came from whoever holds the proposer's key, and not from this loop's workstreams."""


def seat_brief(chain: Satsuma, remote: Chain, matter: Matter, head: Head, unproposed: Head) -> SeatBrief:
    """`unproposed` is a block at which the matter had not been submitted, from which to simulate it."""
    payload, case = matter.payload, read_case(matter.case)
    attached = _attachments(chain, matter, head)
    preview = chain.governor.preview(
        payload, remote, documents=attached, subject=matter.subject, at=unproposed
    )
    legend = _Legend(chain, head, attached)
    effects = [
        *legend.effects("satsuma", preview.events),
        *legend.effects("tangerine", preview.remote_events),
    ]
    refusals = History(chain).refusals(matter.subject, head)
    return SeatBrief(
        situation=read_situation(chain, head),
        buildable=[[claim.name for claim in each.provides] for each in read_charter(chain, head).components],
        drafted_here=matter.own,
        subject=matter.subject,
        title=clipped(case.title, 200),
        description=clipped(case.description, MAX_DESCRIPTION_CHARACTERS),
        calls=[legend.call(each) for each in payload.calls],
        follow_up=[legend.call(each) for each in payload.follow_up],
        completion=legend.show(payload.completion),
        attachments=[Attachment(hash=to_hex(blake2_256(each)), content=_readable(each)) for each in attached],
        simulation=Simulation(
            lands=preview.lands,
            failure=preview.reason or None,
            effects=effects[:MAX_EFFECTS],
            effects_left_out=max(0, len(effects) - MAX_EFFECTS),
        ),
        refusals=[EarlierRefusal(subject=matter.subject, reason=each.reason) for each in refusals],
    )


def _attachments(chain: Satsuma, matter: Matter, head: Head) -> list[bytes]:
    given = {blake2_256(each): each for each in matter.documents}
    named = dict.fromkeys(_hashes(matter.payload.calls + matter.payload.follow_up))
    found = [each for each in named if each in given or chain.registry.publication(each, head)]
    return [given[each] if each in given else chain.documents[each] for each in found[:MAX_ATTACHMENTS]]


def _hashes(value: object) -> Iterator[bytes]:
    match value:
        case bytes() if len(value) == 32:
            yield value
        case Call(arguments=inner) | Variant(value=inner):
            yield from _hashes(inner)
        case Mapping():
            yield from _hashes(tuple(value.values()))
        case tuple():
            for each in value:
                yield from _hashes(each)


def _release(content: bytes) -> Release | None:
    try:
        return Release.decode(content)
    except ValueError:
        return None


def _readable(content: bytes) -> str:
    release = _release(content)
    text = release.digest() if release else content.decode(errors="replace")
    return clipped(text, MAX_ATTACHMENT_CHARACTERS)


class _Legend:
    """Puts names to addresses, and ABIs to calls and logs.

    An attached release is the proposer's word, so it lends its ABIs, which a selector checks, and no names.
    """

    def __init__(self, chain: Satsuma, head: Head, attached: list[bytes]) -> None:
        charter, claims = read_charter(chain, head), chain.ledger.claims(head)
        self._names = {from_hex(each.address): each.name for each in charter.accounts}
        self._names |= {from_hex(each.address): each.name for each in charter.world}
        for claim in claims.values():
            self._names |= {each.address: f"{each.claim}.{each.name}" for each in claim.contracts}
        published = [
            chain.documents[each.release] for each in chain.ledger.builds(head).values() if each.release
        ]
        releases = filter(None, map(_release, published + attached))
        self._abi: list[Entry] = [
            *(entry for contract in charter.world for entry in contract.abi),
            *(entry for release in releases for contract in release.contracts for entry in contract.abi),
        ]

    def call(self, call: Call) -> DecodedCall:
        meaning = self._contract_call(call["input"]) if call.label in _CONTRACT_CALLS else None
        return DecodedCall(call=call.label, arguments=self._fields(call.arguments), contract_call=meaning)

    def effects(self, site: Literal["satsuma", "tangerine"], events: tuple[Event, ...]) -> Iterator[Effect]:
        for event in events:
            if event.pallet not in _UNSHOWN:
                name, fields = self._log(event) or (event.label, event.fields)
                yield Effect(chain=site, event=name, fields=self._fields(fields))

    def _contract_call(self, calldata: bytes) -> str:
        for entry in self._abi:
            if entry.type == "function" and entry.selector == calldata[:4]:
                try:
                    values = abi.decode_call(entry.signature, calldata)
                except BadValue:
                    continue
                return f"{entry.declaration} with {self.show(values)}"
        return "unknown"

    def _log(self, event: Event) -> tuple[str, Mapping[str, object]] | None:
        if event.label != "EVM.Log":
            return None
        log = convert(Log, event.fields)
        for entry in self._abi:
            if (fields := entry.read(log)) is not None:
                return f"{self.show(log.address)} emits {entry.name}", fields
        return None

    def _fields(self, fields: Mapping[str, object]) -> dict[str, JsonValue]:
        return {name: self.show(value) for name, value in fields.items()}

    def show(self, value: object) -> JsonValue:
        match plain(value):
            case bytes() as raw:
                return f"{to_hex(raw)} ({self._names[raw]})" if raw in self._names else to_hex(raw)
            case Call() as call:
                return self.call(call).model_dump(mode="json")
            case Variant(name, inner):
                return {name: self.show(inner)}
            case Mapping() as fields:
                return self._fields(fields)
            case tuple() as items:
                return [self.show(each) for each in items]
            case scalar:
                shown: JsonValue = scalar
                return shown
