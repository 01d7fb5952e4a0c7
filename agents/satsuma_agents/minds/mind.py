"""What every mind offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from decimal import Decimal
from threading import Event

from satsuma_agents.journal import Reply
from satsuma_agents.minds.question import Question


class MindError(Exception):
    """A mind is named or set up wrongly. The message gives the cause and the remedy in one line."""


class Mind(ABC):
    """Answers one question at a time, from any thread, and remembers nothing."""

    label: str
    """Names the mind, and its model if it has one, wherever its answers are shown."""

    @abstractmethod
    def preflight(self, roles: Collection[str]) -> None:
        """Raise `MindError` unless the mind can answer for these roles. Spends nothing."""

    @abstractmethod
    def reply(self, question: Question, stopping: Event) -> Reply:
        """Make one attempt, in bounded time. The caller validates the text and decides whether to retry."""

    def worst_cost_usd(self, question: Question) -> Decimal:
        """The most that `reply` can cost."""
        return Decimal(0)
