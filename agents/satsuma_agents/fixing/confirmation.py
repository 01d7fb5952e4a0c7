"""Runs an issue's own tests on the deployed release, before anything is spent on it."""

from enum import Enum, auto

from satsuma_agents.building import gates
from satsuma_agents.building.errors import Refused
from satsuma_agents.building.ground import Ground
from satsuma_agents.building.lessons import Lesson
from satsuma_agents.building.release import Release


class Verdict(Enum):
    CONFIRMED = auto()
    CURED = auto()
    """Each of the tests passes."""
    BROKEN = auto()
    """They show nothing either way."""


def confirm(ground: Ground, release: Release, lesson: Lesson) -> Verdict:
    try:
        report = gates.run_gate_suite("reproduction", *ground.rebuild(release), lesson.sources)
    except Refused:
        return Verdict.BROKEN
    if any(each.test in lesson.tests for each in report.failures):
        return Verdict.CONFIRMED
    return Verdict.BROKEN if report.faults_in(lesson.tests) else Verdict.CURED
