"""The one object through which actors ask minds."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from satsuma_agents.jobs import Jobs
from satsuma_agents.journal import FILE_NAME, Journal
from satsuma_agents.minds.consultation import Answered, Consultations, Unanswered
from satsuma_agents.minds.mind import Mind, MindError
from satsuma_agents.minds.names import mind_named
from satsuma_agents.minds.question import Question
from satsuma_agents.minds.settings import MindSettings
from satsuma_agents.roles import Answer, Brief, Role

TRANSCRIPTS = "minds"


class Adviser:
    """Asks each role's mind, keeping the journal and the transcripts in `folder`.

    `minds` gives roles a `Mind` of the caller's own making, in place of the one that `settings` names.
    """

    def __init__(
        self,
        folder: Path,
        jobs: Jobs,
        settings: MindSettings | None = None,
        minds: Mapping[str, Mind] | None = None,
    ) -> None:
        self._settings = settings = settings or MindSettings()
        self._named = _minds_of(settings)
        self._given = minds or {}
        self.jobs = jobs
        self.journal = Journal(folder / FILE_NAME)
        self._consultations = Consultations(self.journal, folder / TRANSCRIPTS, settings, jobs.stopping)

    def ask(
        self, role: Role[Brief, Answer], brief: Brief, now_s: float
    ) -> Answered[Answer] | Unanswered | None:
        """Start or poll a question; None while it is pending. Raises `BudgetSpent` at the cost cap."""
        key = (role.name, Question(role, brief).brief_hash)
        latency_s = self._settings.latency_s.get(role.name, 0)
        return self.jobs.run(key, lambda: self.consult(role, brief), now_s, latency_s)

    def consult(self, role: Role[Brief, Answer], brief: Brief) -> Answered[Answer] | Unanswered:
        """Ask and wait, for callers that have no clock to keep."""
        mind = self._given.get(role.name) or self._named[self._settings.mind_of(role.name)]
        return self._consultations.consult(mind, role, brief)


def preflight(settings: MindSettings, roles: Iterable[str]) -> None:
    """Raise `MindError` unless each of `roles` has a mind that can answer. Spends and writes nothing."""
    roles = sorted(roles)
    if unknown := sorted(settings.roles.keys() - roles):
        raise MindError(f"there is no role named {unknown[0]!r}; the roles are {', '.join(roles)}")
    for name, mind in _minds_of(settings).items():
        if served := [role for role in roles if settings.mind_of(role) == name]:
            mind.preflight(served)


def _minds_of(settings: MindSettings) -> dict[str, Mind]:
    return {name: mind_named(name, settings) for name in (settings.default, *settings.roles.values())}
