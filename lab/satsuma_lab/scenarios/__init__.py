"""Scenarios: the conditions under which a mission runs. Each is one module here that defines `SCENARIO`."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from satsuma_agents.charter import Charter, Product
from satsuma_agents.policy.document import Policy
from satsuma_lab.commands import Mistake
from satsuma_lab.drills import Drill
from satsuma_lab.mission import Mission
from satsuma_lab.scene import Scene

Change = Callable[[Mission], Mission]
Condition = Callable[[Scene], bool]


@dataclass(frozen=True)
class Scenario:
    summary: str
    latency_s: Mapping[str, int] = field(
        default_factory=lambda: {"builder": 10, "security_reviewer": 6, "policy_writer": 6}
    )
    """By role: the chain time that warp charges for an answer. Any answer takes at least a block."""
    gate_latency_s: int = 10
    """The same for one pass through the build gates."""
    delay_s: Mapping[str, float] = field(default_factory=dict)
    """By role: how long each answer is held back, at either pace. After `math.inf` it never comes."""
    changes: Sequence[Change] = ()
    """To the mission, before genesis. The summary discloses them."""
    note: str = ""
    """Appended to the mission's brief."""
    existing: Mapping[str, Callable[[], Product]] = field(default_factory=dict)
    """By component: code that Satsuma takes over, in place of building it."""
    starting_policy: Callable[[Mission], Policy] | None = None
    """What the charter gives the first operation to begin with. The summary discloses it."""
    drills: Sequence[Drill] = ()
    checks: Mapping[str, Condition] = field(default_factory=dict)
    """What must be true at the end, beside the checks of every run and of the drills."""
    lasts_until: Condition | None = None
    """Until this holds, only the deadline ends the run."""
    stopping_passes: bool = False
    """Whether the right end is a loop that says it is blocked, whatever the key results."""

    def adapt(self, mission: Mission) -> Mission:
        for change in self.changes:
            mission = change(mission)
        return mission

    def hand_over(self, charter: Charter, mission: Mission) -> Charter:
        if missing := self.existing.keys() - {each.name for each in charter.components}:
            raise Mistake(f"this scenario needs the component {min(missing)}: choose another --scenario")
        components = [
            each.model_copy(update={"existing": self.existing[each.name]()})
            if each.name in self.existing
            else each
            for each in charter.components
        ]
        policy = self.starting_policy(mission) if self.starting_policy else None
        return charter.model_copy(update={"components": components, "starting_policy": policy})


def at_least(key_result: str, least: int) -> Change:
    """Raise a key result's target, so that the operation lasts longer. A higher one stays."""

    def change(mission: Mission) -> Mission:
        if key_result not in [each.name for each in mission.key_results]:
            raise Mistake(f"this scenario needs the key result {key_result}: choose another --scenario")
        raised = [
            each.model_copy(update={"least": max(least, mission.bound(each.least) or 0)})
            if each.name == key_result
            else each
            for each in mission.key_results
        ]
        return mission.model_copy(update={"key_results": raised})

    return change


def scenario_names() -> list[str]:
    return sorted(found.name.replace("_", "-") for found in pkgutil.iter_modules(__path__))


def scenario_named(name: str) -> Scenario:
    if name not in scenario_names():
        raise Mistake(f"there is no scenario {name!r}: name one of {', '.join(scenario_names())}")
    scenario: Scenario = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").SCENARIO
    return scenario
