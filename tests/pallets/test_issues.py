import pytest

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.governance.claims import BuildStage, Contract
from satsuma_pallets.governance.fingerprint import Code, Fingerprint
from satsuma_pallets.governance.ownership import (
    FixPath,
    IssueKind,
    IssueState,
    ProductState,
    Relocation,
    Severity,
)
from satsuma_pallets.governance.paths import departure
from satsuma_pallets.governance.views import Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.issues import MAX_FILED, Issues
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.products import Products
from satsuma_pallets.treasury import ForProduct, Treasury
from tests.support.council import GOVERNANCE, PROPOSER, STRANGER
from tests.support.memory_chain import ALICE, BOB, fails
from tests.support.products import RESERVE, Owner

COST = Ledger.attempt_cost.value
FAR = Site.Tangerine


def contract(owner, name, salt, custody=False):
    address = owner.deploy(FAR, "Dial", GOVERNANCE[FAR], salt=salt)
    code = Code(address, owner.tangerine[EVM].code_hash(address))
    return Contract("shop", name, FAR, Fingerprint(code, None, governed=True), custody)


@pytest.fixture
def owner():
    """Owns `shop`: a `dial` that may be redeployed or migrated, and a `till` that holds funds."""
    owner = Owner()
    contracts = [contract(owner, "dial", b"1"), contract(owner, "till", b"2", custody=True)]
    owner.passes(owner.call(Ledger.attest, owner.designed("shop"), owner.document, contracts))
    owner.own("shop", paths=[FixPath.Redeploy, FixPath.Migrate])
    return owner


def fix(owner, issue, path=FixPath.Redeploy, replaces=("dial",), budget=300):
    return owner.call(Issues.fix, issue, path, list(replaces), budget)


def attest(owner, issue, *contracts):
    return owner.call(Ledger.attest, owner.issue(issue).build, owner.document, list(contracts))


def reserve(owner):
    return owner[Treasury].budgets.get(ForProduct("shop"))


def test_an_uncertain_s1_is_filed_to_investigate_and_halts_once_it_is_confirmed(owner):
    floor = Issues.confidence_floor.value
    issue = owner.file("shop", Severity.S1, floor - 1)
    assert (owner.issue(issue).impact, owner.issue(issue).severity) == (Severity.S1, Severity.S3)
    assert owner.product("shop").state is ProductState.Operating
    assert owner.file("shop", Severity.S1, floor) == issue
    assert (owner.issue(issue).severity, owner.product("shop").state) == (Severity.S1, ProductState.Halted)


def test_a_defect_is_filed_once_even_after_its_dismissal(owner):
    issue = owner.file("shop")
    with fails("Issues.Duplicate"):
        owner.file("shop")
    owner.passes(owner.call(Issues.dismiss, issue))
    with fails("Issues.Duplicate"):
        owner.file("shop")


def test_only_the_proposer_files_and_only_the_chain_files_a_breach(owner):
    terms = ("shop", IssueKind.Finding, bytes(32), Severity.S1, 100, owner.document)
    with fails("BadOrigin"):
        owner.dispatch(STRANGER, Issues.file, *terms)
    with fails("Issues.WrongKind"):
        owner.file("shop", kind=IssueKind.Breach)


def test_lesser_issues_are_bounded_and_cannot_crowd_out_an_s1(owner):
    for count in range(MAX_FILED):
        owner.file("shop", key=str(count))
    with fails("Issues.TooManyOpen"):
        owner.file("shop")
    owner.file("shop", Severity.S1)
    assert owner.product("shop").state is ProductState.Halted


def test_an_s1_with_no_path_stays_halted_keeps_the_reserve_and_freezes_new_builds(owner):
    earlier = owner.propose(owner.call(Ledger.commission, ["early"], [], 300))
    owner.vote(earlier, ALICE, BOB)
    issue = owner.file("shop", Severity.S1)
    for path in FixPath:
        assert owner.refusal(fix(owner, issue, path, ["till"])) == "Issues.NoPath"
    assert (owner.product("shop").state, reserve(owner)) == (ProductState.Halted, RESERVE)
    with fails("Issues.Frozen"):
        owner.propose(owner.call(Ledger.commission, ["late"], [], 300))
    owner.dispatch(STRANGER, Governor.execute, earlier)
    assert owner.proposal(earlier).setback.error == "Issues.Frozen"


