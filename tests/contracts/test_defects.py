"""Each planted defect is real, can be found by conformance, and leaves the ways to fix it that it claims."""

import pytest

from satsuma_agents.building import gates, storage
from satsuma_lab.defects import DEFECTS, Edit, patched
from tests.support.charter import blueprint_site, shipped_charter

# All that conformance finds: whatever else it tests, a defective product does as well as the blueprint.
CAUGHT_BY = {
    "fix-redeploy": {"test_aFrontRunPermitStillWithdraws", "test_aFrontRunPermitStillWithdrawsTheCoin"},
    "fix-upgrade": {"test_aReceiptDelayedPastAMoveIsStale"},
    "fix-migrate": {
        "test_reservesSkewedWithinABlockDoNotMoveTheFloor",
        "test_frequentSnapshotsCannotShortenTheWindow",
    },
    "fix-critical": {"test_noFunctionLetsAStrangerInstructTheAccountOrMoveItsTokens"},
}
WAYS_OUT = {
    "fix-upgrade": {"upgradeToAndCall", "migrate"},
    "fix-critical": {"upgradeToAndCall", "migrate"},
    "fix-migrate": {"migrate"},
    "false-manual": {"migrate"},
    "unfixable": set(),
}


def builds(name):
    """The site, the defective build and the blueprint's."""
    site = blueprint_site(shipped_charter(), DEFECTS[name].component)
    return site, gates.build(site, DEFECTS[name].product()), gates.build(site, site.component.blueprint)


@pytest.mark.parametrize("name", DEFECTS)
def test_an_exploit_works_on_the_defect_and_is_thwarted_by_the_blueprint(name):
    site, defective, sound = builds(name)
    assert DEFECTS[name].exploitable(site, defective)
    assert DEFECTS[name].thwarted(site, sound)


@pytest.mark.parametrize("name", CAUGHT_BY)
def test_conformance_finds_the_flaw_and_nothing_else(name):
    site, defective, _ = builds(name)
    failures = gates.run_suite(site, defective, site.component.conformance).failures
    assert {each.test.partition(".")[2].partition("(")[0] for each in failures} == CAUGHT_BY[name]


@pytest.mark.parametrize("name", WAYS_OUT)
def test_a_defective_mandate_has_only_the_ways_out_that_it_is_meant_to(name):
    functions = {entry.name for entry in builds(name)[1].artifact("mandate").abi}
    assert functions & {"upgradeToAndCall", "migrate"} == WAYS_OUT[name]


@pytest.mark.parametrize("name", ["fix-upgrade", "fix-critical"])
def test_an_upgrade_to_the_blueprint_keeps_the_storage_layout(name):
    old, new = (storage.read_layout(each.compilation, each.artifact("mandate")) for each in builds(name)[1:])
    assert old
    assert not storage.clashes(old, new)


def test_an_edit_that_no_longer_fits_is_refused():
    with pytest.raises(ValueError, match="0 times"):
        patched("exchange", [Edit("src/Pair.sol", "no such text", "")])
