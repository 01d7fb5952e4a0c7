from dataclasses import replace
from itertools import pairwise

import pytest

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.governance.operation import OperationState, Policy, Terms
from satsuma_pallets.governance.proposal import Stage
from satsuma_pallets.governance.targets import Basis, OwnKpi, Target, Verdict
from satsuma_pallets.governance.views import Bounds, Site
from satsuma_pallets.kpi import Kpi
from satsuma_pallets.operations import Operations
from satsuma_pallets.registry import Measure, Registry
from satsuma_pallets.reviews import ReviewOutcome, Reviews
from satsuma_pallets.treasury import Treasury
from satsuma_runtime import abi
from tests.support.council import GUARDIAN, OPERATOR, PROPOSER, STRANGER, Council, view_of
from tests.support.memory_chain import fails

CONTINUE, AMEND, PAUSE, RETIRE, SUPERSEDED = ReviewOutcome
MET, MISSED, UNPROVEN = Verdict
PERIOD_S, BUDGET = 300, 50
TALLIES = ["done", "failed", "probes", "tried", "in-flight"]
INPUTS = {name: abi.encode_call("tally(uint256)", index) for index, name in enumerate(TALLIES)}
PACE = Target("done", Basis.Growth, Bounds(least=5))
FAILURES = Target("failed", Basis.Growth, Bounds(most=1_000), excluding="probes", out_of="tried")
GOAL = Target("done", Basis.AtClose, Bounds(least=25))


class Office(Council):
    """One operation, on a mandate whose counts a test moves."""

    def __init__(self, targets=(PACE, FAILURES, GOAL), key_results=()):
        super().__init__()
        self.mandate = self.deployed("knob", Site.Satsuma)
        kpis = [OwnKpi(*each) for each in INPUTS.items()]
        self.policy = Policy(self.document, [], list(targets), kpis, INPUTS["in-flight"])
        results = [Measure(name, "", view_of("knob", "acts()"), Bounds(least=9)) for name in key_results]
        self.dispatch(ROOT, Registry.set_objective, "Act.", results)
        self.terms = Terms("Turn it", ["knob"], list(key_results), "knob", "dial", PERIOD_S)
        self.passes(self.call(Operations.open, self.terms, self.policy, BUDGET))

    def passes(self, *calls):
        proposal = self.enact(*calls)
        assert proposal.stage is Stage.Executed, proposal.setback

    def add(self, **counts):
        for name, count in counts.items():
            which = TALLIES.index(name.replace("_", "-"))
            total = self.read(Site.Satsuma, self.mandate, "tally(uint256)", which) + count
            calldata = abi.encode_call("mark(uint256,uint256)", which, total)
            self.dispatch(STRANGER, EVM.call, self.mandate, calldata, 0, 200_000)

    def act(self):
        self.dispatch(OPERATOR, Operations.act, 0, self.operation.policy_version, b"", self.document)

    def review(self, after_s=PERIOD_S, key=STRANGER, **counts):
        self.add(**counts)
        self.seal(after_s * 1000)
        self.dispatch(key, Reviews.open, 0)
        return self.reviews[-1]

    def conclusion(self, outcome):
        return self.call(Reviews.conclude, len(self.reviews) - 1, outcome, self.document)

    def conclude(self, outcome):
        self.passes(self.conclusion(outcome))

    def amend(self):
        self.passes(self.call(Operations.amend, 0, self.operation.policy_version, self.policy))

    @property
    def operation(self):
        return self[Operations].operations[0]

    @property
    def reviews(self):
        return [self[Reviews].reviews[index] for index in range(self[Reviews].review_count.get())]


@pytest.fixture
def office():
    return Office()


def findings(review):
    return [(each.value, each.verdict) for each in review.findings]


