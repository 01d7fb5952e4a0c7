"""The Kpi pallet: named view calls that the chain evaluates itself."""

from dataclasses import dataclass

from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.pallets.formulas import Formula
from satsuma_runtime.pallets.views import View
from satsuma_runtime.values import Call, Head


@dataclass(frozen=True)
class Definition:
    """A `locked` KPI measures a key result or an invariant, and `define` cannot change it."""

    formula: Formula
    locked: bool


@dataclass(frozen=True)
class Reading:
    """`value` is None if it was unreadable or has gone stale. `time_s` is on the chain that read it."""

    value: int | None
    time_s: int


class Kpi(Facade):
    def definitions(self, at: Head | None = None) -> dict[str, Definition]:
        return self._listed(Definition, "Definitions", "Names", at)

    def readings(self, at: Head | None = None) -> dict[str, Reading]:
        """The latest reading of each KPI that has one."""
        return self._listed(Reading, "Readings", "Names", at)

    def value(self, name: str, at: Head | None = None) -> int | None:
        """None if the KPI is unknown, not yet read or unreadable."""
        reading = self._optional(Reading, "Readings", name, at=at)
        return reading.value if reading else None

    @classmethod
    def define(cls, name: str, view: View) -> Call:
        """By vote."""
        return cls._call("define", name=name, view=view)

    @classmethod
    def remove(cls, name: str) -> Call:
        """By vote."""
        return cls._call("remove", name=name)
