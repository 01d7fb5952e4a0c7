"""Finds a mind from the name that a user gives it."""

from pathlib import Path

from satsuma_agents.minds.command import CommandMind
from satsuma_agents.minds.mind import Mind, MindError
from satsuma_agents.minds.replay import ReplayMind
from satsuma_agents.minds.rules import RulesMind
from satsuma_agents.minds.settings import MindSettings


def mind_named(name: str, settings: MindSettings) -> Mind:
    kind, _, detail = name.partition(":")
    match kind:
        case "rules" if not detail:
            return RulesMind()
        case "command" if detail.strip():
            return CommandMind(detail, settings.timeout_s)
        case "replay" if detail:
            return ReplayMind(Path(detail).expanduser())
        case "claude":
            return _claude(detail, settings)
    raise MindError(f"{name!r} is not a mind; use rules, claude[:MODEL[:EFFORT]], command:CMD or replay:RUN")


def _claude(detail: str, settings: MindSettings) -> Mind:
    try:
        from satsuma_agents.minds.claude import ClaudeMind
    except ImportError as error:
        raise MindError(f"the claude mind needs the package {error.name}; install satsuma again") from error
    model, _, effort = detail.partition(":")
    return ClaudeMind(model, effort, settings)
