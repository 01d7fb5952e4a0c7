"""The shipped blueprints pass the gates that any build must pass."""

import pytest

from satsuma_agents.building import gates
from tests.support.charter import blueprint_site, shipped_charter


@pytest.mark.parametrize("component", ["exchange", "mandate"])
@pytest.mark.parametrize("gate", [gates.run_own_tests, gates.run_conformance])
def test_a_blueprint_passes_its_suite(component, gate):
    site = blueprint_site(shipped_charter(), component)
    report = gate(site, gates.build(site, site.component.blueprint))
    assert report.outcomes
    assert not report.failures


@pytest.mark.parametrize("component", ["exchange", "mandate"])
def test_a_blueprint_has_no_grave_finding_and_silences_none(component):
    site = blueprint_site(shipped_charter(), component)
    blueprint = site.component.blueprint
    assert "High" not in {finding.impact for finding in gates.analyse(gates.build(site, blueprint))}
    assert not [source.path for source in blueprint.sources if "slither-disable" in source.content]
