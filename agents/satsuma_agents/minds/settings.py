"""Which mind answers for which role, and within what limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from satsuma_agents.minds.mind import MindError


@dataclass(frozen=True)
class MindSettings:
    default: str = "rules"
    """The name of the mind for roles that have none of their own."""
    roles: Mapping[str, str] = field(default_factory=dict)
    max_cost_usd: Decimal = Decimal(25)
    """The cap on all that the journal has spent, in every process and across restarts."""
    daily: bool = False
    """Whether the cap is on any 24 hours instead."""
    prices: Mapping[str, str] = field(default_factory=dict)
    """By model: `INPUT/OUTPUT` or `INPUT/OUTPUT/CACHE_WRITE/CACHE_READ`, in USD a million tokens."""
    latency_s: Mapping[str, float] = field(default_factory=dict)
    """By role: the time on the caller's clock before an answer shows."""
    timeout_s: float = 1_800
    """The longest that one call may take."""
    patience_s: float = 24 * 3_600
    """The longest that one question waits for a busy provider."""

    def __post_init__(self) -> None:
        if not self.max_cost_usd.is_finite() or self.max_cost_usd < 0:
            raise MindError(
                f"the cost cap must be a finite amount of USD, 0 or more, not {self.max_cost_usd}"
            )

    @property
    def cap_window_s(self) -> int | None:
        return 86_400 if self.daily else None

    def mind_of(self, role: str) -> str:
        return self.roles.get(role, self.default)
