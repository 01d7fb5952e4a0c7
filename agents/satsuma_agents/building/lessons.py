"""What a confirmed defect teaches, and the folder in which a lesson passes from one run to another."""

from pathlib import Path

from pydantic import Field

from satsuma_agents.building.process import write_folder
from satsuma_agents.building.records import Document, Name, Record
from satsuma_agents.building.sources import Source, by_path

MAX_LESSONS = 32
MAX_TITLE_CHARACTERS = 200
MAX_TEXT_CHARACTERS = 8_000

_INDEX, _TEXT = "lesson.json", "LESSON.md"


class Lesson(Record):
    """`tests` fail on code that has the defect. `sources` hold them, and import only each other, the
    library and `satsuma/Deployment.sol`, so they can judge any build of the component.
    """

    component: Name
    title: str = Field(max_length=MAX_TITLE_CHARACTERS)
    text: str = Field(max_length=MAX_TEXT_CHARACTERS)
    tests: list[str] = Field(min_length=1)
    sources: list[Source] = Field(min_length=1)


class _Index(Document):
    component: str
    title: str
    tests: list[str]


def write_lesson(folder: Path, lesson: Lesson) -> None:
    index = _Index(component=lesson.component, title=lesson.title, tests=lesson.tests)
    files = {_INDEX: index.model_dump_json(indent=2) + "\n", _TEXT: lesson.text}
    write_folder(folder, files | by_path(lesson.sources))


def lesson_folders(folder: Path) -> list[Path]:
    """`folder` itself if it is a lesson, or else the lessons in it."""
    found = [folder] if (folder / _INDEX).exists() else sorted(folder.iterdir())
    return [each for each in found if (each / _INDEX).exists() and not each.name.startswith(".")]


def read_lesson(folder: Path) -> Lesson:
    """Raises `OSError` or `ValueError`."""
    index = _Index.decode((folder / _INDEX).read_text("utf-8-sig").encode())
    return Lesson(
        component=index.component,
        title=index.title,
        text=(folder / _TEXT).read_text("utf-8-sig"),
        tests=index.tests,
        sources=[
            Source(path=file.relative_to(folder).as_posix(), content=file.read_text("utf-8-sig"))
            for file in sorted(folder.rglob("*.sol"))
        ],
    )
