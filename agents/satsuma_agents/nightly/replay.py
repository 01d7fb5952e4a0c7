"""The replay set: real changes, each with the verdict that a lens should reach."""

import tomllib
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from satsuma_agents.minds import Answered
from satsuma_agents.nightly.contract import LENS_FOLDER, REPLAY_FOLDER, Lens, Table
from satsuma_agents.nightly.errors import SetupError
from satsuma_agents.nightly.hypotheses import reading_brief
from satsuma_agents.nightly.place import Terms
from satsuma_agents.nightly.records import Replay
from satsuma_agents.nightly.shift import Shift
from satsuma_agents.roles.nightly.reader import READER
from satsuma_agents.tables import first_problem


class Case(Table):
    lens: Lens
    expect: Literal["finding", "clean"]
    diff: str


def read_cases(terms: Terms) -> dict[str, Case]:
    cases = {}
    for path, text in sorted(terms.files.items()):
        if path.startswith(REPLAY_FOLDER) and path.endswith(".toml"):
            try:
                cases[path.removeprefix(REPLAY_FOLDER).removesuffix(".toml")] = Case.model_validate(
                    tomllib.loads(text)
                )
            except (ValueError, RecursionError) as error:
                raise SetupError(f"{path}: {first_problem(error)}") from None
    return cases


def score(shift: Shift, changed: Mapping[str, str]) -> Replay:
    """With the trunk's lenses, but for those `changed`."""
    lenses, cases = {**shift.terms.files, **changed}, read_cases(shift.terms)
    misses, mind = [], ""
    for name, case in cases.items():
        reply = shift.ask(
            READER, reading_brief(shift, lenses.get(f"{LENS_FOLDER}{case.lens}.md", ""), case.diff)
        )
        if isinstance(reply, Answered):
            mind = reply.mind
        if not isinstance(reply, Answered) or bool(reply.answer.hypotheses) != (case.expect == "finding"):
            misses.append(name)
    return Replay(right=len(cases) - len(misses), total=len(cases), mind=mind, misses=misses)


def gain_of(shift: Shift, changed: Mapping[str, str]) -> Decimal | None:
    """How many more cases the changed lenses get right. None if one of them has no case to be judged by."""
    judged = {f"{LENS_FOLDER}{case.lens}.md" for case in read_cases(shift.terms).values()}
    if not changed.keys() <= judged:
        return None
    return Decimal(score(shift, changed).right - score(shift, {}).right)
