"""Passes on what the tools found, graded by a table. It cannot find a defect that no tool has."""

import re

from satsuma_agents.roles.code_assessor import Clue, CodeBrief, FileReview, Flaw
from satsuma_runtime import Severity

# What a failing test puts at stake, by the words in its name.
_STAKES = (
    (Severity.S1, re.compile("Stranger|onlyGovernance|onlyThe|ObeysOnly|BelievesOnly")),
    (Severity.S2, re.compile("Price|Floor|Stale|Cap")),
)
_SLITHER = re.compile(r"(High|Medium) impact, (\w+) confidence: (.*)")
# Slither alone never reaches the confidence that halts, and its Medium findings are not even filed.
_GRADES = {"High": (Severity.S1, 50), "Medium": (Severity.S3, 10)}


def answer(brief: CodeBrief) -> FileReview:
    if brief.file is None:
        return FileReview(
            summary="Rules, not a model, graded the failing tests by their names, as one defect.",
            flaws=[_of_tests(brief.clues)],
        )
    flaws = [flaw for clue in brief.clues if clue.tool == "slither" and (flaw := _of_slither(clue))]
    return FileReview(
        summary="Rules, not a model, passed on Slither's findings in this file. They read no logic.",
        flaws=flaws[:10],
    )


def _of_tests(clues: list[Clue]) -> Flaw:
    gravest = min(clues, key=_stake)
    words = re.findall("[A-Za-z][a-z]*", gravest.name.partition("_")[2].partition("(")[0])
    return Flaw(
        title=f"It is not true that {' '.join(words).lower() or 'the product can be set up'}"[:160],
        contract=None,
        function=None,
        description="\n".join(
            ["These tests fail on the deployed code.", *(f"{c.name}: {c.detail}" for c in clues)]
        )[:3000],
        clues=[each.name for each in clues],
        impact=_stake(gravest),
        confidence=95,
    )


def _stake(clue: Clue) -> Severity:
    return next((severity for severity, words in _STAKES if words.search(clue.name)), Severity.S3)


def _of_slither(clue: Clue) -> Flaw | None:
    found = _SLITHER.match(clue.detail)
    if found is None:
        return None
    (impact, confidence), detector = _GRADES[found[1]], clue.name.partition("#")[0]
    function = re.search(r"\w+\.(\w+)\(", found[3])
    return Flaw(
        title=f"Slither suspects {detector}",
        contract=None,
        function=function[1] if function else None,
        description=clue.detail,
        clues=[clue.name],
        impact=impact,
        confidence=confidence,
    )
