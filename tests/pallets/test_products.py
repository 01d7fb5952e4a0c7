import pytest

from satsuma_pallets.assessments import Assessments
from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.governance.formulas import AddressOf, Apply, Formula, Number, Operator, Read, work_out
from satsuma_pallets.governance.ownership import (
    ByIssue,
    FixPath,
    Health,
    Invariant,
    IssueKind,
    IssueState,
    ProductState,
    Severity,
)
from satsuma_pallets.governance.views import AtAddress, Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.issues import Issues
from satsuma_pallets.kpi import Kpi
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.products import Products
from satsuma_pallets.treasury import ForProduct, Grant, Limits, Treasury
from satsuma_runtime import abi
from tests.support.council import (
    DELAY_S,
    GOVERNANCE,
    GUARDIAN,
    MAX_BUDGET,
    OPERATOR,
    PROPOSER,
    STRANGER,
    TREASURY_ADDRESS,
    at_most,
    reading,
    view_of,
)
from tests.support.memory_chain import ALICE, BOB, fails
from tests.support.products import RESERVE, Owner


@pytest.fixture
def owner():
    return Owner()


def turn(owner, site, dial, value):
    return owner.contract_call(site, dial, "set(uint256)", value)


def test_a_breach_at_home_halts_in_the_same_block_and_is_one_s1(owner):
    dial = owner.deployed("home", Site.Satsuma)
    owner.own("home")
    owner.seal()
    assert owner.health("home") == {"low": Health.Holding}

    owner.execute(turn(owner, Site.Satsuma, dial, 101))
    block = owner.satsuma.next_block()
    assert owner.satsuma.events(Products.Moved, block=block) == [Products.Moved("home", ProductState.Halted)]
    owner.seal()
    assert owner[Issues].open.get() == [0]
    assert (owner.issue(0).kind, owner.issue(0).severity) == (IssueKind.Breach, Severity.S1)
    assert owner.product("home").causes == [ByIssue(0)]


def test_a_breach_on_tangerine_halts_when_its_proof_arrives(owner):
    dial = owner.deployed("far", Site.Tangerine)
    owner.own("far")
    owner.relay()
    assert owner.health("far") == {"low": Health.Holding}
    owner.passes(turn(owner, Site.Tangerine, dial, 101))
    owner.relay()
    assert (owner.health("far"), owner.product("far").state) == (
        {"low": Health.Breached},
        ProductState.Halted,
    )


def test_an_invariant_matches_a_whole_address_exactly(owner):
    owner.deployed("home", Site.Satsuma)

    def admin_is(address):
        pin = AddressOf(AtAddress(Site.Satsuma, address))
        return Invariant("admin", Formula([*reading("home", "admin()"), pin, Apply(Operator.Equals)]))

    admin = GOVERNANCE[Site.Satsuma]
    one_bit_off = admin[:-1] + bytes([admin[-1] ^ 1])
    assert owner.refusal(owner.adoption("home", admin_is(one_bit_off))) == "Products.NotHolding"
    owner.own("home", admin_is(admin))
    owner.seal()
    assert (owner.health("home"), owner[Issues].open.get()) == ({"admin": Health.Holding}, [])


def test_an_unreadable_invariant_is_no_breach_however_long_it_lasts(owner):
    dial = owner.deployed("home", Site.Satsuma)
    owner.passes(turn(owner, Site.Satsuma, dial, 1))
    owner.own("home", at_most("home", 100, "inverse()"))
    owner.passes(turn(owner, Site.Satsuma, dial, 0))
    owner.seal()
    assert (owner.health("home"), owner.product("home").unwatched) == ({"low": Health.Unreadable}, False)
    owner.seal(Products.patience_s.value * 1000)
    owner.seal()
    assert owner.product("home").unwatched

    owner.passes(turn(owner, Site.Satsuma, dial, 2))
    owner.seal()
    record = owner.product("home")
    assert (record.state, record.unwatched, owner[Issues].issue_count.get()) == (
        ProductState.Operating,
        False,
        0,
    )


