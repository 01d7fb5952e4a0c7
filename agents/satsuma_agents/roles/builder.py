"""The builder: writes a component's interface, and then its contracts, tests, manual and deploy plan."""

from typing import Annotated, Literal, Self

from pydantic import Field

from satsuma_agents.building.plan import FixPath, Plan
from satsuma_agents.building.records import require_distinct
from satsuma_agents.building.sources import Source, by_path
from satsuma_agents.charter import Claim, Product
from satsuma_agents.roles import UNTRUSTED, Form, Role, Untrusted
from satsuma_agents.roles.situation import Measure

Milestone = Literal["interface", "implementation"]


class File(Form):
    path: str
    content: Untrusted


class HandedIn(Form):
    """What a builder wrote. An interface has no manual or plan."""

    files: list[File]
    manual: Untrusted | None
    plan: Annotated[Plan | None, UNTRUSTED]

    @classmethod
    def of(cls, work: Product | list[Source]) -> Self:
        if isinstance(work, Product):
            return cls(files=as_files(work.sources), manual=work.manual, plan=work.plan)
        return cls(files=as_files(work), manual=None, plan=None)


class Reference(Form):
    name: str
    """As written in a plan. In a test, `deployed` takes it without the @."""
    meaning: str


class Commission(Form):
    """What the ledger says was promised, and why."""

    objective: str
    mission_brief: str
    key_results: list[Measure]
    ceilings: list[Measure]
    """Root's limits. The chain reads each from its contract, and refuses an attestation outside one."""
    component: str
    summary: str
    provides: list[Claim]
    requires: list[str]
    interface_file: str
    """The name that the interface file must have. Contracts import it from satsuma/interfaces/."""
    references: list[Reference]
    library: list[Source]
    """The files that can be imported, besides OpenZeppelin's. Their comments are root's specification."""
    published_interfaces: list[File]
    """Interface files that a vote has published, where they differ from the library's. They replace it."""


class EarlierAttempt(Form):
    attempt: int
    milestone: Milestone
    gate: str
    """What refused it."""
    reason: Untrusted


class Defect(Form):
    """Something that was found wrong with deployed code."""

    title: Untrusted
    account: Untrusted
    """What is wrong, where, and the evidence."""
    tests: Annotated[list[str], UNTRUSTED]
    """Tests that fail on code with this defect, and that your work must pass. There may be none yet."""
    test_files: list[File]
    """Their sources, unless they are root's conformance tests."""


class Repair(Form):
    """A fix: the council has chosen how the deployed product is to be changed."""

    defect: Defect
    path: FixPath
    may_replace: list[str]
    """The plan's steps that may change. Every other must compile to the code that it has."""
    deployed: HandedIn
    """The release that is on chain."""


class BuilderBrief(Form):
    commission: Commission
    milestone: Milestone
    has_blueprint: bool
    blueprint: Product | None
    """Root's own implementation, if there is one. It is shown at the implementation milestone."""
    lessons: list[Defect] = Field(default=[])
    """Defects that earlier builds of this component had. Their tests gate yours."""
    repair: Repair | None = None
    """Null, unless this is a fix."""
    previous_attempt: HandedIn | None
    """The latest work refused at this milestone."""
    refusals: list[EarlierAttempt]
    """Oldest first."""
    attempts_left: int
    """Including this one."""


class Delivery(Form):
    summary: str = Field(min_length=1, max_length=2000)
    """For the council: what you built, or what you changed and why."""
    gap_report: str | None = Field(max_length=4000)
    """Null, unless the work cannot be done. Then: what is missing. This abandons the build."""
    start_from: Literal["nothing", "required_interface", "blueprint", "deployed", "previous_attempt"]
    files: list[Source] = Field(max_length=40)
    """Whole files. Each is added to the starting point, or replaces its file of the same path."""
    removed: list[str] = Field(max_length=40)
    """Paths to take out of the starting point."""
    manual: str | None
    """Markdown. Null keeps the starting point's."""
    plan: Plan | None
    """Null keeps the starting point's."""


def as_files(sources: list[Source]) -> list[File]:
    return [File(path=source.path, content=source.content) for source in sources]


def assemble(brief: BuilderBrief, answer: Delivery) -> Product | list[Source]:
    """The starting point with the answer's changes: a product, or at the first milestone a list of files."""
    start = _starting_point(brief, answer.start_from)
    require_distinct("file", (file.path for file in answer.files))
    kept = {file.path: file.content for file in start.files}
    for path in answer.removed:
        if kept.pop(path, None) is None:
            raise ValueError(f"{path!r} cannot be removed: the starting point has no such file")
    files = kept | by_path(answer.files)
    sources = [Source(path=path, content=files[path]) for path in sorted(files)]
    if brief.milestone == "interface":
        return answer.files or sources
    manual, plan = answer.manual or start.manual, answer.plan or start.plan
    if manual is None or plan is None:
        raise ValueError("give a manual and a plan, as the starting point has none")
    return Product(sources=sources, manual=manual, plan=plan)


def _starting_point(brief: BuilderBrief, name: str) -> HandedIn:
    offered = {} if brief.repair else {"nothing": HandedIn.of([])}
    if brief.milestone == "interface":
        path = f"satsuma/interfaces/{brief.commission.interface_file}"
        offered["required_interface"] = HandedIn.of([s for s in brief.commission.library if s.path == path])
    if brief.repair:
        offered["deployed"] = brief.repair.deployed
    elif brief.blueprint:
        offered["blueprint"] = HandedIn.of(brief.blueprint)
    if brief.previous_attempt:
        offered["previous_attempt"] = brief.previous_attempt
    if name not in offered:
        raise ValueError(f"start_from must be one of {', '.join(offered)} for this brief")
    return offered[name]


def check(brief: BuilderBrief, answer: Delivery) -> None:
    if answer.gap_report is None:
        assemble(brief, answer)
    elif answer.files or not answer.gap_report.strip():
        raise ValueError("a gap report abandons the build: give one in place of files, or make it null")


BUILDER = Role("builder", BuilderBrief, Delivery, ("system", "builder"), check, max_tokens=64_000)