def test_anyone_opens_a_review_once_it_is_due_and_only_a_vote_decides_it(office):
    with fails("Reviews.NotDue"):
        office.review(after_s=PERIOD_S - 10)
    office.review(after_s=10)
    with fails("Reviews.Undecided"):
        office.review()
    with fails("BadOrigin"):
        office.dispatch(PROPOSER, Reviews.conclude, 0, CONTINUE, office.document)
    assert office.refusal(office.conclusion(SUPERSEDED)) == "Reviews.NotAnOutcome"
    assert office.refusal(office.call(Reviews.conclude, 0, CONTINUE, bytes(32))) == "Registry.UnknownDocument"

    office.conclude(CONTINUE)

    assert (office.reviews[0].outcome, office.reviews[0].reasoning) == (CONTINUE, office.document)
    assert office.refusal(office.conclusion(RETIRE)) == "Reviews.NotOpen"


def test_failures_miss_the_target_however_much_else_was_done_and_probes_do_not(office):
    review = office.review(done=6, failed=14, probes=2, tried=20)
    assert (review.verdict, findings(review)) == (MISSED, [(6, MET), (6_000, MISSED), (6, None)])


def test_a_clean_period_is_met_whatever_went_before(office):
    office.review(done=41, failed=11, tried=52)
    office.conclude(CONTINUE)
    review = office.review(done=8, tried=8)
    assert (review.verdict, findings(review)) == (MET, [(8, MET), (0, MET), (49, None)])


def test_a_large_total_earns_nothing_in_a_period_without_progress(office):
    office.review(done=36, tried=36)
    office.conclude(CONTINUE)
    review = office.review()
    assert (review.verdict, findings(review)) == (MISSED, [(0, MISSED), (None, UNPROVEN), (36, None)])


def test_targets_for_the_close_alone_never_make_a_period_met():
    assert Office([GOAL]).review(done=30).verdict is UNPROVEN


def test_a_target_that_idleness_meets_earns_nothing_while_a_key_result_is_unmet():
    office = Office([Target("done", Basis.Level, Bounds(least=1))], key_results=["acts"])
    assert office.review(done=1).verdict is MET
    office.conclude(CONTINUE)
    assert office.review().verdict is UNPROVEN


def test_a_period_that_held_a_halt_is_not_faulted_for_its_pace_and_the_next_is(office):
    office.dispatch(GUARDIAN, Operations.halt, 0)
    office.seal(PERIOD_S * 1000)
    office.passes(office.call(Operations.resume, 0))
    assert office.review(after_s=2).verdict is UNPROVEN
    office.conclude(CONTINUE)
    assert office.review().verdict is MISSED


def test_pauses_are_counted_until_a_period_is_met(office):
    for outcome in (PAUSE, CONTINUE, PAUSE, CONTINUE):
        office.review(key=PROPOSER)
        office.conclude(outcome)
    assert office[Reviews].periods[0].pauses == 2
    office.review(done=5, tried=5)
    office.conclude(CONTINUE)
    assert office[Reviews].periods[0].pauses == 0


def test_a_count_that_falls_is_no_evidence(office):
    office.review(done=9, tried=9)
    office.conclude(CONTINUE)
    assert findings(office.review(done=-9))[0] == (None, UNPROVEN)


def test_a_need_is_charged_and_brings_a_review_forward_which_faults_the_rate_but_not_the_pace(office):
    office.dispatch(OPERATOR, Operations.file_need, 0, office.document)
    review = office.review(after_s=20, done=1, failed=3, tried=4)
    assert findings(review)[:2] == [(1, UNPROVEN), (7_500, MISSED)]
    assert (review.need, office.operation.need) == (office.document, None)
    free = office[Treasury].free.get()
    office.conclude(RETIRE)
    assert office[Treasury].free.get() == free + BUDGET - 1


def test_periods_are_contiguous_and_failures_under_one_policy_are_not_charged_to_the_next(office):
    office.review(failed=3, tried=3)
    office.conclude(AMEND)
    office.add(failed=4, tried=4)
    office.amend()

    office.review(done=5, tried=5)

    assert [(each.policy_version, each.verdict, each.outcome) for each in office.reviews] == [
        (1, MISSED, AMEND),
        (1, MISSED, SUPERSEDED),
        (2, MET, None),
    ]
    assert all(first.end == second.start for first, second in pairwise(office.reviews))


