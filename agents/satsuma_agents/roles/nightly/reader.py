"""The reader: looks at the day's changes through one lens."""

from pydantic import Field

from satsuma_agents.roles import Form, Role, Untrusted


class ReadingBrief(Form):
    lens: str
    """What to look for."""
    changes: Untrusted
    measures: list[str]
    """What a hypothesis may promise to improve."""
    room: int
    """How many hypotheses can be pursued."""
    paths: tuple[Untrusted, ...] = ()
    do_not_repeat: tuple[Untrusted, ...] = ()
    """Refused, closed or reverted, or still with a person."""
    track_record: str | None = None


class Proposal(Form):
    title: str = Field(min_length=1, max_length=100)
    """An imperative sentence that could be a commit's subject."""
    rationale: str = Field(min_length=1, max_length=3_000)
    """What is wrong, where, and how a test or the measure would show it."""
    measure: str
    gain: int = Field(ge=1, le=10**9)
    """The least by which the measure will improve. 1 for `reproduced-defects`."""
    paths: list[str] = Field(max_length=12)
    """The files that the implementer must see, with an existing test to imitate."""


class Reading(Form):
    hypotheses: list[Proposal] = Field(max_length=10)
    """The most valuable first. Empty if nothing is worth a change."""


def check(brief: ReadingBrief, answer: Reading) -> None:
    known = [each.partition(" ")[0] for each in brief.measures]
    for hypothesis in answer.hypotheses:
        if hypothesis.measure not in known:
            raise ValueError(f"{hypothesis.measure!r} is not one of the measures: {', '.join(known)}")


READER = Role("reader", ReadingBrief, Reading, prompts=("nightly/loop", "nightly/reader"), check=check)
