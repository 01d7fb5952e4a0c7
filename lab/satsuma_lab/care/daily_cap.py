"""A system that runs for ever rests at its daily cap, where a single run would stop."""

import json
import time
from collections.abc import Callable

from satsuma_agents.journal import Journal
from satsuma_agents.minds import BudgetSpent

NOTE = "the daily cap was reached"
NOTE_EVERY_S = 60


def resting_at_cap(step: Callable[[], object], journal: Journal) -> Callable[[], None]:
    """Whatever a step does before it needs a mind, such as executing what has passed, still gets done."""

    def patient() -> None:
        try:
            step()
        except BudgetSpent as spent:
            if _age_s(journal) > NOTE_EVERY_S:
                journal.note(NOTE, json.dumps([time.time(), str(spent)]))

    return patient


def spent_cap(journal: Journal) -> str | None:
    """Why an actor is resting, if one has been lately."""
    return json.loads(journal.recall(NOTE) or "")[1] if _age_s(journal) < 3 * NOTE_EVERY_S else None


def _age_s(journal: Journal) -> float:
    noted = journal.recall(NOTE)
    return time.time() - float(json.loads(noted)[0] if noted else 0)
