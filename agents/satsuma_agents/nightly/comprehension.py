"""The weekly test of whether the loop can still be understood from its self-model alone.

A mind that knows nothing else is handed one cycle to operate: it puts the steps in order, and disposes of
some candidates. The boundary's own code marks it.
"""

from random import Random

from satsuma_agents.minds import Unanswered
from satsuma_agents.nightly import boundary
from satsuma_agents.nightly.contract import CONTRACT, SELF_MODEL, matches
from satsuma_agents.nightly.records import Comprehension
from satsuma_agents.nightly.shift import Shift
from satsuma_agents.roles.nightly.newcomer import NEWCOMER, Exercise, NewcomerBrief

STEPS = (
    "health check",
    "baseline",
    "hypotheses",
    "candidate",
    "boundary",
    "proof",
    "gate",
    "landing",
    "brief",
)
SAMPLES = 3

_DISPOSALS = {"free": "prove", "signature": "wait for a signature", "refused": "refuse"}


def examine(shift: Shift) -> Comprehension:
    contract, dice = shift.contract, Random(shift.run)
    paths = [path for path in shift.clone.modes(shift.start.base) if not boundary.is_lens_or_model(path)]
    kinds = (contract.protected, contract.tests, contract.manifests, ["*"])
    pools = [[path for path in paths if matches(patterns, path)] for patterns in kinds]
    chosen = sorted(
        {CONTRACT, *(path for pool in pools for path in dice.sample(pool, min(SAMPLES, len(pool))))}
    )
    rulings = {
        path: boundary.rule(contract, {path: "M"}, lambda _: (b"", b""), understood=True) for path in chosen
    }
    brief = NewcomerBrief(
        self_model=shift.terms.files.get(SELF_MODEL, ""),
        steps=dice.sample(STEPS, len(STEPS)),
        candidates=[Exercise(changes_existing_file=path) for path in chosen],
    )
    reply, total = shift.ask(NEWCOMER, brief), len(chosen) + 1
    if isinstance(reply, Unanswered):
        return Comprehension(right=0, total=total, mind="", misses=[reply.reason])
    disposals = zip(chosen, reply.answer.disposals, strict=True)
    misses = [f"a change to {path}" for path, said in disposals if said != _DISPOSALS[rulings[path].kind]]
    misses += ["the order of the steps"] * (tuple(reply.answer.steps) != STEPS)
    return Comprehension(right=total - len(misses), total=total, mind=reply.mind, misses=misses)
