"""Drills: what the world does to Satsuma on purpose. Each is one module here that defines a `Drill`.

A drill acts only through the chains, and by stopping actors. It is a reconciler: it decides from the chains
alone, so a run can be resumed in the middle of one.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar

from satsuma_lab.scene import Scene
from satsuma_runtime import Head


class Actor(StrEnum):
    """What a drill can stop. Each value is the command that runs it."""

    RELAYER = "relay"
    LOOP = "agent"
    OPERATOR = "operate"
    MARKET = "world"


@dataclass(frozen=True)
class Span:
    """The blocks of tangerine that hold a drill's two marks. `end` is None if the run ended first."""

    start: Head
    end: Head | None

    def holds(self, time_s: int) -> bool:
        return self.start.time_s <= time_s and not self.ended_by(time_s)

    def ended_by(self, time_s: int) -> bool:
        return self.end is not None and self.end.time_s <= time_s


@dataclass(frozen=True)
class Findings:
    """What a drill adds to `result.json`. A check that fails, fails the run."""

    checks: Mapping[str, bool] = field(default_factory=dict)
    measures: Mapping[str, int | str] = field(default_factory=dict)
    """Token amounts are decimal strings."""


class Drill(ABC):
    """In each method, `start` is the block of tangerine that marked the drill's start."""

    name: ClassVar[str]
    races: ClassVar[bool] = False
    """Whether what it sends to tangerine on seeing a request must land before that request does."""

    @abstractmethod
    def due(self, scene: Scene) -> bool:
        """Whether to start."""

    def step(self, scene: Scene, start: Head) -> None:  # noqa: B027
        """Act once, without waiting. It is called for each block until the drill is over."""

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        """The actors that must not run just now."""
        return frozenset()

    @abstractmethod
    def over(self, scene: Scene, start: Head) -> bool:
        """Whether to end. Whatever the drill must put back is back by then."""

    def findings(self, scene: Scene, span: Span) -> Findings:
        """Read at the end of the run."""
        return Findings()
