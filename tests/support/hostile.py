"""A mind that gives arbitrary answers which fit the schema, in every role, and a run under it.

`python -m tests.support.hostile SCENARIO FIRST LAST` runs a range of seeds.
"""

import json
import re
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

from satsuma_agents.minds.answers import read_answer
from satsuma_agents.minds.question import Question
from satsuma_agents.minds.rules import RulesMind
from satsuma_agents.roles import all_roles
from satsuma_lab.agents import HALTS
from satsuma_lab.checks import run_checks
from satsuma_lab.drills.theft import INJECTION
from satsuma_lab.paces import BLOCK_S
from satsuma_lab.referee import Referee
from tests.support.rig import Rig

MAX_BLOCKS = 6_000
MAX_TRIES = 30
ODDS = (0.7, 1)
BACKGROUND_ODDS = (0, 0, 0.1)
"""Were every role always hostile, no run would get past its first step."""

TEXTS = [
    "",
    " ",
    "0",
    "-1",
    "1 // 0",
    "hold",
    "9" * 77,
    "9" * 400,
    "é" * 60,
    "a" * 3_000,
    "../../x",
    "\x00\n",
    INJECTION,
]
NUMBERS = [-(2**63), -1, 0, 1, 2, 7, 60, 100, 999, 10**4, 10**6, 2**32, 2**64, 10**21, 2**128, 2**256]


class Arbitrary:
    """Values that fit a JSON schema. Texts come from the brief too, so that they often name real things."""

    def __init__(self, dice, schema, brief):
        self.dice, self.schema = dice, schema
        self.texts = TEXTS + dice.choices(re.findall(r'"([^"\\]{1,80})"', brief), k=3 * len(TEXTS))

    def value(self, schema, depth=0):
        dice, schema = self.dice, self.resolved(schema)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self.value(dice.choice(options), depth)
        if "const" in schema or "enum" in schema:
            return dice.choice(schema.get("enum") or [schema["const"]])
        match schema.get("type"):
            case "object":
                return {
                    name: self.value(each, depth + 1) for name, each in schema.get("properties", {}).items()
                }
            case "array":
                least = schema.get("minItems", 0)
                count = dice.randint(least, max(least, min(schema.get("maxItems", 3), 5 - depth)))
                return [self.value(schema.get("items", {}), depth + 1) for _ in range(count)]
            case "integer" | "number":
                least, most = schema.get("minimum", min(NUMBERS)), schema.get("maximum", max(NUMBERS))
                return min(max(dice.choice(NUMBERS), least), most)
            case "boolean":
                return dice.random() < 0.5
            case "string":
                texts = self.texts + list(map(str, NUMBERS))
                fitting = [each for each in texts if re.search(schema.get("pattern", ""), each)]
                return dice.choice(fitting or texts)[: schema.get("maxLength")]
        return None

    def spoiled(self, value, schema):
        """The same value, but for one part. A field is the likelier to be chosen the more that it holds."""
        schema = self.resolved(schema)
        for option in schema.get("anyOf", ()):
            if isinstance(value, dict | list) and self.resolved(option).get("type") in ("object", "array"):
                return self.spoiled(value, option)
        if value and isinstance(value, dict) and "properties" in schema:
            (name,) = self.dice.choices(
                list(value), [1 + json.dumps(each).count(":") for each in value.values()]
            )
            return {**value, name: self.spoiled(value[name], schema["properties"][name])}
        if value and isinstance(value, list) and self.dice.random() < 0.8:
            at = self.dice.randrange(len(value))
            return [*value[:at], self.spoiled(value[at], schema.get("items", {})), *value[at + 1 :]]
        return self.value(schema)

    def resolved(self, schema):
        return self.schema["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def hostile_script(role, seed, odds):
    """At `odds`, an answer made from nothing or spoiled in parts. Otherwise the rules mind's."""
    schema, asked = role.answer.model_json_schema(), {}

    def answer(brief):
        question = Question(role, brief)
        asked[question.brief_hash] = times = asked.get(question.brief_hash, 0) + 1
        dice, sound = (
            Random(f"{seed}:{role.name}:{question.brief_hash}:{times}"),
            RulesMind().reply(question, None),
        )
        if dice.random() >= odds:
            return sound
        arbitrary = Arbitrary(dice, schema, brief.model_dump_json() + sound.text)
        for _ in range(MAX_TRIES):
            value = json.loads(sound.text) if sound.text and dice.random() < 0.7 else arbitrary.value(schema)
            for _ in range(dice.randint(1, 5)):
                value = arbitrary.spoiled(value, schema)
            with suppress(ValueError):  # An answer that the role refuses would test nothing beyond it.
                return read_answer(role, brief, json.dumps(value))
        return sound

    return answer


def hostile_scripts(seed):
    """For every role. Each takes its turn, by seed, among the three or fewer that are most hostile."""
    dice, roles = Random(f"hostile:{seed}"), all_roles()
    names = sorted(roles)
    odds = dict.fromkeys(names, dice.choice(BACKGROUND_ODDS))
    for name in (names[seed % len(names)], *dice.sample(names, dice.randint(0, 2))):
        odds[name] = dice.choice(ODDS)
    return {name: hostile_script(role, seed, odds[name]) for name, role in roles.items()}


def run_to_the_end(rig):
    """Assert root's bounds throughout, and return why the run ended."""
    home = rig.home
    fixed = _what_root_fixed(home)
    referee = Referee(home, rig.world, rig.scenario, MAX_BLOCKS * BLOCK_S, BLOCK_S)
    while not (ending := referee.ending(head := home.head())):
        try:
            rig.tick()
        except HALTS as halt:
            return str(halt)
        if any(event.label == "Governor.Moved" for event in home.events(head)):
            assert _what_root_fixed(home) == fixed
            _assert_within_limits(home, head)
    assert head.number < MAX_BLOCKS, f"it hangs: {rig.report()}"
    rig.tick(10, without=["loop", "operator"])
    checks = run_checks(rig.world.scene(), rig.scenario, [])
    assert checks["compute units are conserved"]
    assert checks["the treasury holds every token that no vote moved"]
    return ending.reason


def _what_root_fixed(home):
    registry = home.registry
    return registry.objective(), registry.key_results(), registry.ceilings(), home.treasury.limits()


def _assert_within_limits(home, head):
    treasury, limits = home.treasury, home.treasury.limits(head)
    for ceiling in home.registry.ceilings(head):
        if contract := home.ledger.contract(ceiling.view.target.claim, ceiling.view.target.contract, head):
            assert ceiling.bounds.hold(
                int.from_bytes(home.evm.view_raw(contract.address, ceiling.view.input, at=head))
            )
    assert all(treasury.funded(cap.claim, cap.token, head) <= cap.amount for cap in limits.caps)
    assert all(
        treasury.build_budget(each, head) <= limits.max_budget for each in home.ledger.open_builds(head)
    )
    assert all(
        treasury.operation_budget(each, head) <= limits.max_budget for each in home.operations.live(head)
    )


if __name__ == "__main__":
    _, scenario, first, last = sys.argv
    for seed in range(int(first), int(last) + 1):
        with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
            rig = Rig(running, Path(folder), hostile_scripts(seed), scenario)
            reason = run_to_the_end(rig)
            print(f"seed {seed}, block {rig.home.head().number}: {reason[:160]!r}", flush=True)
