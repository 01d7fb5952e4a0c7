import pytest

from satsuma_agents.building import gates
from satsuma_agents.ownership.formulas import Compiled, Known
from satsuma_agents.ownership.fuzzing import fuzzing_suite
from satsuma_agents.ownership.portfolio import functions_of
from satsuma_lab.defects import DEFECTS
from tests.support.charter import blueprint_site, shipped_charter

INVARIANTS = {
    "size": "mandate.valueInFlight() <= 1000e18",
    "counts": "mandate.acceptedCount() >= mandate.executedCount() + mandate.failedCount()",
    "solvent": "tUSD.balanceOf(account) >= 1",
}


@pytest.mark.parametrize("flawed", [False, True])
def test_fuzzing_passes_the_mandates_blueprint_and_finds_a_door_left_open(flawed):
    charter = shipped_charter()
    site = blueprint_site(charter, "mandate")
    built = gates.build(site, DEFECTS["fix-critical"].product() if flawed else site.component.blueprint)
    own = [(each.step.name, each.step.chain, each, "mandate") for each in built.deployment.contracts]
    scope = [
        Known(name=name, chain=chain, address=each.address, claim=claim, functions=functions_of(each.abi))
        for name, chain, each, claim in own + [(w.name, w.chain, w, None) for w in charter.world]
    ]
    abis = {name: each.abi for name, _, each, _ in own}
    invariants = {name: Compiled(text, scope) for name, text in INVARIANTS.items()}

    (outcome,) = gates.run_suite(
        site, built, fuzzing_suite(charter, "mandate", abis, scope, invariants)
    ).outcomes
    assert (outcome.failure or "").startswith(
        "size is breached after a stranger calls mandate.resend"
    ) == flawed
    assert flawed or outcome.failure is None