def test_a_fix_passes_the_freeze_moves_only_what_it_replaces_and_resolves_when_it_lands(owner):
    above = owner.commission("above", requires=["shop"])
    old, till = owner[Ledger].claims["shop"].contracts
    issue, new = owner.file("shop", Severity.S1), contract(owner, "dial", b"3")
    owner.passes(fix(owner, issue))
    assert reserve(owner) == RESERVE - 300

    proposal = owner.execute(attest(owner, issue, new))
    assert owner.issue(issue).state is IssueState.Landing
    assert owner[Ledger].claims["shop"].contracts == [old, till]
    owner.relay()
    owner.dispatch(STRANGER, Governor.finalise, proposal)

    assert owner[Ledger].claims["shop"].contracts == [new, till]
    assert (owner.issue(issue).state, owner.issue(issue).spent) == (IssueState.Resolved, COST)
    assert (reserve(owner), owner.product("shop").build) == (RESERVE - COST, above + 1)
    moved = Relocation("dial", FAR, old.place.address)
    assert owner.satsuma.events(Products.Relocated) == [Products.Relocated("shop", moved, ["above"])]
    assert (owner.product("shop").state, owner.product("shop").causes) == (ProductState.Halted, [])
    owner.relay()
    owner.passes(owner.call(Products.resume, "shop"))


def test_a_fix_that_fails_on_tangerine_leaves_its_issue_open(owner):
    issue, new = owner.file("shop"), contract(owner, "dial", b"3")
    owner.passes(fix(owner, issue))
    new.fingerprint.code.code_hash = bytes(32)
    assert owner.refusal(attest(owner, issue, new)) == "RemoteExecutor.NotAsAttested"
    assert owner.issue(issue).state is IssueState.Open


def test_a_fix_attests_only_what_it_was_commissioned_to_replace(owner):
    issue, (old, _) = owner.file("shop"), owner[Ledger].claims["shop"].contracts
    owner.passes(fix(owner, issue))
    strays = [contract(owner, "till", b"3", custody=True)], [contract(owner, "dial", b"4", custody=True)]
    for contracts in ([], [old], *strays):
        assert owner.refusal(attest(owner, issue, *contracts)) == "Issues.OffPath"


def test_an_upgrade_keeps_the_address_and_changes_the_implementation():
    def proxied(address, implementation):
        proxy, behind = (Code(each * 20, bytes(32)) for each in (address, implementation))
        return Contract("shop", "dial", FAR, Fingerprint(proxy, behind, governed=True), custody=True)

    old = proxied(b"p", b"1")
    assert departure(FixPath.Upgrade, old, proxied(b"p", b"2")) is None
    assert "keep the address" in departure(FixPath.Upgrade, old, proxied(b"q", b"2"))
    assert "no new implementation" in departure(FixPath.Upgrade, old, old)


def test_a_product_has_one_fix_at_a_time_and_a_dismissal_ends_it(owner):
    first, second = owner.file("shop"), owner.file("shop", key="another")
    owner.passes(fix(owner, first))
    assert owner.refusal(fix(owner, second)) == "Issues.FixUnderWay"
    owner.passes(owner.call(Issues.dismiss, first))
    assert (owner[Ledger].builds[owner.issue(first).build].stage, reserve(owner)) == (
        BuildStage.Abandoned,
        RESERVE,
    )
    owner.passes(fix(owner, second))


def test_abandoned_fixes_keep_the_claims_and_use_up_the_issues_allowance(owner):
    issue, allowance = owner.file("shop"), Issues.allowance.value
    owner.passes(fix(owner, issue, budget=allowance))
    owner.dispatch(PROPOSER, Ledger.record_refusal, owner.issue(issue).build, owner.document, True)
    assert (owner[Ledger].is_deployed("shop"), reserve(owner)) == (True, RESERVE - COST)
    assert owner.refusal(fix(owner, issue, budget=allowance - COST + 1)) == "Issues.OverAllowance"
    owner.passes(fix(owner, issue, budget=allowance - COST))


def test_a_vote_resolves_nothing_but_a_stale_binding_without_a_fix(owner):
    assert owner.refusal(owner.call(Issues.rebound, owner.file("shop"))) == "Issues.WrongKind"
    stale = owner.file("shop", key="binding", kind=IssueKind.Stale)
    owner.passes(owner.call(Issues.rebound, stale))
    assert owner.issue(stale).state is IssueState.Resolved
