"""An adviser whose answers a test writes."""

import json

from satsuma_agents.jobs import Jobs
from satsuma_agents.journal import Outcome, Reply
from satsuma_agents.minds import Adviser, MindSettings
from satsuma_agents.minds.mind import Mind


class ScriptedMind(Mind):
    """Answers with `function(brief)`: an answer, a dict, raw text or a whole `Reply`."""

    label = "scripted"

    def __init__(self, function):
        self.function = function

    def preflight(self, roles):
        pass

    def reply(self, question, stopping):
        answer = self.function(question.brief)
        if isinstance(answer, Reply):
            return answer
        if not isinstance(answer, str):
            answer = json.dumps(answer) if isinstance(answer, dict) else answer.model_dump_json()
        return Reply(Outcome.ANSWERED, answer)


def scripted_adviser(folder, scripts, jobs=None, **settings):
    """Roles named in `scripts` are answered by their function, and the others by the rules mind."""
    minds = {role: ScriptedMind(function) for role, function in scripts.items()}
    return Adviser(folder, jobs or Jobs(), MindSettings(**settings), minds)
