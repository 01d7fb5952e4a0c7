"""What every part of one run works with."""

from collections.abc import Callable
from typing import TypeVar

from satsuma_agents.minds import Adviser, Answered, Unanswered
from satsuma_agents.nightly.errors import SetupError
from satsuma_agents.nightly.ledger import Ledger
from satsuma_agents.nightly.place import Place, Terms
from satsuma_agents.nightly.prover import Prover
from satsuma_agents.nightly.records import Record, Start, Wall
from satsuma_agents.nightly.sandbox import Engine
from satsuma_agents.roles import Answer, Brief, Role

WATCH_S = 0.2

R = TypeVar("R", bound=Record)


class Shift:
    def __init__(
        self, place: Place, ledger: Ledger, run: int, start: Start, engine: Engine, adviser: Adviser
    ) -> None:
        self.place, self.ledger, self.run, self.start, self.adviser = place, ledger, run, start, adviser
        self.clone = place.clone
        self.terms = Terms.model_validate_json(ledger.document(start.terms))
        self.contract = self.terms.contract
        self.prover = Prover(engine, place.clone, self.terms, place.heed_switch)
        self.prover.manifests_from = start.base

    def once(self, kind: type[R], key: str, work: Callable[[], R]) -> R:
        """Do a step and record it, unless this run already has. So a killed run resumes by running again."""
        self.place.heed_switch()
        for entry in self.ledger.entries(kind, self.run):
            if entry.key == key:
                return entry.record
        record = work()
        self.ledger.append(self.run, key, record)
        return record

    def wall(self, commit: str) -> Wall:
        return self.once(
            Wall,
            f"{commit} with the manifests of {self.prover.manifests_from}",
            lambda: self.prover.wall(commit),
        )

    def baseline(self, trunk: str) -> Wall:
        self.prover.manifests_from = trunk
        wall = self.wall(trunk)
        for check in (*wall.suites, *wall.invariants):
            if check.state == "red" and not check.excerpt:
                raise SetupError(
                    f"{check.name} fails and prints nothing, so it cannot be diagnosed: make it say why"
                )
        return wall

    def ask(self, role: Role[Brief, Answer], brief: Brief) -> Answered[Answer] | Unanswered:
        """Wait for an answer, and heed the kill switch meanwhile."""
        while (reply := self.adviser.ask(role, brief, 0)) is None:
            self.adviser.jobs.wait(WATCH_S)
            self.place.heed_switch()
        return reply

    def commit(self, tree: str, parent: str, message: str) -> str:
        """A commit in the loop's own clone, kept there by a ref. A resumed run makes the same one."""
        (start,) = self.ledger.entries(Start, self.run)
        commit = self.clone.commit(tree, [parent], message, int(start.time.timestamp()))
        self.clone("update-ref", f"refs/candidates/{commit}", commit)
        return commit
