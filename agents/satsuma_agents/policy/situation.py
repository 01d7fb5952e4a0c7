"""What a policy makes of the chains at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from satsuma_agents.policy.document import Action, Derived, Parameter, Policy, Read, Sign
from satsuma_agents.policy.expression import PolicyError, Scope, parse
from satsuma_agents.policy.words import function_of


class Readings(Protocol):
    """The chains, each held at one block. Anything unreadable raises `PolicyError`."""

    @property
    def now_s(self) -> int: ...

    def view(self, contract: str, calldata: bytes) -> bytes: ...

    def look_up(self, function: str, name: str) -> int: ...


@dataclass(frozen=True)
class Choice:
    """A parameter's bounds, as they stand."""

    parameter: Parameter
    minimum: int
    maximum: int
    suggested: int


@dataclass(frozen=True)
class Offer:
    """An action whose guard holds."""

    action: Action
    choices: tuple[Choice, ...]

    @property
    def suggested(self) -> dict[str, int]:
        return {choice.parameter.name: choice.suggested for choice in self.choices}


class Situation:
    """Evaluates a policy. A value is read when first needed, and only once."""

    def __init__(self, policy: Policy, readings: Readings) -> None:
        self.policy = policy
        self._readings = readings
        self._definitions: dict[str, Read | Derived] = {read.name: read for read in policy.reads}
        self._definitions |= {derived.name: derived for derived in policy.derived}
        self._known: dict[str, int | PolicyError] = {"now_s": readings.now_s}

    def value(self, name: str) -> int:
        if name not in self._known:
            try:
                self._known[name] = self._work_out(self._definitions[name])
            except PolicyError as error:
                self._known[name] = type(error)(f"{name}: {error}")
        value = self._known[name]
        if isinstance(value, PolicyError):
            raise value
        return value

    def value_if_known(self, name: str) -> int | None:
        try:
            return self.value(name)
        except PolicyError:
            return None

    def look_up(self, function: str, name: str) -> int:
        return self._readings.look_up(function, name)

    def evaluate(self, formula: str) -> int:
        return parse(formula).evaluate(self)

    def first_holding(self, signs: Sequence[Sign]) -> Sign | None:
        return next((sign for sign in signs if self.evaluate(sign.when)), None)

    def offer(self, action: Action) -> Offer | None:
        """None unless the action's guard holds, no hazard rules it out, and every parameter has a value
        within its bounds.
        """
        if not self.evaluate(action.when) or (not action.routine and self.first_holding(self.policy.hazards)):
            return None
        choices = []
        for parameter in action.parameters:
            low, high = self.evaluate(parameter.minimum), self.evaluate(parameter.maximum)
            if low > high:
                return None
            choices.append(
                Choice(parameter, low, high, min(max(self.evaluate(parameter.suggested), low), high))
            )
        return Offer(action, tuple(choices))

    def calldata(self, action: Action, chosen: Mapping[str, int]) -> bytes:
        """The call of the mandate. Raises `PolicyError` unless the policy allows it as things stand."""
        offer = self.offer(action)
        if offer is None:
            raise PolicyError(f"the guard of {action.name} does not hold")
        if chosen.keys() != offer.suggested.keys():
            raise PolicyError(f"{action.name} takes the parameters {list(offer.suggested)}")
        for choice in offer.choices:
            name = choice.parameter.name
            if not choice.minimum <= chosen[name] <= choice.maximum:
                raise PolicyError(
                    f"{name} must be from {choice.minimum} to {choice.maximum}, not {chosen[name]}"
                )
        scope = _WithParameters(self, chosen)
        return function_of(action.function).calldata(
            [parse(each).evaluate(scope) for each in action.arguments]
        )

    def _work_out(self, definition: Read | Derived) -> int:
        if isinstance(definition, Derived):
            return self.evaluate(definition.expression)
        function = function_of(definition.function)
        calldata = function.calldata([self.evaluate(argument) for argument in definition.arguments])
        return function.result(self._readings.view(definition.contract, calldata), definition.output)


@dataclass(frozen=True)
class _WithParameters:
    outer: Scope
    chosen: Mapping[str, int]

    def value(self, name: str) -> int:
        return self.chosen[name] if name in self.chosen else self.outer.value(name)

    def look_up(self, function: str, name: str) -> int:
        return self.outer.look_up(function, name)
