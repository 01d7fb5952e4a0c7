"""Minds answer a role's briefs. Actors reach them through one `Adviser`."""

from satsuma_agents.minds.adviser import Adviser, preflight
from satsuma_agents.minds.consultation import Answered, BudgetSpent, Unanswered
from satsuma_agents.minds.mind import MindError
from satsuma_agents.minds.settings import MindSettings

__all__ = ["Adviser", "Answered", "BudgetSpent", "MindError", "MindSettings", "Unanswered", "preflight"]
