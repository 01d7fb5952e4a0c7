import pytest

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.governance.claims import BuildStage, ClaimStatus
from satsuma_pallets.governance.fingerprint import Code
from satsuma_pallets.governance.proposal import Stage
from satsuma_pallets.governance.views import Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.system import System
from satsuma_pallets.treasury import Treasury
from satsuma_pallets.utility import Utility
from satsuma_runtime import address_of
from tests.support.council import (
    COMPUTE,
    GOVERNANCE,
    GUARDIAN,
    MAX_BUDGET,
    PROPOSER,
    STRANGER,
    VOTING_BLOCKS,
    Council,
)
from tests.support.memory_chain import ALICE, BOB, fails

COST = Ledger.attempt_cost.value


@pytest.fixture
def council():
    return Council()


def commission(council, *provides, requires=(), budget=600):
    return council.call(Ledger.commission, list(provides), list(requires), budget)


def refuse(council, build, final=False):
    council.dispatch(PROPOSER, Ledger.record_refusal, build, council.document, final)


def test_submitting_takes_a_claim_and_a_second_claim_on_the_name_is_refused(council):
    first = council.propose(commission(council, "amm-dex"))
    assert council[Ledger].claims["amm-dex"].status is ClaimStatus.Claimed
    with fails("Ledger.ClaimTaken"):
        council.propose(commission(council, "other", "amm-dex"))
    assert (council[Ledger].names.get(), council[Governor].open.get()) == (["amm-dex"], [first])


def test_a_claim_that_is_being_built_or_is_deployed_cannot_be_provided_again(council):
    council.commission("building")
    council.deployed("deployed", Site.Satsuma)
    for name in ("building", "deployed"):
        with fails("Ledger.ClaimTaken"):
            council.propose(commission(council, name))


def test_a_commission_hidden_in_a_batch_takes_nothing(council):
    council.propose(commission(council, "amm-dex"))
    for name in ("amm-dex", "free"):
        assert (
            council.refusal(council.call(Utility.batch_all, [commission(council, name)]))
            == "Ledger.NotClaimed"
        )


@pytest.mark.parametrize(
    "alias", ["AMM-dex", "amm_dex", "amm-dex ", "amm--dex", "amm-dex\n", "\u0430mm-dex", ""]
)
def test_a_claim_has_one_spelling(council, alias):
    with fails("Ledger.BadName"):
        council.propose(commission(council, alias))


def reject(council, index):
    council.vote(index, ALICE, BOB, aye=False)


def cancel(council, index):
    council.dispatch(GUARDIAN, Governor.cancel, index)


def ignore(council, index):
    for _ in range(VOTING_BLOCKS + 1):
        council.seal()


def overspend(council, index):
    council.vote(index, ALICE, BOB)
    for _ in range(Governor.max_failures.value):
        council.dispatch(STRANGER, Governor.execute, index)
        council.seal(Governor.retry_after_s.value * 1000)
    assert council.proposal(index).setback.error == "Treasury.BudgetTooLarge"


@pytest.mark.parametrize("end", [reject, cancel, ignore, overspend])
def test_a_proposal_that_does_not_execute_gives_its_claims_back(council, end):
    end(council, council.propose(commission(council, "amm-dex", budget=MAX_BUDGET + 1)))
    assert council[Ledger].names.get() == []
    council.commission("amm-dex")


def test_a_required_claim_must_be_taken(council):
    with fails("Ledger.UnknownClaim"):
        council.propose(commission(council, "mandate", requires=["amm-dex"]))


def test_claims_cannot_come_to_depend_on_each_other(council):
    first = council.commission("a")
    council.commission("b", requires=["a"])
    council.commission("c", requires=["b"])
    refuse(council, first, final=True)
    for requires in (["a"], ["c"]):
        with fails("Ledger.Cycle"):
            council.propose(commission(council, "a", requires=requires))


