from dataclasses import replace

import pytest

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.governance.operation import OperationState, Policy, Terms
from satsuma_pallets.governance.ownership import Adoption
from satsuma_pallets.governance.proposal import Stage
from satsuma_pallets.governance.views import Bounds, Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.kpi import Kpi
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.operations import Operations
from satsuma_pallets.products import Products
from satsuma_pallets.registry import Measure, Registry
from satsuma_pallets.treasury import Treasury
from satsuma_runtime import abi
from tests.support.council import DELAY_S, GOVERNANCE, GUARDIAN, OPERATOR, PROPOSER, Council, at_most, view_of
from tests.support.memory_chain import ALICE, BOB, fails

ACT, JAM = abi.selector("act()"), abi.selector("jam()")
BUDGET = 3
TERMS = Terms("Turn it", ["knob"], [], "knob", "dial", 300)


class Desk(Council):
    def __init__(self):
        super().__init__()
        self.mandate = self.deployed("knob", Site.Satsuma)
        self.policy = Policy(self.document, [ACT, JAM], [], [], None)
        assert self.enact(self.opening()).stage is Stage.Executed

    def opening(self, **changes):
        return self.call(Operations.open, replace(TERMS, **changes), self.policy, BUDGET)

    def act(self, calldata=ACT, version=1, key=OPERATOR):
        self.dispatch(key, Operations.act, 0, version, calldata, self.document)

    @property
    def acts(self):
        return self.read(Site.Satsuma, self.mandate, "acts()")


@pytest.fixture
def desk():
    return Desk()


def test_the_operator_acts_inside_an_active_operation_and_no_other_key_does(desk):
    desk.act()
    for key in (PROPOSER, GUARDIAN, ALICE):
        with fails("BadOrigin"):
            desk.act(key=key)
    assert desk.acts == 1


def test_the_operators_key_cannot_go_round_the_operation(desk):
    desk.act()
    with fails("EVM.Reverted"):
        desk.dispatch(OPERATOR, EVM.call, desk.mandate, ACT, 0, 200_000)
    assert desk.acts == 1


@pytest.mark.parametrize(
    "stop",
    [
        lambda desk: desk.enact(desk.call(Operations.pause, 0)),
        lambda desk: desk.enact(desk.call(Operations.retire, 0)),
        lambda desk: desk.dispatch(GUARDIAN, Operations.halt, 0),
        lambda desk: desk.dispatch(OPERATOR, Operations.close, 0, desk.document),
    ],
    ids=["paused", "retired", "halted", "closed"],
)
def test_nothing_acts_outside_an_active_operation(desk, stop):
    stop(desk)
    with fails("Operations.NotActive"):
        desk.act()


def test_the_guardian_halts_but_only_a_vote_resumes(desk):
    desk.dispatch(GUARDIAN, Operations.halt, 0)
    with fails("BadOrigin"):
        desk.dispatch(GUARDIAN, Operations.resume, 0)
    desk.seal()
    desk.enact(desk.call(Operations.resume, 0))
    desk.act()
    assert desk.acts == 1


def test_a_proposal_kept_ready_from_before_a_halt_cannot_undo_it(desk):
    resumption = desk.propose(desk.call(Operations.resume, 0))
    replacement = desk.propose(desk.call(Operations.retire, 0), desk.opening())
    for index in (resumption, replacement):
        desk.vote(index, ALICE, BOB)
    desk.seal(DELAY_S * 1000)
    desk.dispatch(GUARDIAN, Operations.halt, 0)
    for index in (resumption, replacement):
        desk.dispatch(ALICE, Governor.execute, index)
        assert desk.proposal(index).setback.error == "Operations.OlderThanHalt"


def test_the_operator_can_call_only_what_the_policy_names(desk):
    for calldata in (abi.encode_call("set(uint256)", 1), ACT[:3]):
        with fails("Operations.NotInPolicy"):
            desk.act(calldata)


def test_acts_holds_and_reverts_are_each_charged_until_the_budget_is_spent(desk):
    for calldata in (ACT, b"", JAM):
        desk.act(calldata)
    assert [event.ok for event in desk.satsuma.events(Operations.Decided)] == [True, True, False]
    with fails("Treasury.BudgetSpent"):
        desk.act()


