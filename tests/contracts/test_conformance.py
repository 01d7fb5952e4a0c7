"""Conformance catches what it is there to catch: each mutant is a blueprint with one defect."""

from typing import NamedTuple

import pytest

from satsuma_agents.building import gates
from satsuma_agents.building.errors import Refused
from tests.support.charter import blueprint_site, shipped_charter


class Mutant(NamedTuple):
    component: str
    file: str
    sound: str
    defective: str
    caught_by: str


MUTANTS = {
    "floor from the spot price": Mutant(
        "mandate",
        "RemoteAccount.sol",
        "seen = _history.observe(pool.sums);",
        "seen = _history.observe(pool.sums);"
        "if (seen.valid) seen.price = pool.reserves[QUOTE] * 1e18 / pool.reserves[BASE];",
        "test_reservesSkewedWithinABlockDoNotMoveTheFloor",
    ),
    "age from arrival": Mutant(
        "mandate",
        "MandateSettlement.sol",
        "priceObservedAt = seen.observedAt;",
        "priceObservedAt = block.timestamp;",
        "test_aReceiptDelayedPastAMoveIsStale",
    ),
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
    "a permit that can be front-run": Mutant(
        "exchange",
        "RouterLiquidity.sol",
        "{} catch {}",
        "{} catch { revert(); }",
        "test_aFrontRunPermitStillWithdraws",
    ),
    "a pair that charges no fee": Mutant(
        "exchange",
        "Pair.sol",
        "Curve.netOfFee(balance0, amount0In)",
        "Curve.netOfFee(balance0, 0)",
        "test_aPairPaysNotOneUnitMoreThanTheFormula",
    ),
}


def mutated(blueprint, mutant):
    sources = {source.path: source for source in blueprint.sources}
    source = sources[f"src/{mutant.file}"]
    assert source.content.count(mutant.sound) == 1
    sources[source.path] = source.model_copy(
        update={"content": source.content.replace(mutant.sound, mutant.defective)}
    )
    return blueprint.model_copy(update={"sources": list(sources.values())})


@pytest.mark.parametrize("mutant", MUTANTS.values(), ids=MUTANTS)
def test_a_defect_fails_conformance(mutant):
    site = blueprint_site(shipped_charter(), mutant.component)
    built = gates.build(site, mutated(site.component.blueprint, mutant))
    with pytest.raises(Refused, match=rf"{mutant.caught_by}\("):
        gates.run_conformance(site, built)
