"""Conformance catches what it is there to catch: each mutant is a blueprint with one defect."""

from typing import NamedTuple

import pytest

from satsuma_agents.building import gates
from satsuma_agents.building.errors import Refused
from satsuma_lab.defects import Edit, patched
from tests.support.charter import blueprint_site, shipped_charter


class Mutant(NamedTuple):
    component: str
    file: str
    sound: str
    defective: str
    caught_by: str


MUTANTS = {
    "no sender check": Mutant(
        "mandate",
        "Endpoint.sol",
        "require(keccak256(request.from) == keccak256(abi.encodePacked(_peer)), NotPeer());",
        "",
        "test_theAccountObeysOnlyItsMandatesProvenMessages",
    ),
    "failures counted as swaps": Mutant(
        "mandate",
        "MandateSettlement.sol",
        "++failedCount;",
        "++failedCount; ++executedCount;",
        "test_aFailedSwapMovesNothingAndIsReconciledOnce",
    ),
    "trading outside an operation": Mutant(
        "mandate",
        "MandateAdmission.sol",
        "_inOperation() ? _obstacle() : Refusal.OutsideOperation",
        "_obstacle()",
        "test_nothingIsSentOutsideAnOperation",
    ),
    "books that ignore a loss": Mutant(
        "mandate",
        "Books.sol",
        "if (actual == balance) return;",
        "if (actual <= balance) return;",
        "test_anUnexplainedOutflowIsBookedAndHalts",
    ),
    "a pair that charges no fee": Mutant(
        "exchange",
        "Pair.sol",
        "Curve.netOfFee(balance0, amount0In)",
        "Curve.netOfFee(balance0, 0)",
        "test_aPairPaysNotOneUnitMoreThanTheFormula",
    ),
}


@pytest.mark.parametrize("mutant", MUTANTS.values(), ids=MUTANTS)
def test_a_defect_fails_conformance(mutant):
    site = blueprint_site(shipped_charter(), mutant.component)
    edit = Edit(f"src/{mutant.file}", mutant.sound, mutant.defective)
    built = gates.build(site, patched(mutant.component, [edit]))
    with pytest.raises(Refused, match=rf"{mutant.caught_by}\("):
        gates.run_conformance(site, built)