def test_invariants_of_one_name_adopted_in_one_vote_each_read_their_own_product(owner):
    first, _ = owner.deployed("a", Site.Satsuma), owner.deployed("b", Site.Satsuma)
    owner.passes(owner.adoption("a", at_most("a", 100)), owner.adoption("b", at_most("b", 100)))
    owner.passes(turn(owner, Site.Satsuma, first, 101))
    owner.seal()
    assert [owner.product(name).state for name in "ab"] == [ProductState.Halted, ProductState.Operating]


def test_a_vote_cannot_blind_an_invariant_by_way_of_its_kpi(owner):
    owner.deployed("home", Site.Satsuma)
    owner.own("home")
    assert owner.refusal(owner.call(Kpi.remove, "home/low")) == "Kpi.Locked"
    assert owner.refusal(owner.call(Kpi.define, "home/low", view_of("home", "clock()"))) == "Kpi.Locked"


def test_votes_alone_undo_a_false_halt(owner):
    dial = owner.deployed("home", Site.Satsuma)
    owner.own("home")
    owner.passes(turn(owner, Site.Satsuma, dial, 101))
    owner.seal()
    dismiss, resume = owner.call(Issues.dismiss, 0), owner.call(Products.resume, "home")
    assert owner.refusal(resume) == "Products.CausesRemain"
    assert owner.refusal(dismiss, resume) == "Products.NotHolding"

    owner.passes(owner.adoption("home", at_most("home", 200)), dismiss, resume)
    owner.seal()
    assert (owner.product("home").state, owner[Issues].open.get()) == (ProductState.Operating, [])


def test_a_breach_that_is_dismissed_while_it_lasts_is_filed_again(owner):
    dial = owner.deployed("home", Site.Satsuma)
    owner.own("home")
    owner.passes(turn(owner, Site.Satsuma, dial, 101))
    owner.passes(owner.call(Issues.dismiss, 0))
    owner.seal()
    assert (owner.issue(0).state, owner.product("home").causes) == (IssueState.Dismissed, [ByIssue(1)])


def test_a_halt_lasts_until_its_last_cause_has_gone_and_a_vote_ends_it(owner):
    owner.deployed("home", Site.Satsuma)
    with fails("BadOrigin"):
        owner.dispatch(PROPOSER, Products.halt, "home")
    owner.dispatch(GUARDIAN, Products.halt, "home")
    issue, resume = owner.file("home", Severity.S1), owner.call(Products.resume, "home")
    owner.passes(owner.call(Issues.dismiss, issue))
    assert owner.refusal(resume) == "Products.CausesRemain"
    owner.dispatch(GUARDIAN, Products.stand_down, "home")
    assert owner.product("home").state is ProductState.Halted
    owner.passes(resume)
    assert owner.product("home").state is ProductState.Operating


def test_a_proposal_kept_ready_from_before_a_halt_does_not_end_it(owner):
    owner.deployed("home", Site.Satsuma)
    parked = owner.propose(owner.call(Issues.dismiss, 0), owner.call(Products.resume, "home"))
    owner.vote(parked, ALICE, BOB)
    owner.seal(DELAY_S * 1000)
    owner.file("home", Severity.S1)
    owner.dispatch(STRANGER, Governor.execute, parked)
    assert owner.proposal(parked).setback.error == "Products.OlderThanHalt"


@pytest.mark.parametrize(
    ("invariants", "paths", "error"),
    [
        ([], [], "BadInvariants"),
        ([at_most("home", 1), at_most("home", 2)], [], "BadInvariants"),
        ([at_most("home", 1, name="x" * 60)], [], "BadInvariants"),
        ([Invariant("constant", Formula([Number(1)]))], [], "BadInvariants"),
        ([at_most("home", 1, "jam()")], [], "NotHolding"),
        ([at_most("home", 1)], [FixPath.Redeploy], "FalsePath"),
        ([at_most("home", 1)], [FixPath.Upgrade], "FalsePath"),
    ],
)
def test_the_chain_refuses_a_manifest_that_is_empty_or_false(owner, invariants, paths, error):
    owner.deployed("home", Site.Satsuma)
    assert owner.refusal(owner.adoption("home", *invariants, paths=paths)) == f"Products.{error}"


