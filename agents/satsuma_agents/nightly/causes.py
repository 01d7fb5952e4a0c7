"""Groups failures by their first error, so that one cause gets one fix."""

import re
from dataclasses import dataclass

from satsuma_agents.nightly.records import Check

EXCERPT_BEFORE, EXCERPT_AFTER, EXCERPT_TAIL = 40, 15, 15
MAX_LINE = 400

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Most telling first. A runner's own "ERROR: test_x" heading names a test, and not what went wrong in it.
_ERRORS = (
    re.compile(r"^(E\s+)?(\w+\.)+[A-Z]\w*(:\s|$)|\b\w*(Error|Exception)\b(:|$)|^E\s+\S|\bpanic(ked)?\b"),
    re.compile(r"\b(error|fatal)\b.{0,12}:", re.IGNORECASE),
    re.compile(r"fail|not ok|not found|no such", re.IGNORECASE),
)
_PARTICULARS = re.compile(r'"[^"]*"|\'[^\']*\'|`[^`]*`|\S*/\S+|0x[0-9a-f]+|\d+', re.IGNORECASE)


@dataclass(frozen=True)
class Cause:
    signature: str
    checks: list[Check]


def excerpt(output: str) -> str:
    """The lines around the first error, and the last few."""
    lines = _lines(output)
    at = _first_error(lines)
    start, end = max(at - EXCERPT_BEFORE, 0), at + EXCERPT_AFTER
    tail = lines[max(end, len(lines) - EXCERPT_TAIL) :]
    return "\n".join([*lines[start:end], *["[...]"] * (len(lines) - len(tail) > end), *tail])


def first_error(text: str) -> str:
    lines = _lines(text)
    return lines[_first_error(lines)].strip() if lines else ""


def signature(text: str) -> str:
    """The first error, without the names, paths and numbers by which one cause looks like many."""
    return " ".join(_PARTICULARS.sub("_", first_error(text)).split())


def group(checks: list[Check]) -> list[Cause]:
    """The causes of the red checks, the widest first."""
    grouped: dict[str, list[Check]] = {}
    for check in checks:
        if check.state == "red":
            grouped.setdefault(signature(check.excerpt), []).append(check)
    return sorted((Cause(*each) for each in grouped.items()), key=lambda cause: -len(cause.checks))


def _lines(output: str) -> list[str]:
    return [line[:MAX_LINE] for line in _COLOUR.sub("", output).splitlines() if line.strip()]


def _first_error(lines: list[str]) -> int:
    found = (index for pattern in _ERRORS for index, line in enumerate(lines) if pattern.search(line))
    return next(found, max(len(lines) - 1, 0))
