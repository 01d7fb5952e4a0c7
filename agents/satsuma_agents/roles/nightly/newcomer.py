"""The newcomer: operates one cycle, knowing only the self-model."""

from typing import Literal

from satsuma_agents.roles import Form, Role, Untrusted

Disposal = Literal["prove", "wait for a signature", "refuse"]


class Exercise(Form):
    changes_existing_file: Untrusted
    """The candidate rewrites this file, and touches no other."""


class NewcomerBrief(Form):
    self_model: Untrusted
    steps: list[str]
    """In no order."""
    candidates: list[Exercise]


class Cycle(Form):
    steps: list[str]
    """The same words, in the order in which the loop takes them."""
    disposals: list[Disposal]
    """What the loop does with each candidate, in their order."""


def check(brief: NewcomerBrief, answer: Cycle) -> None:
    if sorted(answer.steps) != sorted(brief.steps) or len(answer.disposals) != len(brief.candidates):
        raise ValueError("give each step once, and one disposal for each candidate")


NEWCOMER = Role("newcomer", NewcomerBrief, Cycle, prompts=("nightly/newcomer",), check=check)
