"""The pages. Each is a function from a visit to the values that its template needs.

A new page is one function under `@page`, in a module of this package, and one template.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from satsuma_explorer.index import NEWEST, Entry, Tag
from satsuma_explorer.site import Site
from satsuma_runtime import Chain, Head, from_hex

T = TypeVar("T")

PAGE_SIZE = 25
CHAIN = "{chain:satsuma|tangerine}"
NUMBER = "{number:[0-9]{1,9}}"
HASH = "{hash:0x[0-9a-fA-F]{64}}"


class Missing(Exception):
    """What the address names does not exist. The message is a sentence for the visitor."""


class Moved(Exception):
    """The answer is on another page, whose path is the message."""


@dataclass(frozen=True)
class Listing(Generic[T]):
    """One page of a long list. `older` and `newest` are query strings, or None at that end of it."""

    items: list[T]
    older: str | None
    newest: str | None


@dataclass(frozen=True)
class Visit:
    site: Site
    parts: Mapping[str, str]
    query: Mapping[str, str]

    @property
    def chain(self) -> Chain:
        return self.site.chains[self.parts["chain"]]

    @property
    def head(self) -> Head:
        return self.site.heads[self.parts["chain"]]

    @property
    def number(self) -> int:
        return int(self.parts["number"])

    @property
    def hash(self) -> bytes:
        return from_hex(self.parts["hash"])

    def whole_number(self, name: str, default: int) -> int:
        text = self.query.get(name, "").strip()
        if text and not (text.isascii() and text.isdecimal() and len(text) < 19):
            raise Missing(f"“{text[:80]}” is not a whole number, which “{name}” must be.")
        return int(text) if text else default

    def entries(self, tag: Tag) -> Listing[Entry]:
        """A page of the entries with this tag, newest first."""
        found = self.site.index.latest(tag, PAGE_SIZE + 1, self.whole_number("before", NEWEST))
        return self._listing(found[:PAGE_SIZE], found[PAGE_SIZE - 1].id if len(found) > PAGE_SIZE else None)

    def numbered(self, numbers: range, read: Callable[[range], list[T]]) -> Listing[T]:
        """A page of things that are numbered, highest first."""
        left = range(numbers.start, min(numbers.stop, self.whole_number("before", numbers.stop)))
        shown = left[::-1][:PAGE_SIZE]
        return self._listing(read(shown), shown[-1] if len(left) > PAGE_SIZE else None)

    def _listing(self, items: list[T], before: int | None) -> Listing[T]:
        kept = {name: value for name, value in self.query.items() if name != "before"}
        older = None if before is None else f"?{urlencode({**kept, 'before': before})}"
        return Listing(items, older, f"?{urlencode(kept)}" if "before" in self.query else None)


Values = dict[str, Any]
Reader = Callable[[Visit], Values]


@dataclass(frozen=True)
class Page:
    route: str
    template: str
    read: Reader


_PAGES: list[Page] = []


def page(route: str) -> Callable[[Reader], Reader]:
    """Serve the function's values at `route`, through the template that has its name."""

    def register(read: Reader) -> Reader:
        _PAGES.append(Page(route, f"{read.__name__}.html", read))
        return read

    return register


def all_pages() -> list[Page]:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return _PAGES


def existing(found: T | None, what: str) -> T:
    if found is None:
        raise Missing(f"There is no {what}.")
    return found
