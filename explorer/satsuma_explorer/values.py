"""Any chain value or JSON, as a tree of texts and links. It needs no knowledge of the pallet."""

from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass
from itertools import islice
from typing import Any

from satsuma_explorer.contracts import Decoded
from satsuma_explorer.follower import SUBJECTS
from satsuma_explorer.site import Site
from satsuma_runtime import Call, Event, Log, Variant, abi, convert, to_hex, to_ss58
from satsuma_runtime.values import plain

MAX_DEPTH = 12
MAX_ITEMS = 200
MAX_TEXT = 20_000

_ACCOUNT_FIELDS = frozenset({"who", "from", "to", "dest", "account", "sender", "signer", "AccountId32"})
_REVERT_SELECTORS = (abi.selector("Error(string)"), abi.selector("Panic(uint256)"))


@dataclass(frozen=True, slots=True)
class Leaf:
    """`style` is a CSS class, and `full` the whole of a text that is shortened."""

    text: str
    style: str = ""
    path: str | None = None
    full: str | None = None


@dataclass(frozen=True, slots=True)
class Branch:
    title: str
    rows: list[tuple[str, "Leaf | Branch"]]


def shorten(text: str) -> str:
    return text if len(text) <= 20 else f"{text[:10]}…{text[-6:]}"


class Presenter:
    """Presents the values of one chain."""

    def __init__(self, site: Site, chain: str) -> None:
        self._site, self._chain = site, chain

    def present(self, value: Any, name: str = "", depth: int = 0) -> Leaf | Branch:
        """`name` is the field that holds the value, which tells an account from a hash."""
        match value:
            case Call() | Event() | Variant() | Decoded() | Mapping() | tuple() | list() if depth > MAX_DEPTH:
                return Leaf("(nested too deeply to show)", "quiet")
            case Call():
                return self._branch(value.label, value.arguments, depth)
            case Event():
                return self._event(value, depth)
            case Decoded():
                return self._branch(value.name, value.arguments, depth)
            case Variant("Substrate", bytes(state_machine)):
                return Leaf(f"SUBSTRATE-{state_machine.decode(errors='replace')}")
            case Variant(title, Mapping() as fields):
                return self._branch(title, fields, depth)
            case Variant(title, inner):
                return self._branch(title, {"": inner}, depth)
            case Mapping():
                return self._branch("", value, depth)
            case tuple() | list() if value:
                return self._rows("", [("", each) for each in value], depth)
            case bytes():
                return self._bytes(value, name, depth)
            case _ if is_dataclass(value):
                return self.present(plain(value), name, depth)
        return _scalar(value, name)

    def _event(self, event: Event, depth: int) -> Branch:
        if event.label == "EVM.Log" and (log := self._site.directory.log(convert(Log, event.fields))):
            return self._branch(log.name, {"contract": event["address"], **log.arguments}, depth)
        return self._branch(event.label, event.fields, depth)

    def _branch(self, title: str, fields: Mapping[str, Any], depth: int) -> Branch:
        return self._rows(title, list(fields.items()), depth)

    def _rows(self, title: str, items: list[tuple[str, Any]], depth: int) -> Branch:
        rows = [(name, self.present(each, name, depth + 1)) for name, each in islice(items, MAX_ITEMS)]
        if len(items) > MAX_ITEMS:
            rows.append(("", Leaf(f"and {len(items) - MAX_ITEMS:,} more", "quiet")))
        return Branch(title, rows)

    def _bytes(self, data: bytes, name: str, depth: int) -> Leaf | Branch:
        site, text = self._site, to_hex(data)
        if name == "input" and (call := site.directory.call(data)):
            return self.present(call, name, depth) if call.arguments else Leaf(f"{call.name}()", "code")
        if name in ("output", "detail") and (len(data) % 32 == 4 or data[:4] in _REVERT_SELECTORS):
            return _scalar(site.directory.revert(data), name)
        if len(data) == 20:
            return self._address(data)
        if len(data) == 32 and (name in _ACCOUNT_FIELDS or data in site.names):
            account = to_ss58(data)
            return Leaf(
                site.names.get(data, shorten(account)), "code", f"/{self._chain}/accounts/{account}", account
            )
        if len(data) == 32 and _words(data) is None:
            return Leaf(shorten(text), "code", self._page_of_hash(data, name), text)
        if (words := _words(data)) is not None:
            return _scalar(words, name)
        return Leaf(text if len(data) <= 256 else f"{text[:514]}… ({len(data):,} bytes)", "code")

    def _address(self, address: bytes) -> Leaf:
        text = to_hex(address)
        if known := self._site.directory.find(address, self._chain):
            return Leaf(known.deployment.name, "code", f"/{known.deployment.chain}/contracts/{text}", text)
        return Leaf(
            self._site.names.get(address, shorten(text)), "code", f"/{self._chain}/accounts/{text}", text
        )

    def _page_of_hash(self, digest: bytes, name: str) -> str | None:
        if name == "commitment":
            return f"/messages/{to_hex(digest)}"
        published = self._site.home.registry.publication(digest, self._site.at)
        return f"/documents/{to_hex(digest)}" if published else None


def _words(data: bytes) -> str | None:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    return text if text.replace("\n", "").isprintable() else None


def _scalar(value: Any, name: str) -> Leaf:
    match value:
        case None | "" | [] | ():
            return Leaf("none", "quiet")
        case bool():
            return Leaf("yes" if value else "no")
        case int() if name in SUBJECTS:
            return Leaf(str(value), "number", f"/{name}s/{value}")
        case int():
            return Leaf(f"{value:,}", "number")
    text = str(value)
    return Leaf(text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… ({len(text):,} characters)", "text")
