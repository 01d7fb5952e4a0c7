"""An adviser whose answers a test writes."""

import json
import threading
from typing import Literal

from pydantic import Field

from satsuma_agents.jobs import Jobs
from satsuma_agents.journal import Outcome, Reply
from satsuma_agents.minds import Adviser, MindSettings
from satsuma_agents.minds.mind import Mind
from satsuma_agents.roles import Form, Role, Untrusted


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


class Riddle(Form):
    question: str
    """What is asked."""
    hearsay: Untrusted = ""


class Solution(Form):
    verdict: Literal["yes", "no"]
    confidence: int = Field(ge=0, le=100)


def _no_certainty_on_hearsay(brief, answer):
    if brief.hearsay and answer.confidence == 100:
        raise ValueError("hearsay gives no certainty")


class _InlineRole(Role):
    instructions = "Solve the riddle."


SOLVER = _InlineRole("solver", Riddle, Solution, check=_no_certainty_on_hearsay, max_tokens=10_000)
"""A role for tests of the minds themselves."""

RIDDLE = Riddle(question="Is it?")
YES = '{"verdict": "yes", "confidence": 80}'


class Unwaited(threading.Event):
    """Stands in for `Jobs.stopping`, to record pauses and not take them."""

    def __init__(self):
        super().__init__()
        self.pauses_s = []

    def wait(self, timeout=None):
        self.pauses_s.append(timeout)
        return self.is_set()
