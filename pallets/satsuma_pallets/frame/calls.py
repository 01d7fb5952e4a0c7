"""Calls: how a pallet declares one, and how one travels as a value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from satsuma_pallets.frame.pallet import Pallet

Method = TypeVar("Method", bound=Callable[..., bytes | None])

Weight = int | Callable[..., int]
"""In gas. A function is given the call's arguments by name: `lambda gas_limit, **_: gas_limit`."""


def call(weight: Weight = 50_000) -> Callable[[Method], Method]:
    """Make a method dispatchable. It takes an `Origin`, then its annotated arguments.

    Calls are numbered in order of declaration, so add new ones last. Bytes that the method returns
    are shown by a rehearsal and recorded nowhere.
    """

    def mark(method: Method) -> Method:
        vars(method)["call_weight"] = weight
        return method

    return mark


@dataclass(frozen=True, eq=False, repr=False)
class CallSpec:
    pallet: "Pallet"
    index: int
    method: Callable[..., bytes | None]
    parameters: dict[str, Any]
    weight: Weight

    @property
    def name(self) -> str:
        return self.method.__name__

    def __repr__(self) -> str:
        return f"{self.pallet.name}.{self.name}"


@dataclass(frozen=True, slots=True)
class RuntimeCall:
    """Any call of the runtime, with its arguments in order."""

    spec: CallSpec
    arguments: tuple[Any, ...]

    @property
    def named_arguments(self) -> dict[str, Any]:
        return dict(zip(self.spec.parameters, self.arguments, strict=True))

    @property
    def weight(self) -> int:
        weight = self.spec.weight
        return weight if isinstance(weight, int) else weight(**self.named_arguments)
