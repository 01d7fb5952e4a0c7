"""The mind that repeats an earlier run's answers."""

from collections.abc import Collection
from pathlib import Path
from threading import Event

from satsuma_agents.journal import FILE_NAME, Journal, JournalError, Outcome, Reply
from satsuma_agents.minds.mind import Mind, MindError
from satsuma_agents.minds.question import Question


class ReplayMind(Mind):
    label = "replay"

    def __init__(self, run: Path) -> None:
        if not (run / FILE_NAME).is_file():
            raise MindError(f"{run} has no {FILE_NAME} to replay; name the --out folder of an earlier run")
        try:
            self._recorded = Journal(run / FILE_NAME, read_only=True)
        except JournalError as error:
            raise MindError(str(error)) from error

    def preflight(self, roles: Collection[str]) -> None:
        if not any(spending.role in roles for spending in self._recorded.spending()):
            raise MindError(f"{self._recorded.path} holds no answer for {', '.join(roles)}; name another run")

    def reply(self, question: Question, stopping: Event) -> Reply:
        calls = self._recorded.calls(question.role.name, question.brief_hash)
        ended = [call for call in calls if call.outcome not in (Outcome.OPEN, Outcome.BUSY)]
        if not ended:
            problem = (
                "the replayed run never had this brief; replay at warp with its mission, scenario and seed"
            )
            return Reply(Outcome.FAILED, problem=problem)
        call = next((call for call in ended if call.outcome is Outcome.ANSWERED), ended[-1])
        # The first author is kept: its label is in documents, whose hashes are in later briefs.
        return Reply(call.outcome, call.text, call.problem, author=call.author)
