"""A policy, as a mind writes it and as the council votes on it. The docstrings are the writer's reference."""

from collections.abc import Iterator
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from keyword import iskeyword
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from satsuma_agents.building.records import Document, require_distinct
from satsuma_agents.policy.expression import Expression, PolicyError, parse
from satsuma_agents.policy.targets import OwnKpi, Target, View
from satsuma_agents.policy.words import function_of
from satsuma_agents.roles import Form
from satsuma_runtime import Hash, abi
from satsuma_runtime import Policy as PolicyOnChain

HOLD = "hold"
BUILT_IN = ("now_s",)
MAX_DEPTH = 64
"""How deep an expression may nest, counting through the values that it names."""


def _expression(text: str) -> str:
    parse(text)
    return text


def _name(text: str) -> str:
    if iskeyword(text) or text in (*BUILT_IN, HOLD):
        raise PolicyError(f"`{text}` is reserved")
    return text


Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40), AfterValidator(_name)]
Formula = Annotated[str, AfterValidator(_expression)]
Sentence = Annotated[str, StringConstraints(max_length=400)]
Integer = Annotated[str, StringConstraints(pattern=r"^-?[0-9]{1,78}$")]


class Read(Form):
    """A value that a view function returns."""

    name: Name
    contract: Sentence
    """One of the contracts in the brief, by its name."""
    function: Sentence
    """The signature and then the return types, such as `balanceOf(address)(uint256)`."""
    arguments: list[Formula] = Field(max_length=8)
    output: int = Field(default=0, ge=0)
    """Which of several return values to take, from 0."""

    @model_validator(mode="after")
    def _fits_its_function(self) -> Self:
        _require_arguments(self.function, self.arguments)
        if self.output >= len(function_of(self.function).outputs):
            raise PolicyError(
                f"`{self.function}` needs return types, as in name()(uint256), up to {self.output}"
            )
        return self


class Derived(Form):
    """A value worked out from others."""

    name: Name
    expression: Formula


class Parameter(Form):
    """An integer that the operator chooses. The three expressions may not name parameters."""

    name: Name
    meaning: Sentence
    """What it is, with its unit."""
    minimum: Formula
    maximum: Formula
    suggested: Formula
    """What the writer would choose. It is brought within the bounds."""


class Action(Form):
    """One call of the mandate."""

    name: Name
    purpose: Sentence
    function: Sentence
    """The signature of a function of the mandate, such as `pay(address,uint256)`."""
    when: Formula
    """The guard. The action is offered only while this holds, and it is checked again before sending."""
    parameters: list[Parameter] = Field(max_length=4)
    arguments: list[Formula] = Field(max_length=8)
    """One expression for each argument. They may name the parameters."""
    routine: bool
    """True to send it whenever its guard holds, without asking the operator. It then has no parameters."""
    probe: bool
    """True if it is meant to be refused or to fail, as a test of that path."""

    @model_validator(mode="after")
    def _fits_its_function(self) -> Self:
        _require_arguments(self.function, self.arguments)
        if self.routine and self.parameters:
            raise PolicyError(f"nobody chooses the parameters of the routine action `{self.name}`")
        return self


class Shown(Form):
    """A read or derived value that is put before a reader."""

    name: Name
    meaning: Sentence
    """What it is, with its unit."""


class Sign(Form):
    """A condition, with what it means for the operation."""

    name: Name
    meaning: Sentence
    when: Formula


