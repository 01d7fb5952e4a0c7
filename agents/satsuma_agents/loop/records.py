"""The documents in which the loop and the council give their reasons."""

from contextlib import suppress
from typing import Literal

import orjson

from satsuma_agents.building.records import Document
from satsuma_runtime import Hash, Satsuma


class Case(Document):
    """The proposer's account of a proposal. `attempt` counts the refused ones on its subject, from 1."""

    title: str
    description: str
    attempt: int = 1


class Reasoning(Document):
    """Why a seat voted as it did."""

    seat: str
    mind: str
    prompt_hash: str
    vote: Literal["aye", "nay"]
    confidence: int
    explanation: str
    simulation_failure: str | None


class Report(Document):
    """What the loop is doing, or why it is idle or blocked."""

    reason: str


def field_of(chain: Satsuma, document: Hash, name: str) -> str:
    """One text of a JSON document, or all of the document if it has no such text."""
    content = chain.documents[document]
    with suppress(ValueError, KeyError, TypeError):
        if isinstance(text := orjson.loads(content)[name], str):
            return text
    return content.decode(errors="replace")


def read_case(content: bytes) -> Case:
    """Whoever holds the proposer's key can publish anything as a case, so this reads anything."""
    try:
        return Case.decode(content)
    except ValueError:
        return Case(title="(no title)", description=content.decode(errors="replace"))


def read_explanation(chain: Satsuma, reasoning: Hash) -> str:
    """A seat's reasoning in words, whatever its key published."""
    try:
        record = Reasoning.decode(chain.documents[reasoning])
    except ValueError:
        return field_of(chain, reasoning, "explanation")
    failure = f" (The simulation failed: {record.simulation_failure})" if record.simulation_failure else ""
    return f"{record.seat}: {record.explanation}{failure}"