def test_the_interface_comes_before_the_implementation(council):
    address = council.deploy(Site.Satsuma, "Dial", GOVERNANCE[Site.Satsuma])
    attestation = council.attestation(council.commission("knob"), "knob", Site.Satsuma, address)
    assert council.refusal(attestation) == "Ledger.WrongStage"


def test_builds_are_attested_in_dependency_order(council):
    council.commission("first")
    address = council.deploy(Site.Satsuma, "Dial", GOVERNANCE[Site.Satsuma])
    attestation = council.attestation(council.designed("second", ["first"]), "second", Site.Satsuma, address)
    assert council.refusal(attestation) == "Ledger.DependencyNotDeployed"


@pytest.mark.parametrize("site", Site)
def test_an_attested_build_deploys_its_claim_and_returns_what_it_did_not_spend(council, site):
    address = council.deployed("knob", site)
    assert council[Ledger].find("knob", "dial").address == address
    assert (council[Treasury].free.get(), council[Treasury].spent.get()) == (COMPUTE - COST, COST)


@pytest.mark.parametrize("site", Site)
def test_each_chain_refuses_an_attestation_that_its_own_state_contradicts(council, site):
    build, honest = council.designed("knob"), council.deploy(site, "Dial", GOVERNANCE[site])
    code = Code(honest, council.on(site)[EVM].code_hash(honest))
    lies = {
        "other code": (honest, {"code_hash": bytes(32)}),
        "no code": (b"\x77" * 20, {"code_hash": code.code_hash}),
        "not a proxy": (honest, {"implementation": code}),
        "the deployer is admin": (council.deploy(site, "Dial", address_of(STRANGER.account)), {}),
        "an admin is hidden": (honest, {"governed": False}),
        "an owner is hidden": (council.deploy(site, "Owned"), {"governed": False}),
    }
    for lie, (address, terms) in lies.items():
        refusal = council.refusal(council.attestation(build, "knob", site, address, **terms))
        assert refusal.endswith(".NotAsAttested"), lie
    assert not council[Ledger].is_deployed("knob")


def test_an_attestation_cannot_skip_its_landing_by_being_a_follow_up(council):
    address = council.deploy(Site.Satsuma, "Dial", GOVERNANCE[Site.Satsuma])
    attestation = council.attestation(council.designed("knob"), "knob", Site.Satsuma, address)
    assert (
        council.refusal(council.call(System.remark, b""), follow_up=[attestation])
        == "Ledger.AttestedInFollowUp"
    )


def test_a_remote_claim_is_not_deployed_until_tangerine_has_vouched_for_it(council):
    address = council.deploy(Site.Tangerine, "Dial", GOVERNANCE[Site.Tangerine])
    index = council.execute(council.attestation(council.designed("knob"), "knob", Site.Tangerine, address))
    assert council.proposal(index).stage is Stage.Landing
    assert not council[Ledger].is_deployed("knob")


@pytest.mark.parametrize(
    ("budget", "attempts"), [(2 * COST + 50, 2), (MAX_BUDGET, Ledger.max_attempts.value)]
)
def test_attempts_are_bounded_by_the_budget_and_by_their_number(council, budget, attempts):
    build = council.commission("knob", budget=budget)
    for _ in range(attempts):
        refuse(council, build)
    assert council[Ledger].builds[build].stage is BuildStage.Abandoned
    assert (council[Ledger].names.get(), council[Treasury].free.get()) == ([], COMPUTE - attempts * COST)


def test_only_the_proposer_records_a_refusal(council):
    with fails("BadOrigin"):
        council.dispatch(STRANGER, Ledger.record_refusal, council.commission("knob"), council.document, True)


def test_a_build_that_makes_no_progress_loses_its_claims(council):
    council.commission("knob")
    council.seal(Ledger.lease_s.value * 1000)
    council.seal()
    assert (council[Ledger].names.get(), council[Treasury].free.get()) == ([], COMPUTE)
