"""Options that several commands take."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from satsuma_lab.commands import Mistake

if TYPE_CHECKING:
    from satsuma_lab.run_folder import Minds

SATSUMA_URL = "ws://127.0.0.1:9944"
TANGERINE_URL = "ws://127.0.0.1:9945"

SatsumaUrl = Annotated[
    str, Option("--satsuma", metavar="URL", envvar="SATSUMA_URL", help="A node of Satsuma.")
]
TangerineUrl = Annotated[
    str, Option("--tangerine", metavar="URL", envvar="TANGERINE_URL", help="A node of tangerine.")
]
Keys = Annotated[Path, Option("--keys", metavar="DIR", help="The folder of this actor's key files.")]
Mind = Annotated[
    str | None,
    Option(
        "--mind",
        metavar="MIND",
        help="rules (the default, not a model), claude[:MODEL[:EFFORT]], command:CMD or replay:RUN.",
    ),
]
Roles = Annotated[
    list[str] | None, Option("--role", metavar="ROLE=MIND", help="Another mind for one role. Repeatable.")
]
MaxCost = Annotated[
    str | None,
    Option("--max-cost", metavar="USD", help="Stop before minds cost more than this. By default, 25."),
]
Prices = Annotated[
    list[str] | None,
    Option("--price", metavar="MODEL=IN/OUT", help="A model's price, in USD a million tokens. Repeatable."),
]
Delays = Annotated[
    list[str] | None,
    Option("--delay", metavar="ROLE=SECONDS", help="Hold a role's answers back, for a drill. Repeatable."),
]
Forever = Annotated[
    bool, Option("--forever", help="Go on after the key results are met. --max-cost then caps each day.")
]
NotifyCommand = Annotated[
    str | None,
    Option("--notify-command", metavar="CMD", help="Run this, with JSON as its input, on each concern."),
]
NotifyWebhook = Annotated[
    str | None, Option("--notify-webhook", metavar="URL", help="POST the same JSON here.")
]
Github = Annotated[
    str | None,
    Option(
        "--github",
        metavar="ORG",
        help="Also keep each product in a private repository there. Needs GITHUB_TOKEN.",
    ),
]


def choose_minds(
    base: "Minds", mind: str | None, roles: list[str] | None, max_cost: str | None, prices: list[str] | None
) -> "Minds":
    """`base`, changed by whichever options were given."""
    return base.model_copy(
        update={
            "default": base.default if mind is None else mind,
            "roles": base.roles
            | {role.replace("-", "_"): m for role, m in _pairs("--role", "ROLE=MIND", roles)},
            "prices": base.prices | dict(_pairs("--price", "MODEL=IN/OUT", prices)),
            "max_cost_usd": base.max_cost_usd if max_cost is None else _dollars(max_cost),
        }
    )


def choose_delays(delays: list[str] | None) -> dict[str, float]:
    try:
        return {role.replace("-", "_"): float(s) for role, s in _pairs("--delay", "ROLE=SECONDS", delays)}
    except ValueError:
        raise Mistake("--delay needs a number of seconds: write one such as skeptical_seat=150") from None


def _pairs(option: str, form: str, given: list[str] | None) -> list[tuple[str, str]]:
    pairs = [each.partition("=")[::2] for each in given or ()]
    for text, pair in zip(given or (), pairs, strict=True):
        if not all(pair):
            raise Mistake(f"{option} {text} is incomplete: write {form}")
    return pairs


def _dollars(text: str) -> Decimal:
    try:
        amount = Decimal(text.removeprefix("$"))
        if amount.is_finite() and amount >= 0:
            return amount
    except InvalidOperation:
        pass
    raise Mistake(f"--max-cost {text} is not an amount of USD: write one such as 25 or 0.50")