def test_a_formula_passes_results_to_calls_and_is_unreadable_if_malformed(owner):
    dial = owner.deployed("home", Site.Satsuma)
    coin = AddressOf(AtAddress(Site.Satsuma, owner.deploy(Site.Satsuma, "Coin", GOVERNANCE[Site.Satsuma])))
    owner.passes(turn(owner, Site.Satsuma, dial, 7))
    balance_of, value = Read(abi.selector("balanceOf(address)"), 1, 0), reading("home", "value()")

    def result(*terms):
        return work_out(owner.satsuma.runtime, Formula(list(terms)))

    held = [coin, *reading("home", "admin()"), balance_of]
    assert result(*held, *value, Number(3), Apply(Operator.Times), Apply(Operator.Plus)) == 1021
    assert result(*value, Apply(Operator.Plus)) is None
    assert result(*value, *value) is None
    assert result(coin, balance_of) is None
    assert result(value[0], Read(value[1].input, 0, 1)) is None
    assert result(*value, Number(2**256 - 1), Apply(Operator.Times)) is None
    assert result(coin, Number(2**160), value[1]) is None


def test_a_reserve_is_topped_up_within_roots_limit(owner):
    owner.deployed("home", Site.Satsuma)
    owner.own("home")
    room = MAX_BUDGET - RESERVE
    assert owner.refusal(owner.call(Products.top_up, "home", room + 1)) == "Treasury.BudgetTooLarge"
    owner.passes(owner.call(Products.top_up, "home", room))
    assert owner[Treasury].budgets.get(ForProduct("home")) == MAX_BUDGET


def test_a_sunset_returns_the_reserve_frees_the_claims_and_closes_the_issues(owner):
    owner.deployed("home", Site.Satsuma)
    free = owner[Treasury].free.get()
    owner.own("home")
    issue = owner.file("home", Severity.S1)
    owner.passes(owner.call(Products.sunset, "home"))
    assert (owner.product("home").state, owner.issue(issue).state) == (
        ProductState.Sunset,
        IssueState.Dismissed,
    )
    assert (owner[Treasury].free.get(), owner[Ledger].names.get(), owner[Kpi].names.get()) == (free, [], [])

    owner.deployed("home", Site.Satsuma, again=b"2")
    owner.own("home")
    assert owner.file("home", Severity.S1) != issue
    assert owner.product("home").state is ProductState.Halted


def test_a_product_that_is_required_or_holds_the_treasurys_tokens_cannot_be_sunset(owner):
    owner.deployed("base", Site.Satsuma)
    owner.commission("above", requires=["base"])
    assert owner.refusal(owner.call(Products.sunset, "base")) == "Products.InUse"

    coin = owner.deploy(Site.Tangerine, "Coin", TREASURY_ADDRESS)
    caps = [Grant(claim, coin, 5) for claim in ("full", "empty")]
    owner.dispatch(ROOT, Treasury.set_limits, Limits(MAX_BUDGET, caps))
    owner.deployed("full", Site.Tangerine)
    owner.deployed("empty", Site.Tangerine)
    owner.passes(owner.call(Treasury.fund, "full", coin, 5))
    assert owner.refusal(owner.call(Products.sunset, "full")) == "RemoteExecutor.NotEmpty"
    owner.passes(owner.call(Products.sunset, "empty"))
    assert owner[Products].names.get() == ["base", "full"]


def test_a_review_is_wanted_until_done_and_a_stranger_gets_only_one_of_a_build(owner):
    owner.deployed("home", Site.Satsuma)
    record = (PROPOSER, Assessments.record_review, "home", 0, owner.document)
    with fails("Assessments.NotRequested"):
        owner.dispatch(*record)
    owner.dispatch(STRANGER, Assessments.request_review, "home")
    owner.seal(86_400_000)
    owner.dispatch(*record)
    with fails("Assessments.AlreadyReviewed"):
        owner.dispatch(STRANGER, Assessments.request_review, "home")
    owner.dispatch(OPERATOR, Assessments.request_review, "home")
    assert owner[Assessments].audits.get("home").wanted