def test_an_operation_cannot_act_while_its_review_is_overdue(office):
    late_ms = (PERIOD_S + office[Reviews].grace_s.value) * 1000
    office.seal(late_ms)
    with fails("Reviews.Overdue"):
        office.act()
    office.review(after_s=2)
    office.act()

    office.seal(late_ms)  # Nobody votes, so the next review cannot open.
    with fails("Reviews.Overdue"):
        office.act()


def test_excuses_run_out_and_a_met_period_restores_them(office):
    for counts in ({}, {}, {}, {"done": 5, "tried": 5}, {}, {}, {}):
        office.review(**counts)
        office.conclude(CONTINUE)
    office.review()
    assert office.refusal(office.conclusion(CONTINUE)) == "Reviews.NoMoreExcuses"

    office.conclude(AMEND)
    office.review()

    assert office.refusal(office.conclusion(CONTINUE)) == "Reviews.NoMoreExcuses"
    assert office.refusal(office.conclusion(AMEND)) == "Reviews.AlreadyAmending"


def test_a_reviews_pause_and_the_guardians_halt_are_lifted_separately(office):
    office.review()
    office.conclude(PAUSE)
    assert office.refusal(office.call(Operations.resume, 0)) == "Operations.WrongState"
    office.dispatch(GUARDIAN, Operations.halt, 0)
    with fails("BadOrigin"):
        office.review()

    office.review(after_s=2, key=PROPOSER)
    office.conclude(CONTINUE)
    with fails("Operations.NotActive"):
        office.act()

    office.passes(office.call(Operations.resume, 0))
    office.act()


def test_a_closed_operation_is_retired_only_by_its_final_review_which_refunds_it_at_once(office):
    office.act()
    office.add(done=19, tried=19)
    office.dispatch(OPERATOR, Operations.close, 0, office.document)
    assert office.refusal(office.call(Operations.retire, 0)) == "Operations.FinalReviewFirst"

    review, free = office.review(after_s=2), office[Treasury].free.get()
    assert (review.final, review.verdict, findings(review)[2]) == (True, MISSED, (19, MISSED))
    assert office.refusal(office.conclusion(CONTINUE)) == "Reviews.OperatorClosed"
    office.conclude(RETIRE)

    assert (office.operation.state, len(office.reviews)) == (OperationState.Retired, 1)
    assert office[Treasury].free.get() == free + BUDGET - 1


def test_a_retirement_overtakes_an_open_review(office):
    office.review()
    office.passes(office.call(Operations.retire, 0))
    assert (office.operation.state, office.reviews[0].outcome) == (OperationState.Retired, SUPERSEDED)


def test_the_refund_waits_for_work_in_flight_and_nothing_undoes_the_retirement_meanwhile(office):
    office.review(in_flight=1)
    free = office[Treasury].free.get()
    office.conclude(RETIRE)
    office.seal()
    assert (office.operation.state, office[Treasury].free.get()) == (OperationState.Paused, free)
    assert office.refusal(office.call(Operations.amend, 0, 1, office.policy)) == "Operations.WrongState"

    office.add(in_flight=-1)
    office.seal()

    assert (office.operation.state, office[Treasury].free.get()) == (OperationState.Retired, free + BUDGET)


def test_a_target_must_be_measured_and_a_policy_cannot_shadow_one_of_the_chains_kpis(office):
    def amendment(**changes):
        return office.call(Operations.amend, 0, 1, replace(office.policy, **changes))

    assert office.refusal(amendment(targets=[replace(FAILURES, out_of="joy")])) == "Operations.Unmeasured"
    office.passes(office.call(Kpi.define, "acts", view_of("knob", "acts()")))
    assert office.refusal(amendment(kpis=[OwnKpi("acts", INPUTS["done"])])) == "Operations.KpiExists"

    office.passes(amendment(targets=[Target("acts", Basis.Level, Bounds(most=0))]))
    assert findings(office.review()) == [(0, MET)]
