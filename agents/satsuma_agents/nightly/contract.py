"""The contract: what the loop must prove, and what it may not touch."""

import tomllib
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Literal, Self, get_args

from pathspec import GitIgnoreSpec
from pydantic import BaseModel, ConfigDict, Field, model_validator

from satsuma_agents.nightly.errors import SetupError
from satsuma_agents.tables import first_problem

FOLDER = ".nightly"
CONTRACT = f"{FOLDER}/contract.toml"
SELF_MODEL = f"{FOLDER}/self-model.md"
LENS_FOLDER = f"{FOLDER}/lenses/"
REPLAY_FOLDER = f"{FOLDER}/replay/"

Lens = Literal["security", "review", "test-drift", "strategy"]
Lane = Literal["repair", "lint", "security", "review", "test-drift", "strategy"]
LENSES: tuple[Lens, ...] = get_args(Lens)
LANES: tuple[Lane, ...] = get_args(Lane)

RED_SUITES = "red-suites"
DEFECTS = "reproduced-defects"
LINT_FINDINGS = "lint-findings"
REPLAY_MISSES = "replay-misses"

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Command(Table):
    name: Name
    command: Annotated[str, Field(min_length=1)]


class Measure(Command):
    """The last number that the command prints."""

    better: Literal["lower", "higher"]


class Container(Table):
    image: str | None = None
    dockerfile: str | None = None
    build_network: Literal["default", "host"] = "default"
    environment: dict[str, str] = {}
    setup: list[str] = []
    migrate: list[str] = []
    timeout_minutes: Annotated[Decimal, Field(gt=0, le=24 * 60)] = Decimal(30)
    memory_mb: Annotated[int, Field(ge=64)] = 4096

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.image is None) == (self.dockerfile is None):
            raise ValueError("give either `image` or `dockerfile`")
        return self


class Service(Table):
    name: Name
    image: str
    command: list[str] | None = None
    user: str | None = None
    environment: dict[str, str] = {}


class Linter(Table):
    """`command` prints a line that begins `path:line` for each finding. `fix` applies the safe fixes."""

    command: str
    fix: str


class Delivery(Table):
    command: list[str] | None = None
    webhook: Annotated[str, Field(pattern=r"^https?://")] | None = None


class Contract(Table):
    format: Literal[1]
    trunk: Annotated[str, Field(pattern=r"^[^\s:+*^~-][^\s:*^~]*$")]
    land: Literal["branch", "pull-request", "trunk"] = "branch"
    github: Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+$")] | None = None
    budget_usd: Annotated[Decimal, Field(ge=0)]
    signers: list[str] = []
    tests: list[str]
    manifests: list[str] = []
    protected: list[str] = []
    itself: list[str] = []
    lanes: dict[Lane, Annotated[int, Field(ge=0, le=20)]]
    container: Container
    services: Annotated[list[Service], Field(max_length=8)] = []
    health: list[Command] = []
    suites: Annotated[list[Command], Field(min_length=1, max_length=200)]
    invariants: list[Command] = []
    measures: list[Measure] = []
    linter: Linter | None = None
    deliver: Delivery = Delivery()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.land == "pull-request" and self.github is None:
            raise ValueError('to land pull requests, give `github = "owner/name"`')
        own = [RED_SUITES, DEFECTS, LINT_FINDINGS, REPLAY_MISSES]
        names = own + [each.name for each in (*self.suites, *self.invariants, *self.measures)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the name {repeated[0]} is used twice")
        for pattern in (*self.tests, *self.manifests, *self.protected, *self.itself):
            matches([pattern], "")
        return self

    @property
    def improvements(self) -> dict[str, str]:
        """Each measure that a hypothesis may promise to move, and which way is better."""
        built_in = [DEFECTS, REPLAY_MISSES, *[LINT_FINDINGS] * bool(self.linter)]
        return dict.fromkeys(built_in, "lower") | {each.name: each.better for each in self.measures}


def parse_contract(text: str) -> Contract:
    try:
        return Contract.model_validate(tomllib.loads(text, parse_float=Decimal))
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{CONTRACT}: {first_problem(error)}") from None


def matches(patterns: Iterable[str], path: str) -> bool:
    """As in `.gitignore`, but in any letter case, since many file systems are."""
    return _compiled(tuple(patterns)).match_file(path.casefold())


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines([pattern.casefold() for pattern in patterns])
