"""Keeps each lesson in the run's folder, where a person can read it and carry it to a later run."""

import re
from pathlib import Path

from satsuma_agents.building.lessons import Lesson, write_lesson
from satsuma_agents.loop.work import Work
from satsuma_agents.ownership.portfolio import Owned, Portfolio, ProductWork
from satsuma_runtime import Head, blake2_256

FOLDER = "lessons"


def remember(run_folder: Path, lesson: Lesson) -> None:
    """The folder's name follows from the lesson, so a lesson is kept once however often it is learnt."""
    words = re.findall(r"[a-z0-9]+", lesson.title.lower())[:6]
    digest = blake2_256(lesson.model_dump_json().encode()).hex()[:8]
    target = run_folder / FOLDER / "-".join([lesson.component, *(word[:16] for word in words), digest])
    if not target.exists():
        write_lesson(target, lesson)


class Memory(ProductWork):
    """Keeps the lessons that each release carries, which include those of issues that came with no test."""

    def __init__(self, portfolio: Portfolio, run_folder: Path) -> None:
        super().__init__(portfolio)
        self._folder = run_folder
        self._kept: dict[str, str] = {}

    def attend(self, owned: Owned, head: Head) -> Work:
        if self._kept.get(owned.name) != owned.release_hash:
            for lesson in owned.release.lessons:
                remember(self._folder, lesson)
            self._kept[owned.name] = owned.release_hash
        return None
