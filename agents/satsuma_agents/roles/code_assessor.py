"""The assessor of code: reads one deployed source file as an attacker would, with what the tools found."""

from typing import Annotated, Literal

from pydantic import Field

from satsuma_agents.building.plan import Plan
from satsuma_agents.building.sources import Source
from satsuma_agents.roles import UNTRUSTED, Form, Role, Untrusted
from satsuma_agents.roles.builder import File
from satsuma_runtime import Severity

Tool = Literal["conformance", "fuzzing", "slither"]


class Clue(Form):
    """A test that fails on the deployed code, or one of Slither's findings."""

    tool: Tool
    name: str
    detail: Untrusted


class CodeBrief(Form):
    product: str
    specification: list[Source]
    """Root's interface file, whose comments say what the product must do."""
    manual: Untrusted
    plan: Annotated[Plan, UNTRUSTED]
    file: File | None
    """The file to review. None in the last question, about failing tests that no one file explained."""
    context: list[File]
    """The product's files that it imports. In the last question, all of them."""
    clues: list[Clue]


class Flaw(Form):
    title: str = Field(min_length=1, max_length=160)
    contract: str | None
    """The plan's step that must be replaced to mend it, if you can tell."""
    function: str | None = Field(max_length=100)
    """Where in the file it is."""
    description: str = Field(min_length=1, max_length=3000)
    """Who calls what, in what order, and what is lost."""
    clues: list[str] = Field(max_length=200)
    """The names of the clues that this explains."""
    impact: Severity
    confidence: int = Field(ge=0, le=100)


class FileReview(Form):
    summary: str = Field(min_length=1, max_length=2000)
    """What you checked, and what you could not judge."""
    flaws: list[Flaw] = Field(max_length=10)


def check(brief: CodeBrief, answer: FileReview) -> None:
    known, cited = {each.name for each in brief.clues}, {name for each in answer.flaws for name in each.clues}
    if cited - known:
        raise ValueError(f"there is no clue named {min(cited - known)}")
    if brief.file is None and known - cited:
        raise ValueError(
            f"every failing test needs a flaw that explains it, and {min(known - cited)} has none"
        )
    steps = [each.name for each in brief.plan.steps]
    if any(each.contract not in (None, *steps) for each in answer.flaws):
        raise ValueError(f"a flaw's contract is one of {', '.join(steps)}, or null")


CODE_ASSESSOR = Role(
    "code_assessor", CodeBrief, FileReview, ("system", "code_assessor", "severity"), check, max_tokens=32_000
)
