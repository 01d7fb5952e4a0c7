"""The mandate's protocol holds in random histories of the real contracts: see protocol/Witness.sol.

PROTOCOL_RUNS=2000 tries that many histories.
"""

import os
from pathlib import Path

import pytest

from satsuma_agents.building import gates
from satsuma_agents.building.sources import Source, read_sources
from satsuma_lab.defects import Edit, patched
from tests.support.charter import blueprint_site, shipped_charter

# Budgets that a short history can spend, and see renewed.
TIGHT_BUDGETS = [
    Edit(
        "plan.json",
        '"40000000000000000000000", "600000000000000000000"',
        f'"{3000 * 10**18}", "{90 * 10**18}"',
    ),
    Edit("plan.json", '"3600"', '"600"'),
]
MAX_HISTORIES_TO_EXPOSE = 400
MUTANTS = {
    "a swap can be replayed": (
        Edit("src/RemoteAccount.sol", "seq <= highSeq ||", "seq < highSeq ||"),
        "a swap ran twice",
    ),
    "the local clock settles": (
        Edit("src/MandateMigration.sol", "snapshot.time >= deadline", "block.timestamp >= deadline"),
        "outcome is not what happened",
    ),
    "a successor starts with full budgets": (
        Edit("src/MandateMigration.sol", "_turnover.spend(window, legacy.turnoverSpent);", ""),
        "turnover in one window",
    ),
}


def violation(histories, *edits):
    site = blueprint_site(shipped_charter(), "mandate")
    built = gates.build(site, patched("mandate", [*TIGHT_BUDGETS, *edits]))
    suite = [
        Source(path=source.path, content=source.content.replace("runs = 32", f"runs = {histories}"))
        for source in read_sources(Path(__file__).with_name("protocol"), "protocol")
    ]
    (outcome,) = gates.run_suite(site, built, suite).outcomes
    return outcome.failure


def test_no_history_breaks_the_protocol():
    assert violation(int(os.environ.get("PROTOCOL_RUNS", "32"))) is None


@pytest.mark.parametrize(("edit", "sign"), MUTANTS.values(), ids=MUTANTS)
def test_a_history_exposes_a_mutant(edit, sign):
    assert sign in (violation(MAX_HISTORIES_TO_EXPOSE, edit) or "nothing was found")
