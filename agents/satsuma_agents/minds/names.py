"""Finds a mind from the name that a user gives it."""

from satsuma_agents.minds.mind import Mind, MindError
from satsuma_agents.minds.rules import RulesMind
from satsuma_agents.minds.settings import MindSettings


def mind_named(name: str, settings: MindSettings) -> Mind:
    if name == "rules":
        return RulesMind()
    raise MindError(f"there is no mind named {name!r}")
