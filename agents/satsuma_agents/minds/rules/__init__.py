"""The rules mind, which is not a model: each role has a module of its name with `answer(brief)`."""

import importlib
import importlib.util
import logging
from collections.abc import Collection
from threading import Event

from satsuma_agents.journal import Outcome, Reply
from satsuma_agents.minds.mind import Mind, MindError
from satsuma_agents.minds.question import Question

log = logging.getLogger(__name__)


class RulesMind(Mind):
    label = "rules (not a model)"

    def preflight(self, roles: Collection[str]) -> None:
        for role in roles:
            if importlib.util.find_spec(f"{__name__}.{role}") is None:
                raise MindError(f"the rules mind cannot be the {role}; use --role {role}=claude")

    def reply(self, question: Question, stopping: Event) -> Reply:
        role = question.role.name
        try:
            answer = importlib.import_module(f"{__name__}.{role}").answer(question.brief)
        except Exception as error:
            log.debug("the rules for the %s failed", role, exc_info=True)
            return Reply(
                Outcome.FAILED, problem=f"the rules mind has no answer: {type(error).__name__}: {error}"
            )
        return Reply(Outcome.ANSWERED, answer.model_dump_json(indent=1))
