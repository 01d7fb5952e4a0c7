"""Scenarios: the conditions under which a mission runs. Each is one module here that defines `SCENARIO`."""

import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field

from satsuma_lab.commands import Mistake


@dataclass(frozen=True)
class Scenario:
    summary: str
    latency_s: Mapping[str, int] = field(default_factory=dict)
    """By role: the chain time that warp charges for an answer. Any answer takes at least a block."""
    gate_latency_s: int = 0
    """The same for one pass through the build gates."""


def scenario_named(name: str) -> Scenario:
    modules = {found.name.replace("_", "-"): found.name for found in pkgutil.iter_modules(__path__)}
    if name not in modules:
        raise Mistake(f"there is no scenario {name!r}: name one of {', '.join(sorted(modules))}")
    scenario: Scenario = importlib.import_module(f"{__name__}.{modules[name]}").SCENARIO
    return scenario
