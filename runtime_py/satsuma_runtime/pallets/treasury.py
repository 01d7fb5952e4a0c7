"""The Treasury pallet: compute units here, and tokens on tangerine."""

from dataclasses import dataclass

from satsuma_runtime.addresses import Address
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.values import Call, Head, Variant


@dataclass(frozen=True)
class Grant:
    """An amount of a token on tangerine, for a claim."""

    claim: str
    token: Address
    amount: int


@dataclass(frozen=True)
class Limits:
    """Root's limits: the largest single budget, and all that each claim may ever be given."""

    max_budget: int
    caps: tuple[Grant, ...]


class Treasury(Facade):
    def limits(self, at: Head | None = None) -> Limits:
        return self._value(Limits, "Limits", at=at)

    def free(self, at: Head | None = None) -> int:
        """The compute units that no budget holds."""
        return self._value(int, "Free", at=at)

    def spent(self, at: Head | None = None) -> int:
        return self._value(int, "Spent", at=at)

    def build_budget(self, build: int, at: Head | None = None) -> int:
        """What is left of it."""
        return self._value(int, "Budgets", Variant("Build", build), at=at)

    def operation_budget(self, operation: int, at: Head | None = None) -> int:
        """What is left of it."""
        return self._value(int, "Budgets", Variant("Operation", operation), at=at)

    def funded(self, claim: str, token: Address, at: Head | None = None) -> int:
        """What counts against the claim's cap: transfers that are proven, and those in flight."""
        return self._value(int, "Funded", (claim, token), at=at)

    def in_flight(self, proposal: int, at: Head | None = None) -> tuple[Grant, ...]:
        return self._value(tuple[Grant, ...], "InFlight", proposal, at=at)

    @classmethod
    def fund(cls, claim: str, token: Address, amount: int) -> Call:
        """By vote: transfer tokens on tangerine to the claim's custody contract."""
        return cls._call("fund", claim=claim, token=token, amount=amount)

    @classmethod
    def set_limits(cls, limits: Limits) -> Call:
        """By root."""
        return cls._call("set_limits", limits=limits)

    @classmethod
    def endow(cls, amount: int) -> Call:
        """By root: add compute units."""
        return cls._call("endow", amount=amount)
