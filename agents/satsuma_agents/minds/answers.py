"""Reads a mind's text as a role's answer."""

import json
import re
from typing import Any

from pydantic import ValidationError

from satsuma_agents.roles import Answer, Brief, Role

MAX_PROBLEMS = 12
MAX_PROBLEM_CHARS = 2_000


def read_answer(role: Role[Brief, Answer], brief: Brief, text: str) -> Answer:
    """The answer in `text`. Raises `ValueError`, with a message meant for the mind, if there is none."""
    try:
        try:
            answer = role.answer.model_validate_json(text)
        except ValidationError as error:
            answer = role.answer.model_validate_json(_respell_choices(text, error))
        if role.check is not None:
            role.check(brief, answer)
    except ValueError as error:
        raise ValueError(describe(error)[:MAX_PROBLEM_CHARS]) from None
    return answer


def describe(error: ValueError) -> str:
    """An error as short lines, without pydantic's links and echoes of the input."""
    if not isinstance(error, ValidationError):
        return str(error)
    return "\n".join(
        f"{'.'.join(map(str, found['loc'])) or 'the answer'}: {found['msg']}"
        for found in error.errors()[:MAX_PROBLEMS]
    )


def _respell_choices(text: str, error: ValidationError) -> str:
    """Structured output may return an enum's value in another letter case."""
    misspelt = [found for found in error.errors() if found["type"] in ("enum", "literal_error")]
    if not misspelt:
        return text
    document = json.loads(text)
    for found in misspelt:
        holder: Any = None
        key: str | int = ""
        value = document
        for part in found["loc"]:
            # A location also names the members of unions, which are not in the document.
            if (isinstance(value, dict) and part in value) or (
                isinstance(value, list) and isinstance(part, int)
            ):
                holder, key = value, part
                value = holder[key]
        for choice in re.findall(r"'([^']*)'", found["ctx"]["expected"]):
            if isinstance(value, str) and holder is not None and value.casefold() == choice.casefold():
                holder[key] = choice
    return json.dumps(document)
