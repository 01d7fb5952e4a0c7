"""Getting one answer: the journal first, then bounded attempts within the cost cap."""

import logging
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Generic

from satsuma_agents.journal import Journal, Outcome, RecordedCall, Reply
from satsuma_agents.minds.answers import read_answer
from satsuma_agents.minds.mind import Mind
from satsuma_agents.minds.question import Question
from satsuma_agents.minds.settings import MindSettings
from satsuma_agents.minds.transcript import write_transcript
from satsuma_agents.roles import Answer, Brief, Role

MAX_ATTEMPTS = 3
FIRST_PAUSE_S = 1
MAX_PAUSE_S = 300

log = logging.getLogger(__name__)


class BudgetSpent(Exception):
    """The next call could take the run past its cost cap, so it was not made."""


@dataclass(frozen=True)
class Answered(Generic[Answer]):
    answer: Answer
    mind: str
    """The label of the mind that wrote the answer. Show it wherever the answer is published."""
    prompt_hash: str


@dataclass(frozen=True)
class Unanswered:
    """No usable answer. Never read this as approval, as a vote or as "no findings"."""

    reason: str
    outcome: Outcome = Outcome.INVALID
    """Tells nonsense from a refusal and from a provider's failure."""


class Consultations:
    """The blocking side of an adviser. Safe in several threads."""

    def __init__(
        self, journal: Journal, transcripts: Path, settings: MindSettings, stopping: threading.Event
    ) -> None:
        self._journal = journal
        self._transcripts = transcripts
        self._settings = settings
        self._stopping = stopping
        self._settled = threading.Condition()
        self._reservations = 0

    def consult(self, mind: Mind, role: Role[Brief, Answer], brief: Brief) -> Answered[Answer] | Unanswered:
        question = Question(role, brief)
        while True:
            calls = self._journal.calls(role.name, question.brief_hash)
            # Another mind's answer stands, as it may have been acted on. Its failures do not bind this one.
            for call in (each for each in calls if each.outcome is Outcome.ANSWERED):
                # An answer from an earlier release may no longer fit the role.
                with suppress(ValueError):
                    return Answered(read_answer(role, brief, call.text), call.author, call.prompt_hash)
            own = [call for call in calls if call.mind == mind.label]
            if unanswered := _given_up(role.name, own):
                return unanswered
            problems = tuple(call.problem for call in own if call.outcome is Outcome.INVALID)
            reply = self._outwait(mind, replace(question, problems=problems))
            # The provider's failure is not final in the journal, so a resumed run asks again.
            if reply.outcome in (Outcome.BUSY, Outcome.FAILED):
                return Unanswered(f"the {role.name} could not be asked: {reply.problem}", Outcome.FAILED)

    def _outwait(self, mind: Mind, question: Question) -> Reply:
        """Call until the provider stops being busy or patience runs out."""
        left_s, backoff_s = self._settings.patience_s, FIRST_PAUSE_S
        while (reply := self._call(mind, question)).outcome is Outcome.BUSY and left_s > 0:
            # A limit may lift before the time that it names, and asking costs nothing.
            pause_s = min(max(backoff_s, reply.retry_after_s), MAX_PAUSE_S, left_s)
            log.warning("%s is busy (%s); asking again in %.0f s", mind.label, reply.problem, pause_s)
            if self._stopping.wait(pause_s):
                raise CancelledError
            left_s, backoff_s = left_s - pause_s, min(backoff_s * 2, MAX_PAUSE_S)
        return reply

    def _call(self, mind: Mind, question: Question) -> Reply:
        if self._stopping.is_set():
            raise CancelledError
        call = self._reserve(mind, question)
        try:
            reply = _checked(mind.reply(question, self._stopping), question)
            self._journal.close_call(call, reply)
        finally:
            with self._settled:
                self._reservations -= 1
                self._settled.notify_all()
        if reply.outcome is not Outcome.BUSY:
            write_transcript(self._transcripts, call, mind.label, question, reply)
        return reply

    def _reserve(self, mind: Mind, question: Question) -> int:
        role, worst_usd, cap_usd = (
            question.role.name,
            mind.worst_cost_usd(question),
            self._settings.max_cost_usd,
        )
        with self._settled:
            while True:
                call = self._journal.open_call(
                    role,
                    question.brief_hash,
                    mind.label,
                    question.prompt_hash,
                    reserve_usd=worst_usd,
                    cap_usd=cap_usd,
                    window_s=self._settings.cap_window_s,
                )
                if call is not None:
                    self._reservations += 1
                    return call
                if not self._reservations:
                    spent_usd = self._journal.spent_usd(self._settings.cap_window_s)
                    raise BudgetSpent(_over_cap(role, spent_usd, worst_usd, cap_usd))
                # Calls in flight nearly always cost less than they reserved.
                self._settled.wait()


def _checked(reply: Reply, question: Question) -> Reply:
    # JSON can spell half of a surrogate pair, which neither the journal nor a file can hold.
    reply = replace(reply, text=reply.text.encode(errors="replace").decode())
    if reply.outcome is Outcome.ANSWERED:
        try:
            read_answer(question.role, question.brief, reply.text)
        except ValueError as error:
            return replace(reply, outcome=Outcome.INVALID, problem=str(error))
    return reply


def _given_up(role: str, calls: list[RecordedCall]) -> Unanswered | None:
    if refused := [call for call in calls if call.outcome is Outcome.REFUSED]:
        return Unanswered(f"the {role} refused to answer: {refused[-1].problem}", Outcome.REFUSED)
    invalid = [call for call in calls if call.outcome is Outcome.INVALID]
    if len(invalid) >= MAX_ATTEMPTS:
        return Unanswered(
            f"the {role} gave no valid answer in {len(invalid)} attempts: {invalid[-1].problem}"
        )
    return None


def _over_cap(role: str, spent_usd: Decimal, worst_usd: Decimal, cap_usd: Decimal) -> str:
    return (
        f"the cost cap of ${cap_usd} is reached: ${spent_usd:.2f} is spent and the {role}'s next answer "
        f"could cost ${worst_usd:.2f}; resume with a higher --max-cost"
    )
