"""Roles: what a mind is asked, and the shape of what it may answer.

A role is one module here that defines a `Role`, with its prompt in a Markdown file beside it.
"""

import hashlib
import importlib
import json
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, SerializationInfo, SerializerFunctionWrapHandler, WrapSerializer

FOR_A_PROMPT = "prompt"
"""The serialisation context in which untrusted fields are fenced."""


class Form(BaseModel):
    """Base for briefs, answers and their parts. A field's docstring is shown to the mind."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


def fence(text: str) -> str:
    """Enclose text in tags named after its own hash, which the text therefore cannot contain."""
    tag = "untrusted-" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
    return f"<{tag}>\n{text}\n</{tag}>"


def _fence_in_prompts(value: Any, serialise: SerializerFunctionWrapHandler, info: SerializationInfo):  # type: ignore[no-untyped-def]
    # A return annotation would replace the field's type in JSON schemas.
    plain = serialise(value)
    if info.context != FOR_A_PROMPT or plain is None:
        return plain
    return fence(plain if isinstance(plain, str) else json.dumps(plain, indent=1, ensure_ascii=False))


UNTRUSTED = WrapSerializer(_fence_in_prompts)
"""Marks a field of any type as written by a contract, a log or a model: `Annotated[Plan, UNTRUSTED]`."""

Untrusted = Annotated[str, UNTRUSTED]

Brief = TypeVar("Brief", bound=BaseModel)
Answer = TypeVar("Answer", bound=BaseModel)


@dataclass(frozen=True)
class Role(Generic[Brief, Answer]):
    name: str
    brief: type[Brief]
    answer: type[Answer]
    prompts: tuple[str, ...] = ()
    """Names of the prompt files, without `.md`, joined in order. By default, the role's name."""
    check: Callable[[Brief, Answer], None] | None = None
    """Raises `ValueError` if a well-formed answer does not fit its brief. The mind is told why."""
    max_tokens: int = 16_000
    """The most that a model may write in one answer, thinking included."""

    @cached_property
    def instructions(self) -> str:
        folder = resources.files(__name__)
        names = self.prompts or (self.name,)
        return "\n\n".join((folder / f"{name}.md").read_text(encoding="utf-8").strip() for name in names)


def all_roles() -> dict[str, Role[Any, Any]]:
    """Every role that a module of this package defines, by name."""
    modules = (
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return {role.name: role for module in modules for role in vars(module).values() if isinstance(role, Role)}
