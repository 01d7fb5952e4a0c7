"""One estate serves every test, since taking it over is slow. Each leaves it operating."""

import pytest

from satsuma_agents.building.documents import release_of
from satsuma_agents.building.errors import ToolchainError
from satsuma_agents.building.solc import compile_sources
from satsuma_agents.building.sources import by_path
from satsuma_agents.ownership import audits
from satsuma_agents.ownership.documents import CodeReview, Triage, manifest_of, report_of
from satsuma_agents.roles.signal_assessor import Sorting
from satsuma_runtime import (
    Assessments,
    Cause,
    Code,
    Contract,
    Evm,
    Fingerprint,
    FixPath,
    IssueKind,
    Issues,
    IssueState,
    Ledger,
    ProductState,
    Registry,
    Severity,
    Signer,
    Site,
    batch_all,
    blake2_256,
    create2_address,
    to_hex,
)
from tests.support.estate import estate
from tests.support.meter import ALICE, GUARDIAN, PROPOSER

EXECUTED, TOO_SHALLOW, REVERTED = 1, 2, 3


def state(owner):
    return owner.home.products.product("vault").state


def reopen(owner):
    owner.enact(*map(Issues.dismiss, owner.home.issues.open()))
    owner.until(lambda: state(owner) is ProductState.OPERATING)


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    """The vault has been reviewed, and votes have set aside what was found."""
    with estate(tmp_path_factory.mktemp("estate")) as made:
        made.until(lambda: made.home.assessments.audit("vault").done)
        assert state(made) is ProductState.HALTED
        reopen(made)
        yield made


def triage(owner, *outcomes):
    owner.events.clear()
    calls = [Evm.call(owner.address("vault"), "settle(uint8)", each, gas_limit=50_000) for each in outcomes]
    for call in calls:
        Signer(owner.remote, ALICE).submit(call)
    event = owner.until(lambda: next((e for e in owner.events if e.label == "Assessments.Triaged"), None))
    return Triage.decode(owner.home.documents[event["report"]])


def test_a_takeover_is_reviewed_unasked_and_the_fuzzers_test_is_filed(owner):
    issue = owner.home.issues.issue(0)
    report = report_of(owner.home, issue)
    assert (issue.product, issue.severity, issue.state) == ("vault", Severity.S1, IssueState.DISMISSED)
    assert "solvent is breached after a stranger calls vault.refund" in report.evidence[0]
    assert report.reproducer.tests == ["InvariantFuzzing.testFuzz_noStrangerBreachesAnInvariant(uint256)"]
    sound = CodeReview.decode(owner.home.documents[owner.home.assessments.audit("feed").report])
    assert (list(sound.files), sound.findings) == (["src/Feed.sol"], [])
    assert "0 of 1 fuzzing tests failed." in sound.tools


def test_a_manifest_has_the_probed_paths_and_a_reserve(owner):
    home, head = owner.home, owner.home.head()
    (vault,) = manifest_of(home, "vault", head).contracts
    assert (vault.claimed, vault.paths, len(vault.corrections)) == (["upgradeable"], [], 1)
    assert [home.products.adoption(name).paths[0].paths for name in ("feed", "vault")] == [
        (FixPath.REDEPLOY,),
        (),
    ]
    assert home.products.reserve("vault") == home.issues.allowance()


def test_a_pulled_pool_is_the_market_and_neither_it_nor_a_donation_halts_anything(owner):
    filed = owner.home.issues.issues()
    owner.poke("donate(uint8)", 200)
    sorted_ = triage(owner, *[TOO_SHALLOW] * 17, EXECUTED)
    assert (sorted_.cause, sorted_.seen) == (Cause.MARKET, ["17 of vault.Settled: PoolTooShallow"])
    assert (state(owner), owner.home.issues.issues()) == (ProductState.OPERATING, filed)


