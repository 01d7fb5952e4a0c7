"""Carries the lessons of earlier runs into a new run's charter."""

from collections.abc import Sequence
from pathlib import Path

from satsuma_agents.building.lessons import MAX_LESSONS, Lesson, lesson_folders, read_lesson
from satsuma_agents.charter import Charter
from satsuma_agents.fixing.memory import FOLDER
from satsuma_agents.minds.answers import describe
from satsuma_lab.commands import Mistake

MAX_CHARTER_BYTES = 2**20


def load_lessons(folders: Sequence[Path]) -> list[Lesson]:
    """Each folder is a run, a folder of lessons, or one lesson. A lesson that comes twice counts once."""
    lessons: list[Lesson] = []
    for given in folders:
        try:
            found = lesson_folders(given / FOLDER if (given / FOLDER).is_dir() else given)
        except OSError as error:
            raise Mistake(f"cannot read {given} ({error.strerror}): give --lessons a folder") from None
        if not found:
            raise Mistake(f"{given} holds no lesson: give --lessons the {FOLDER}/ folder of an earlier run")
        lessons += [lesson for lesson in map(_read, found) if lesson not in lessons]
    return lessons


def with_lessons(charter: Charter, lessons: Sequence[Lesson]) -> Charter:
    """Lessons about components that this mission lacks are left out."""
    if not lessons:
        return charter
    components = [
        component.model_copy(
            update={"lessons": [each for each in lessons if each.component == component.name]}
        )
        for component in charter.components
    ]
    if not any(each.lessons for each in components):
        names = ", ".join(each.name for each in components)
        raise Mistake(f"no lesson is about a component of this mission ({names}): leave --lessons out")
    taught = charter.model_copy(update={"components": components})
    if (
        any(len(each.lessons) > MAX_LESSONS for each in components)
        or len(taught.encode()) > MAX_CHARTER_BYTES
    ):
        raise Mistake(
            f"a charter holds 1 MiB, and {MAX_LESSONS} lessons for a component: give --lessons fewer of them"
        )
    return taught


def _read(folder: Path) -> Lesson:
    try:
        return read_lesson(folder)
    except (OSError, ValueError) as error:
        why = describe(error).partition("\n")[0] if isinstance(error, ValueError) else error
        raise Mistake(f"the lesson in {folder} cannot be read ({why}): mend it, or take it out") from None
