"""The implementer: turns a hypothesis into files."""

from typing import Literal

from pydantic import Field

from satsuma_agents.roles import Form, Role, Untrusted


class File(Form):
    path: str
    content: Untrusted


class ImplementationBrief(Form):
    title: Untrusted
    rationale: Untrusted
    promise: str
    files: list[File]
    tool_patch: Untrusted | None
    """A patch that a tool made for this: the linter's fixes, or a revert of the commit at fault."""
    suites: list[str]
    tests: list[str]
    """Patterns of the files that are tests."""
    protected: list[str]
    manifests: list[str]
    refusals: list[Untrusted]
    """Why earlier attempts at this failed. Each attempt starts again from `files`."""


class Implementation(Form):
    summary: str = Field(min_length=1, max_length=2_000)
    approach: Literal["write files", "apply the tool's patch", "give up"]
    write: list[File] = Field(max_length=20)
    """Each new or changed file, whole. They are written after the tool's patch, if that is applied."""
    delete: list[str] = Field(max_length=20)


def check(brief: ImplementationBrief, answer: Implementation) -> None:
    if answer.approach == "apply the tool's patch" and brief.tool_patch is None:
        raise ValueError("there is no tool's patch to apply")
    for path in (*answer.delete, *(each.path for each in answer.write)):
        parts = path.split("/")
        odd = not (path.isascii() and path.isprintable()) or set(path) & set("\\:~")
        if (
            odd
            or len(path) > 255
            or any(
                part.rstrip(". ").casefold() in ("", ".git") or part.endswith((".", " ")) for part in parts
            )
        ):
            raise ValueError(f"{path[:100]!r} is not a plain ASCII path inside the repository")


IMPLEMENTER = Role(
    "implementer",
    ImplementationBrief,
    Implementation,
    prompts=("nightly/loop", "nightly/implementer"),
    check=check,
    max_tokens=48_000,
)
