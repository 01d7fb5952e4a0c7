"""Templates and their filters. Everything is escaped, and no filter returns markup."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from satsuma_explorer.follower import UNIT
from satsuma_explorer.messages import STEPS
from satsuma_explorer.site import SEATS, Site
from satsuma_explorer.values import Branch, Leaf, Presenter, shorten
from satsuma_runtime import Bounds, checksum, to_hex, to_ss58

STATIC = Path(__file__).with_name("static")


def environment(site: Site, href: Callable[[str], str | None]) -> Environment:
    """`href` turns a page's path into a link's target, or into None where there is nothing to link to."""

    def present(value: Any, chain: str = "satsuma", name: str = "") -> Leaf | Branch:
        return Presenter(site, chain).present(value, name)

    templates = Environment(
        loader=FileSystemLoader([Path(__file__).with_name("templates"), STATIC]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"site": site, "href": href, "present": present, "SEATS": SEATS, "STEPS": STEPS}
    templates.filters |= {
        "amount": amount,
        "checksum": checksum,
        "clock": lambda time_ms: duration(max(time_ms - site.start_ms, 0) // 1000),
        "duration": duration,
        "hex": to_hex,
        "number": "{:,}".format,
        "short": shorten,
        "spaced": lambda name: re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower(),
        "ss58": to_ss58,
        "target": target,
        "utc": lambda time_ms: f"{datetime.fromtimestamp(time_ms // 1000, UTC):%Y-%m-%d %H:%M:%S} UTC",
    }
    return templates


def amount(units: int) -> str:
    """Of a token with 18 decimals. An amount too small for two decimals is not shown as nothing."""
    tokens = Decimal(units) / UNIT
    return f"{tokens:,.2f}" if units == 0 or tokens >= Decimal("0.01") else f"{tokens:.2g}"


def duration(seconds: int) -> str:
    days, clock = seconds // 86_400, f"{seconds // 3600 % 24}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{days}d {clock}" if days else clock


def target(bounds: Bounds) -> str:
    if bounds.least is None:
        return "any value" if bounds.most is None else f"at most {bounds.most:,}"
    return f"at least {bounds.least:,}" if bounds.most is None else f"{bounds.least:,} to {bounds.most:,}"
