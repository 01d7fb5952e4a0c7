"""Amounts and durations as people write them."""

import re
from decimal import Decimal
from fractions import Fraction

DECIMALS = 18
UNIT: int = 10**DECIMALS
BPS = 10_000

_AMOUNT = re.compile(r"([0-9]{1,40}|[1-9][0-9]{0,2}([,_][0-9]{3}){1,12})(\.[0-9]{1,40})?")
_DURATION = re.compile(r"([0-9]{1,9}) ?([a-z]+)")
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3_600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
}


def parse_amount(written: object) -> int:
    """Whole tokens, such as `10_000`, `0.5` or `"1,000"`, in the token's smallest unit."""
    text = str(written).strip()
    if isinstance(written, bool) or not _AMOUNT.fullmatch(text):
        raise ValueError(f'{text!r} is not an amount: write one such as 1000, 0.5 or "1,000"')
    exact = Fraction(text.replace(",", "").replace("_", "")) * UNIT
    if exact.denominator != 1:
        raise ValueError(f"{text} has more than {DECIMALS} decimals")
    return exact.numerator


def parse_duration_s(written: object) -> int:
    found = _DURATION.fullmatch(str(written).strip().lower())
    if not found or found[2] not in _SECONDS:
        raise ValueError(f'{str(written)!r} is not a duration: write one such as "90 s" or "2 hours"')
    return int(found[1]) * _SECONDS[found[2]]


def show_amount(amount: int) -> str:
    return f"{Decimal(amount) / UNIT:,.2f}"


def show_duration(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
