"""Lessons pass from one run's folder into another's charter."""

import pytest

from satsuma_agents.fixing.memory import remember
from satsuma_lab.commands import Mistake
from satsuma_lab.lessons import load_lessons, with_lessons
from tests.support.tally import ONLY_THE_ADMIN_ADDS, tally_charter

ELSEWHERE = ONLY_THE_ADMIN_ADDS.model_copy(update={"component": "vault", "title": "../../Escapes"})


def test_each_lesson_reaches_its_own_component_once(tmp_path):
    for lesson in (ONLY_THE_ADMIN_ADDS, ONLY_THE_ADMIN_ADDS, ELSEWHERE):
        remember(tmp_path, lesson)
    assert len(list((tmp_path / "lessons").iterdir())) == 2
    charter = with_lessons(tally_charter(), load_lessons([tmp_path, tmp_path / "lessons"]))
    assert {each.name: each.lessons for each in charter.components} == {
        "tally": [ONLY_THE_ADMIN_ADDS],
        "beacon": [],
    }


def test_lessons_that_would_teach_nothing_are_a_mistake(tmp_path):
    with pytest.raises(Mistake, match="holds no lesson"):
        load_lessons([tmp_path])
    with pytest.raises(Mistake, match="no lesson is about a component"):
        with_lessons(tally_charter(), [ELSEWHERE])
    with pytest.raises(Mistake, match="fewer"):
        with_lessons(tally_charter(), [ONLY_THE_ADMIN_ADDS] * 33)


@pytest.mark.parametrize(
    ("content", "words"),
    [("{", "Invalid JSON"), ('{"format": 2}', "format 2"), ('{"format": 1}', "component: Field required")],
)
def test_a_damaged_lesson_is_named_in_one_line(tmp_path, content, words):
    remember(tmp_path, ONLY_THE_ADMIN_ADDS)
    (index,) = tmp_path.rglob("lesson.json")
    index.write_text(content)
    with pytest.raises(Mistake, match=words) as mistake:
        load_lessons([tmp_path])
    assert index.parent.name in str(mistake.value)
    assert "\n" not in str(mistake.value)
