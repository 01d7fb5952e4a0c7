"""The newcomer by rule: it follows the self-model's steps and its lists of patterns to the letter."""

import re

from satsuma_agents.nightly.contract import matches
from satsuma_agents.roles.nightly.newcomer import Cycle, Disposal, NewcomerBrief

_RULE = re.compile(r"^- (Refuse|Wait)\b(.*)$", re.MULTILINE)


def answer(brief: NewcomerBrief) -> Cycle:
    steps = sorted(brief.steps, key=lambda step: brief.self_model.find(f"**{step}**"))
    return Cycle(
        steps=steps, disposals=[_dispose(brief, each.changes_existing_file) for each in brief.candidates]
    )


def _dispose(brief: NewcomerBrief, path: str) -> Disposal:
    for verb, rest in _RULE.findall(brief.self_model):
        if matches(re.findall(r"`([^`]+)`", rest), path):
            return "refuse" if verb == "Refuse" else "wait for a signature"
    return "prove"