def test_an_amendment_replaces_exactly_the_version_that_it_names(desk):
    stricter = replace(desk.policy, selectors=[JAM])
    desk.enact(desk.call(Operations.amend, 0, 1, stricter))
    with fails("Operations.OtherPolicy"):
        desk.act(version=1)
    with fails("Operations.NotInPolicy"):
        desk.act(version=2)
    assert desk.refusal(desk.call(Operations.amend, 0, 1, desk.policy)) == "Operations.OtherPolicy"


def test_retiring_returns_the_rest_of_the_budget(desk):
    desk.act()
    free = desk[Treasury].free.get()
    desk.enact(desk.call(Operations.retire, 0))
    assert desk[Operations].operations[0].state is OperationState.Retired
    assert (desk[Treasury].free.get(), desk[Operations].live.get()) == (free + BUDGET - 1, [])


def test_a_ceiling_that_root_lowers_stops_the_operator_and_still_lets_a_vote_retire(desk):
    desk.dispatch(
        ROOT, Registry.set_ceilings, [Measure("limit", "", view_of("knob", "value()"), Bounds(1, None))]
    )
    with fails("Registry.CeilingExceeded"):
        desk.act()
    assert desk.enact(desk.call(Operations.retire, 0)).stage is Stage.Executed


def test_an_operation_needs_deployed_claims_real_key_results_and_a_mandate_of_its_own(desk):
    desk.commission("later")
    desk.deployed("far", Site.Tangerine)
    assert desk.refusal(desk.opening(uses=["knob", "later"])) == "Operations.NotDeployed"
    assert desk.refusal(desk.opening(key_results=["made-up"])) == "Operations.UnknownKeyResult"
    assert desk.refusal(desk.opening(uses=["far"], mandate_claim="far")) == "Operations.NoMandate"
    assert desk.refusal(desk.opening(uses=["far"])) == "Operations.NoMandate"
    assert desk.refusal(desk.opening()) == "Operations.MandateInUse"


def test_nothing_acts_through_a_halted_product_even_if_a_vote_resumes_the_operation(desk):
    desk.enact(desk.call(Operations.pause, 0))
    desk.dispatch(GUARDIAN, Products.halt, "knob")
    assert desk.enact(desk.call(Operations.resume, 0)).stage is Stage.Executed
    with fails("Products.Halted"):
        desk.act()
    desk.dispatch(GUARDIAN, Products.stand_down, "knob")
    desk.enact(desk.call(Products.resume, "knob"))
    desk.act()
    assert desk.acts == 1
    assert desk.refusal(desk.call(Products.sunset, "knob")) == "Products.InUse"


def test_an_operation_needs_a_manifest_and_no_halt_in_all_that_its_claims_require(desk):
    desk.deployed("base", Site.Satsuma, adopted=False)
    build, dial = desk.designed("top", ["base"]), desk.deploy(Site.Satsuma, "Dial", GOVERNANCE[Site.Satsuma])
    desk.enact(desk.attestation(build, "top", Site.Satsuma, dial))
    opening = desk.opening(uses=["top"], mandate_claim="top")
    for claim in ("top", "base"):
        assert desk.refusal(opening) == "Products.NoManifest"
        manifest = Adoption(desk.document, [at_most(claim, 100)], [])
        desk.enact(desk.call(Products.adopt, claim, desk[Ledger].claims[claim].build, manifest))
    desk.dispatch(GUARDIAN, Products.halt, "base")
    assert desk.refusal(opening) == "Products.Halted"
    desk.act()


def test_nothing_acts_once_an_invariant_has_long_been_unreadable(desk):
    desk.deployed("far", Site.Tangerine)
    desk.enact(desk.call(Operations.retire, 0))
    desk.enact(desk.opening(uses=["knob", "far"], review_period_s=3_600))
    desk.relay()
    act = (OPERATOR, Operations.act, 1, 1, ACT, desk.document)
    for wait_s in (Kpi.stale_after_s.value, Products.patience_s.value):
        desk.dispatch(*act)
        desk.seal(wait_s * 1000)
        desk.seal()
    with fails("Products.Unwatched"):
        desk.dispatch(*act)
    desk.relay()
    desk.seal()
    desk.dispatch(*act)
    assert desk.acts == 3
