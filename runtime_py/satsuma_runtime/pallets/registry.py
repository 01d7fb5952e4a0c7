"""The Registry pallet: who Satsuma is, what it is for, and what it may never exceed."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import AccountId, Hash
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.pallets.views import Bounds, View
from satsuma_runtime.values import Call, Head


@dataclass(frozen=True)
class Measure:
    """A key result or a ceiling. A key result's value is the KPI of its name."""

    name: str
    description: str
    view: View
    bounds: Bounds


@dataclass(frozen=True)
class Roles:
    """The seats are governance, skeptical and optimistic, in that order."""

    seats: tuple[AccountId, ...]
    proposer: AccountId
    operator: AccountId
    guardian: AccountId


@dataclass(frozen=True)
class Publication:
    block: int
    size: int


class Standing(StrEnum):
    WORKING = "Working"
    IDLE = "Idle"
    BLOCKED = "Blocked"


@dataclass(frozen=True)
class LoopReport:
    standing: Standing
    document: Hash
    block: int


class Registry(Facade):
    def identity(self, at: Head | None = None) -> str:
        return self._value(str, "Identity", at=at)

    def objective(self, at: Head | None = None) -> str:
        return self._value(str, "Objective", at=at)

    def charter(self, at: Head | None = None) -> Hash | None:
        """The charter's hash. `Chain.documents` has its content."""
        return self._optional(Hash, "Charter", at=at)

    def key_results(self, at: Head | None = None) -> tuple[Measure, ...]:
        return self._value(tuple[Measure, ...], "KeyResults", at=at)

    def ceilings(self, at: Head | None = None) -> tuple[Measure, ...]:
        return self._value(tuple[Measure, ...], "Ceilings", at=at)

    def roles(self, at: Head | None = None) -> Roles | None:
        return self._optional(Roles, "Roles", at=at)

    def roles_since(self, at: Head | None = None) -> int:
        """The block in which root last named the keys."""
        return self._value(int, "RolesSince", at=at)

    def publication(self, document: Hash, at: Head | None = None) -> Publication | None:
        """None unless the document has been published."""
        return self._optional(Publication, "Documents", document, at=at)

    def loop_report(self, at: Head | None = None) -> LoopReport | None:
        """What the loop last said that it was doing."""
        return self._optional(LoopReport, "LoopReport", at=at)

    @classmethod
    def publish(cls, content: bytes) -> Call:
        """By anyone. The document is then known by `blake2_256(content)`."""
        return cls._call("publish", content=content)

    @classmethod
    def report(cls, standing: Standing, document: Hash) -> Call:
        """By the proposer."""
        return cls._call("report", standing=standing, document=document)

    @classmethod
    def set_objective(cls, objective: str, key_results: Sequence[Measure]) -> Call:
        """By root."""
        return cls._call("set_objective", objective=objective, key_results=key_results)

    @classmethod
    def set_ceilings(cls, ceilings: Sequence[Measure]) -> Call:
        """By root."""
        return cls._call("set_ceilings", ceilings=ceilings)

    @classmethod
    def set_charter(cls, document: Hash) -> Call:
        """By root."""
        return cls._call("set_charter", document=document)

    @classmethod
    def set_roles(cls, roles: Roles) -> Call:
        """By root."""
        return cls._call("set_roles", roles=roles)
