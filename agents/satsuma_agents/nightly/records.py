"""What the ledger holds. A record's class name is its kind."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict

from satsuma_agents.nightly.contract import Lane


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Start(Record):
    trunk: str
    base: str
    terms: str
    """A document: the files of `.nightly/` that bind this run."""
    lanes: dict[Lane, int]
    budget_usd: Decimal


class Check(Record):
    name: str
    state: Literal["green", "flaky", "red"]
    excerpt: str = ""


class Wall(Record):
    """All that the contract asks, on one commit."""

    commit: str
    suites: list[Check]
    invariants: list[Check]
    measures: dict[str, Decimal]

    def named(self, state: str) -> set[str]:
        return {each.name for each in self.suites if each.state == state}


class Hypothesis(Record):
    """`topic` is the same whenever the same thing is proposed. `patch` is a document: a tool's own fix."""

    lane: Lane
    topic: str
    title: str
    rationale: str
    measure: str
    gain: Decimal
    paths: list[str] = []
    patch: str | None = None
    undoes: str | None = None
    """A kept change that has proved harmful."""


class Findings(Record):
    """`unanswered` says why a mind's silence is not the same as finding nothing."""

    hypotheses: list[Hypothesis]
    unanswered: str | None = None


class Commit(Record):
    """`commit` is None where there is nothing to judge, for the reason given."""

    commit: str | None
    reason: str = ""


Outcome = Literal["proven", "partial", "kept", "waiting", "refused", "failed", "skipped"]


class Verdict(Record):
    """Whatever is `refused` is never tried again."""

    outcome: Outcome
    reason: str
    gain: Decimal | None = None


class Candidate(Record):
    """How a hypothesis ended. `diff` is a document, and `patch_id` is git's name for the same change."""

    hypothesis: Hypothesis
    verdict: Verdict
    commit: str | None = None
    diff: str | None = None
    patch_id: str | None = None
    landed: str | None = None
    """The branch, the pull request or the trunk."""


class Landing(Record):
    """`where` is None if the trunk had moved."""

    where: str | None


class Fate(Record):
    """What became of an earlier candidate."""

    candidate: str
    fate: Literal["merged", "closed", "reverted", "declined", "taken up"]


class Score(Record):
    """Of the replay set or the comprehension test."""

    right: int
    total: int
    mind: str
    misses: list[str]


class Replay(Score):
    pass


class Comprehension(Score):
    pass


class RoleCost(Record):
    role: str
    mind: str
    calls: int
    cost_usd: Decimal


class End(Record):
    outcome: Literal["finished", "failed", "stopped", "budget spent"]
    reason: str
    costs: list[RoleCost]