def test_a_suspected_exploit_is_filed_to_investigate_and_halts_nothing(owner):
    suspicion = Sorting(reason="It may be theft.", cause=Cause.EXPLOIT, impact=Severity.S1, confidence=50)
    owner.restart(signal_assessor=lambda brief: suspicion)
    assert triage(owner, *[REVERTED] * 3).cause is Cause.EXPLOIT
    ((index, issue),) = owner.home.issues.open().items()
    assert (issue.impact, issue.severity, state(owner)) == (Severity.S1, Severity.S3, ProductState.OPERATING)
    owner.restart()
    owner.enact(Issues.dismiss(index))


def test_a_keeper_call_is_made_when_it_is_due(owner):
    owner.poke("deposit(uint8)", 1)
    untidy = (owner.address("vault"), "untidy()(bool)")
    owner.until(lambda: not owner.remote.evm.view(*untidy))
    assert owner.remote.evm.view(owner.address("vault"), "owed()(uint256)") > 0


def test_a_breach_is_described_and_votes_resume_the_product_only_once_it_has_passed(owner):
    owner.poke("deposit(uint8)", 5)
    owner.poke("refund()")
    breach = owner.until(
        lambda: next((each for each in owner.home.issues.open().values() if each.document), None)
    )
    report = report_of(owner.home, breach)
    assert (breach.kind, report.title) == (IssueKind.BREACH, "The invariant solvent was breached")
    assert report.reproducer.sources
    owner.tick(2)
    assert "vault is halted by issue" in owner.report().lower()
    assert owner.home.products.obstacle(["vault"]) == "vault is halted"
    owner.poke("donate(uint8)", 200)
    reopen(owner)


def test_a_request_for_a_review_outlasts_a_broken_tool_and_files_nothing_twice(owner, monkeypatch):
    def broken(*_):
        raise ToolchainError("forge is missing")

    filed, audit = owner.home.issues.issues(), owner.home.assessments.audit("vault")
    with monkeypatch.context() as patch:
        patch.setattr(audits, "gather", broken)
        owner.restart()
        Signer(owner.home, GUARDIAN).submit(Assessments.request_review("vault"))
        owner.until(lambda: "forge is missing" in owner.report())
    owner.until(lambda: owner.home.assessments.audit("vault").done > audit.done)
    assert owner.home.issues.issues() == filed


def test_a_dependent_of_a_contract_that_moved_gets_one_s3_and_is_rebound_by_vote(owner):
    home, note = owner.home, b"The feed is wrong."
    filing = Issues.file("feed", IssueKind.FINDING, bytes(32), Severity.S3, 90, blake2_256(note))
    owner.restart(building=False)
    owner.until(Signer(home, PROPOSER).idle)
    Signer(home, PROPOSER).submit(batch_all([Registry.publish(note), filing]))
    owner.tick()
    (issue,) = home.issues.open()
    owner.enact(Issues.fix(issue, FixPath.REDEPLOY, ["feed"], 100))

    release = release_of(home, "feed", home.head())
    sources = by_path(release.product.sources)
    init = compile_sources(list(sources), sources, ["Feed"]).artifact("Feed", "src/").init
    Signer(owner.remote, ALICE).submit(Evm.create2(init, bytes(32)))
    owner.tick()
    new = create2_address(init, bytes(32))
    moved = [release.contract("feed").model_copy(update={"address": to_hex(new)})]
    document = release.model_copy(update={"contracts": moved}).encode()
    fingerprint = Fingerprint(Code(new, owner.remote.evm.code_hash(new)), None, governed=False)
    contracts = [Contract("feed", "feed", Site.TANGERINE, fingerprint, custody=False)]
    owner.enact(
        Ledger.attest(home.issues.issue(issue).build, blake2_256(document), contracts), documents=[document]
    )

    def stale():
        return [each for each in home.issues.issues().values() if each.kind is IssueKind.STALE]

    owner.until(lambda: stale() and not home.issues.open())
    owner.tick(3)
    assert [(each.product, each.severity, each.state) for each in stale()] == [
        ("vault", Severity.S3, IssueState.RESOLVED)
    ]
    assert owner.remote.evm.view(owner.address("vault"), "feed()(address)") == new
