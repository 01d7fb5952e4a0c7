"""The diagnostician: names the one cause behind a group of failures."""

from pydantic import Field

from satsuma_agents.roles import Form, Role, Untrusted


class Culprit(Form):
    """The commit that brought the error, found by bisecting."""

    commit: str
    message: Untrusted
    diff: Untrusted
    can_be_undone: bool
    """Whether a patch that reverts it, leaving its tests, still applies."""


class DiagnosisBrief(Form):
    first_error: Untrusted
    red: list[str]
    """The suites and invariants that all fail with that first error."""
    excerpts: list[Untrusted]
    culprit: Culprit | None
    paths: list[Untrusted]


class Diagnosis(Form):
    title: str = Field(min_length=1, max_length=100)
    """The repair, as an imperative sentence that could be a commit's subject."""
    rationale: str = Field(min_length=1, max_length=3_000)
    paths: list[str] = Field(max_length=12)
    """The files that the implementer must see."""


DIAGNOSTICIAN = Role(
    "diagnostician", DiagnosisBrief, Diagnosis, prompts=("nightly/loop", "nightly/diagnostician")
)
