"""What a model's tokens cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from satsuma_agents.journal import Tokens
from satsuma_agents.minds.mind import MindError

KNOWN_PRICES = {
    "claude-fable-5-1": "10/50/12.5/0.25",
    "claude-fable-5": "10/50",
    "claude-opus-5-5": "4/20",
    "claude-opus-5": "5/25",
    "claude-opus-4-8": "5/25",
    "claude-opus-4-7": "5/25",
    "claude-opus-4-6": "5/25",
    "claude-sonnet-5-5": "2/10",
    "claude-sonnet-5": "2/10",
    "claude-sonnet-4-6": "3/15",
    "claude-haiku-4-5": "1/5",
}
CACHE_WRITE_FACTOR = Decimal("1.25")
CACHE_READ_FACTOR = Decimal("0.1")


@dataclass(frozen=True)
class Price:
    """USD for a million tokens of each kind."""

    input: Decimal
    output: Decimal
    cache_write: Decimal
    cache_read: Decimal

    def of(self, tokens: Tokens) -> Decimal:
        return (
            tokens.input * self.input
            + tokens.output * self.output
            + tokens.cache_write * self.cache_write
            + tokens.cache_read * self.cache_read
        ) / 1_000_000

    def at_most(self, input_tokens: int, output_tokens: int) -> Decimal:
        dearest = max(self.input, self.cache_write, self.cache_read)
        return (input_tokens * dearest + output_tokens * self.output) / 1_000_000


def model_id(name: str) -> str:
    """Adds the `claude-` that a name such as `opus-5-5` leaves out."""
    return f"claude-{name}" if re.match(r"(fable|haiku|mythos|opus|sonnet)-", name) else name


def price_of(model: str, given: Mapping[str, str]) -> Price:
    prices = KNOWN_PRICES | {model_id(name): price for name, price in given.items()}
    text = prices.get(model, prices.get(re.sub(r"-\d{8}$", "", model)))
    if text is None:
        raise MindError(
            f"no price is known for {model}, so the cost cap could not hold; "
            f"add --price {model}=INPUT/OUTPUT, in USD a million tokens"
        )
    parts = text.split("/")
    if len(parts) not in (2, 4) or not all(re.fullmatch(r"\d{1,5}(\.\d{1,6})?", part) for part in parts):
        raise MindError(
            f"the price {text!r} for {model} is not INPUT/OUTPUT or INPUT/OUTPUT/CACHE_WRITE/CACHE_READ, "
            "such as 4/20"
        )
    rates = [Decimal(part) for part in parts]
    if len(rates) == 2:
        rates += [rates[0] * CACHE_WRITE_FACTOR, rates[0] * CACHE_READ_FACTOR]
    return Price(*rates)
