"""Solidity files, and what each may be called and may import."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from satsuma_agents.building.records import Record

MAX_FILE_CHARACTERS = 100_000

# No part of a path can be empty or start with a dot, so no path can leave the folder it is written to.
SourcePath = Annotated[
    str, StringConstraints(pattern=r"^([A-Za-z0-9_-]+/){0,5}[A-Za-z0-9_-]+(\.t)?\.sol$", max_length=160)
]


class Source(Record):
    path: SourcePath
    content: str = Field(max_length=MAX_FILE_CHARACTERS)


def read_sources(folder: Path, prefix: str) -> list[Source]:
    """Every Solidity file under `folder`, named `prefix/<path within the folder>`."""
    return [
        Source(path=f"{prefix}/{file.relative_to(folder).as_posix()}", content=file.read_text("utf-8-sig"))
        for file in sorted(folder.rglob("*.sol"))
    ]


def by_path(*groups: Iterable[Source]) -> dict[str, str]:
    """The contents of all the files. Of two with one path, the later stands."""
    return {source.path: source.content for group in groups for source in group}
