import pytest

from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.governance.views import Bounds, Site
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import PostRequest
from satsuma_pallets.kpi import MAX_VOTED_KPIS, Kpi, Reading, Report
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.registry import MAX_MEASURES, Measure, Registry
from tests.support.council import OPERATOR, Council, view_of
from tests.support.memory_chain import fails

HEARTBEAT_MS = Kpi.heartbeat_s.value * 1000


@pytest.fixture
def council():
    return Council()


def measure(council, signature):
    result = Measure("score", "", view_of("knob", signature), Bounds(1, None))
    council.dispatch(ROOT, Registry.set_objective, "Score.", [result])


def turn(council, site, address, value):
    council.enact(council.contract_call(site, address, "set(uint256)", value))


def report(sender, revision, reading):
    source, dest = Site.Tangerine.state_machine, Site.Satsuma.state_machine
    return PostRequest(source, dest, 99, sender, Kpi.module_id, 0, encode(Report("score", revision, reading)))


def test_a_key_result_is_unreadable_until_its_claim_deploys_and_then_follows_each_change(council):
    measure(council, "value()")
    council.seal()
    assert council[Kpi].value("score") is None
    address = council.deployed("knob", Site.Satsuma)
    council.seal()
    assert council[Kpi].value("score") == 0
    turn(council, Site.Satsuma, address, 2**200)
    council.seal()
    assert council[Kpi].value("score") == 2**200


@pytest.mark.parametrize("signature", ["inverse()", "endless()", "absent()"])
def test_a_view_that_reverts_or_runs_out_of_gas_is_unreadable_and_stops_nothing(council, signature):
    council.deployed("knob", Site.Satsuma)
    measure(council, signature)
    council.seal()
    assert council[Kpi].readings["score"].value is None


def test_a_view_is_evaluated_again_only_on_a_change_or_a_heartbeat(council):
    council.deployed("knob", Site.Satsuma)
    measure(council, "clock()")
    council.seal()
    first = council[Kpi].value("score")
    council.seal(HEARTBEAT_MS)
    assert council[Kpi].value("score") == first
    council.seal()
    assert council[Kpi].value("score") >= first + Kpi.heartbeat_s.value


def test_a_vote_defines_its_own_kpis_but_cannot_touch_a_key_results(council):
    council.deployed("knob", Site.Satsuma)
    measure(council, "value()")
    assert council.refusal(council.call(Kpi.define, "score", view_of("knob", "clock()"))) == "Kpi.Locked"
    assert council.refusal(council.call(Kpi.remove, "score")) == "Kpi.Locked"
    council.enact(council.call(Kpi.define, "acts", view_of("knob", "acts()")))
    council.seal()
    assert council[Kpi].value("acts") == 0
    with fails("BadOrigin"):
        council.dispatch(OPERATOR, Kpi.define, "acts", view_of("knob", "clock()"))


def test_votes_cannot_leave_root_without_room_for_key_results(council):
    definitions = [
        council.call(Kpi.define, f"k{n}", view_of("knob", "acts()")) for n in range(MAX_VOTED_KPIS + 1)
    ]
    council.enact(*definitions[:24])
    council.enact(*definitions[24:-1])
    assert council.refusal(definitions[-1]) == "Kpi.TooMany"
    results = [Measure(f"r{n}", "", view_of("knob", "acts()"), Bounds(1, None)) for n in range(MAX_MEASURES)]
    council.dispatch(ROOT, Registry.set_objective, "Score.", results)


@pytest.fixture
def remote(council):
    """A key result on tangerine that reads 4. Returns its contract."""
    measure(council, "value()")
    address = council.deployed("knob", Site.Tangerine)
    turn(council, Site.Tangerine, address, 4)
    council.relay()
    assert council[Kpi].value("score") == 4
    return address


def test_a_reading_on_tangerine_arrives_by_proof_whenever_it_changes(council, remote):
    turn(council, Site.Tangerine, remote, 9)
    council.relay()
    assert council[Kpi].value("score") == 9


def test_heartbeats_keep_a_remote_reading_fresh_and_an_outage_makes_it_unreadable(council, remote):
    for _ in range(5):
        council.seal(HEARTBEAT_MS)
        council.relay()
        assert council[Kpi].value("score") == 4
    for _ in range(5):
        council.seal(HEARTBEAT_MS)
    assert council[Kpi].value("score") is None
    council.relay()
    assert council[Kpi].value("score") == 4


def test_a_reading_that_is_late_or_is_for_an_older_watch_changes_nothing(council, remote):
    revision, time_s = council[Kpi].subscriptions.get("score").revision, council[Kpi].readings["score"].time_s
    council[Ismp].deliver(report(Kpi.module_id, revision, Reading(99, time_s)))
    council[Ismp].deliver(report(Kpi.module_id, revision - 1, Reading(99, time_s + 10)))
    assert council[Kpi].value("score") == 4


def test_a_contract_cannot_report_a_score(council, remote):
    with fails("Kpi.NotThePeer"):
        council[Ismp].deliver(report(remote, 1, Reading(99, 2**40)))


def test_tangerine_stops_watching_what_is_no_longer_wanted(council, remote):
    council.dispatch(ROOT, Registry.set_objective, "Rest.", [])
    council.relay()
    assert "score" not in council.tangerine[Kpi].names.get()
    assert council[Kpi].readings.get("score") is None