class Policy(Form):
    reads: list[Read] = Field(max_length=48)
    derived: list[Derived] = Field(max_length=48)
    wait_while: Formula
    """While this holds, nothing else is evaluated and nothing is sent."""
    close_when: Formula
    """When this holds, the operator stops for good."""
    actions: list[Action] = Field(min_length=1, max_length=16)
    """In order of preference."""
    shown: list[Shown] = Field(max_length=24)
    """What the operator sees when it chooses, besides the counters."""
    counters: list[Shown] = Field(max_length=16)
    """Published with every decision. They explain; only the chain's KPIs judge."""
    hazards: list[Sign] = Field(default=[], max_length=8)
    """Outside conditions under which acting is harmful or futile. While one holds, only routine actions
    are offered. A paused operation is reviewed again when they change.
    """
    needs: list[Sign] = Field(default=[], max_length=8)
    """If one holds after an action that the operator chose, it is filed, which brings the review forward."""
    in_flight: View | None = None
    """A view of the mandate that is zero once every request has settled. Retirement waits for it."""
    kpis: list[OwnKpi] = Field(default=[], max_length=6)
    targets: list[Target] = Field(min_length=1, max_length=32)
    prompt: str = Field(min_length=1, max_length=4_000)
    """Advice to the operator on choosing. No safety rule belongs here: put it in a guard or a bound."""

    def values(self) -> list[str]:
        """The names of the reads and the derived values."""
        return [read.name for read in self.reads] + [derived.name for derived in self.derived]

    def expressions(self) -> Iterator[tuple[str, Expression, list[str]]]:
        """Every expression, with where it is and the parameters that it may name."""
        for read in self.reads:
            yield from ((read.name, parse(argument), []) for argument in read.arguments)
        yield from ((derived.name, parse(derived.expression), []) for derived in self.derived)
        yield "wait_while", parse(self.wait_while), []
        yield "close_when", parse(self.close_when), []
        yield from ((sign.name, parse(sign.when), []) for sign in (*self.hazards, *self.needs))
        for action in self.actions:
            where, chosen = f"action {action.name}", [parameter.name for parameter in action.parameters]
            bounds = [text for p in action.parameters for text in (p.minimum, p.maximum, p.suggested)]
            yield from ((where, parse(text), []) for text in (action.when, *bounds))
            yield from ((where, parse(argument), chosen) for argument in action.arguments)

    def selectors(self) -> list[bytes]:
        """The mandate's functions that the chain lets the operator call under this policy."""
        return sorted({function_of(action.function).selector for action in self.actions})

    def on_chain(self, document: Hash) -> PolicyOnChain:
        return PolicyOnChain(
            document,
            tuple(self.selectors()),
            tuple(each.on_chain() for each in self.targets),
            tuple(each.on_chain() for each in self.kpis),
            abi.encode_call(self.in_flight) if self.in_flight else None,
        )

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        values = self.values()
        require_distinct("value", values)
        require_distinct("KPI", (each.name for each in self.kpis))
        require_distinct("action", (action.name for action in self.actions))
        for action in self.actions:
            require_distinct("value or parameter", [*values, *(each.name for each in action.parameters)])
        for where, expression, chosen in self.expressions():
            if unknown := expression.names.difference(values, BUILT_IN, chosen):
                raise PolicyError(f"{where} names `{min(unknown)}`, which is not a read or derived value")
        if unknown := frozenset(each.name for each in (*self.shown, *self.counters)).difference(values):
            raise PolicyError(f"`{min(unknown)}` is to be shown, but is not a read or derived value")
        self._require_bounded_depth()
        return self

    def _require_bounded_depth(self) -> None:
        parts = {read.name: list(map(parse, read.arguments)) for read in self.reads}
        parts |= {derived.name: [parse(derived.expression)] for derived in self.derived}
        uses = {name: sorted({used for part in own for used in part.names}) for name, own in parts.items()}
        depths: dict[str, int] = {}

        def depth(expression: Expression) -> int:
            return expression.depth + max(
                (depths[name] for name in expression.names if name in depths), default=0
            )

        try:
            for name in TopologicalSorter(uses).static_order():
                depths[name] = max(map(depth, parts.get(name, ())), default=0)
        except CycleError as cycle:
            raise PolicyError(f"values depend on each other: {' -> '.join(cycle.args[1])}") from None
        for where, expression, _ in self.expressions():
            if depth(expression) > MAX_DEPTH:
                raise PolicyError(
                    f"{where} nests more than {MAX_DEPTH} deep, counting the values that it names"
                )


class PolicyDocument(Document):
    """A policy as it is published."""

    kind: Literal["policy"] = "policy"
    mind: str
    reason: str | None = None
    """Why it replaces the policy before it."""
    policy: Policy


@lru_cache(maxsize=32)
def policy_in(content: bytes) -> Policy:
    """Raises `ValueError` unless this is a policy's document."""
    return PolicyDocument.decode(content).policy


def _require_arguments(function: str, arguments: list[str]) -> None:
    if (taken := len(function_of(function).inputs)) != len(arguments):
        raise PolicyError(f"`{function}` takes {taken} arguments, and {len(arguments)} are given")
