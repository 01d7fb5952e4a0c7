"""Commissioned builds, against live nodes."""

import pytest

from satsuma_agents.building.documents import interface_of, release_of
from satsuma_agents.building.plan import SetupCall
from satsuma_agents.building.sources import Source
from satsuma_agents.charter import load_product
from satsuma_agents.journal import Outcome, Reply
from satsuma_agents.loop.work import Blocked
from satsuma_agents.minds.rules import builder as rules_builder
from satsuma_agents.roles.seats import Ballot
from satsuma_agents.roles.security_reviewer import Concern, Review
from satsuma_runtime import (
    Key,
    Ledger,
    Registry,
    Signer,
    Site,
    abi,
    account_of,
    address_of,
    batch_all,
    blake2_256,
    from_hex,
    keyless,
    to_hex,
    transfer,
)
from tests.support.building import AYE, DEPLOYER, JOB_TIMEOUT_S, delivery, yard
from tests.support.tally import (
    ONLY_THE_ADMIN_ADDS,
    blueprint,
    charter_with,
    edited,
    open_tally,
    tally_charter,
    with_files,
    with_step,
)

BEACON = "src/Beacon.sol"


class Builder:
    """Publishes the required interface, then gives these answers in turn, and keeps its briefs."""

    def __init__(self, *answers, component="beacon"):
        self.answers, self.component, self.briefs = answers, component, []

    def __call__(self, brief):
        if (brief.milestone, brief.commission.component) != ("implementation", self.component):
            return rules_builder.answer(brief)
        self.briefs.append(brief)
        return self.answers[min(len(self.briefs), len(self.answers)) - 1]


def beacon_with_constructor(statement):
    return delivery(files=[edited("beacon", BEACON, "origin = origin_;", f"origin = origin_; {statement}")])


def test_builds_go_in_dependency_order_and_end_attested(tmp_path):
    with yard(tally_charter(), tmp_path) as site:
        site.commission("beacon")
        site.commission("tally")
        assert site.finish() == ["Deployed", "Deployed"]
        chain, head = site.chain, site.chain.head()

        subjects = [each.subject for each in chain.governor.proposals().values()]
        order = [subjects.index(each) for each in ("interface:0:1", "attest:0:1", "attest:1:1")]
        assert order == sorted(order)
        assert subjects.index("interface:1:1") < subjects.index("attest:1:1")

        beacon, tally = chain.ledger.contract("signal", "beacon"), chain.ledger.contract("count", "tally")
        assert (beacon.site, beacon.fingerprint.implementation) == (Site.TANGERINE, None)
        assert beacon.fingerprint.code.code_hash == site.link.tangerine.evm.code_hash(beacon.address)
        assert tally.fingerprint.implementation.address != tally.address
        assert chain.evm.view(tally.address, "admin()(address)") == address_of(keyless("timelock"))
        assert chain.evm.view(tally.address, "beacon()(address)") == beacon.address
        assert chain.evm.view(tally.address, "count()(uint256)") == 7

        release = release_of(chain, "count", head)
        assert release.product == tally_charter().component("tally").blueprint
        assert release.contract("tally").address == to_hex(tally.address)
        assert "not a model" in release.builder
        assert "not a model" in release.reviewer
        assert interface_of(chain, "signal", head).file.path == "satsuma/interfaces/IBeacon.sol"
        assert site.builds.next(head) is None


def test_a_restart_at_each_stage_repeats_no_answer_and_no_deployment(tmp_path):
    builder = Builder(delivery())
    with yard(tally_charter(), tmp_path, builder=builder) as site:
        site.commission("beacon")
        seen = set()

        def restarted_at_each_new_point():
            proposals = site.chain.governor.open_proposals().values()
            point = (repr(site.work)[:80], *(each.stage for each in proposals))
            if point not in seen:
                seen.add(point)
                site.restart()
            return release_of(site.chain, "signal", site.chain.head())

        site.until(restarted_at_each_new_point)
        assert any("deploying" in point[0] for point in seen)
        assert (len(builder.briefs), site.refusals()) == (1, [])
        assert site.link.tangerine.nonce(DEPLOYER.account) == 1


def test_an_earlier_builder_that_is_still_alive_disturbs_nothing(tmp_path):
    broken = edited("beacon", BEACON, "return 2", "retrun 2")

    def builder(brief):
        if brief.milestone == "implementation" and not brief.refusals:
            return delivery(files=[broken])
        return delivery("required_interface" if brief.milestone == "interface" else "blueprint")

    with yard(tally_charter(), tmp_path, builder=builder) as site:
        earlier, its_jobs = site.builds, site.adviser.jobs
        site.restart()
        site.commission("beacon")

        def released_while_both_step():
            earlier.next(site.chain.head())
            assert its_jobs.wait(JOB_TIMEOUT_S)
            return release_of(site.chain, "signal", site.chain.head())

        site.until(released_while_both_step)
        assert [each.gate for each in site.refusals()] == ["solc"]
        assert site.link.tangerine.nonce(DEPLOYER.account) == 1
    (kept,) = (tmp_path / "refused-builds" / "0-beacon").iterdir()
    assert broken in load_product(kept).sources


def test_a_refusal_in_anyone_elses_words_reaches_the_builder_too(tmp_path):
    builder, words = Builder(delivery()), b"Not \xff JSON."
    with yard(tally_charter(), tmp_path, builder=builder) as site:
        site.commission("beacon")
        site.until(site.chain.ledger.builds)
        record = batch_all([Registry.publish(words), Ledger.record_refusal(0, blake2_256(words))])
        Signer(site.chain, Key.from_uri("//Dave")).submit(record)
        assert site.finish() == ["Deployed"]
    assert [each.reason for each in builder.briefs[0].refusals] == ["Not \ufffd JSON."]


def test_each_refusal_and_the_refused_files_reach_the_next_attempt(tmp_path):
    broken = edited("beacon", BEACON, "return 2", "retrun 2")
    wrong = edited("beacon", BEACON, "return 2", "return 3")
    mended = edited("beacon", BEACON, "2 * uint256(value)", "uint256(value) << 1")
    builder = Builder(
        delivery(files=[broken], manual="My own manual."),
        delivery("previous_attempt", files=[wrong]),
        delivery("previous_attempt", files=[mended]),
    )
    with yard(tally_charter(), tmp_path, builder=builder) as site:
        site.commission("beacon")
        assert site.finish() == ["Deployed"]
        release = release_of(site.chain, "signal", site.chain.head())

    first, second, third = builder.briefs
    assert (first.refusals, first.previous_attempt, first.attempts_left) == ([], None, 6)
    assert broken.content in [file.content for file in second.previous_attempt.files]
    assert [(each.attempt, each.gate) for each in third.refusals] == [(1, "solc"), (2, "conformance")]
    assert "retrun" in third.refusals[0].reason
    assert "does not double" in third.refusals[1].reason
    assert release.product.manual == "My own manual."
    assert all("BeaconConformance is" not in brief.model_dump_json() for brief in builder.briefs)

    kept = tmp_path / "refused-builds" / "0-beacon" / "attempt-2"
    assert wrong in load_product(kept).sources
    assert "does not double" in (kept / "REFUSAL.txt").read_text()


def test_a_deploy_that_fails_is_retried_with_the_error(tmp_path):
    builder = Builder(
        beacon_with_constructor('require(block.chainid == 31337, "only in forge");'),
        beacon_with_constructor('require(origin_.balance == 0, "overtaken");'),
        delivery(),
    )
    with yard(tally_charter(), tmp_path, builder=builder) as site:
        site.commission("beacon")
        site.until(lambda: len(builder.briefs) == 2 and "the reviewer" in repr(site.work))
        site.link.tick()
        # The rehearsal does not see this transfer, and the block runs it before the creation.
        origin = account_of(from_hex(tally_charter().world[0].address))
        Signer(site.link.tangerine, Key.from_uri("//Alice")).submit(transfer(origin, 1))
        assert site.finish() == ["Deployed"]

    assert [(each.gate, each.reason) for each in builder.briefs[-1].refusals] == [
        ("rehearsal", "On tangerine, creating step beacon failed: EVM.Reverted: only in forge"),
        ("deploy", "On tangerine, creating step beacon failed: EVM.Reverted: overtaken"),
    ]


def test_a_blocked_review_returns_the_finding_and_the_promise(tmp_path):
    concern = Concern(severity="high", location="Beacon.twice", problem="It can be fooled.", remedy="Do not.")
    reviews = []

    def reviewer(brief):
        reviews.append(brief)
        return Review(
            files_read=[BEACON], summary="Read.", concerns=[] if brief.earlier_blocks else [concern]
        )

    builder = Builder(delivery())
    with yard(tally_charter(), tmp_path, builder=builder, security_reviewer=reviewer) as site:
        site.commission("beacon")
        site.until(lambda: site.chain.ledger.builds() and site.refusals())
        assert site.link.tangerine.nonce(DEPLOYER.account) == 0
        assert site.finish() == ["Deployed"]

    (refusal,) = builder.briefs[1].refusals
    assert refusal.gate == "review"
    assert "It can be fooled. Remedy: Do not." in refusal.reason
    assert "The ledger promises signal (beacon: IBeacon on tangerine)" in refusal.reason
    assert reviews[1].earlier_blocks == [refusal.reason]
    assert [each.detector for each in reviews[0].static_analysis] == ["missing-zero-check"]


def test_no_review_is_not_a_passed_review_and_the_budget_bounds_the_attempts(tmp_path):
    silences = {
        1: "Looks fine!",
        2: Reply(Outcome.REFUSED, problem="declined"),
        3: Review(files_read=[], summary="Fine.", concerns=[]),
    }
    with yard(tally_charter(), tmp_path, security_reviewer=lambda brief: silences[brief.attempt]) as site:
        site.commission("beacon", budget=300)
        assert site.finish() == ["Abandoned"]
        assert [each.gate for each in site.refusals()] == ["reviewer"] * 3
        assert site.link.tangerine.nonce(DEPLOYER.account) == 0


def test_a_builder_that_answers_nonsense_uses_up_its_attempts_and_frees_the_claim(tmp_path):
    with yard(tally_charter(), tmp_path, builder=lambda brief: "no idea") as site:
        site.commission("beacon", budget=1000)
        assert site.finish() == ["Abandoned"]
        assert [each.gate for each in site.refusals()] == ["builder"] * site.chain.ledger.max_attempts()
        assert site.chain.ledger.claim("signal") is None


def test_an_unrelated_interface_and_the_councils_refusals_go_back_to_the_builder(tmp_path):
    briefs = []

    def builder(brief):
        briefs.append(brief)
        unrelated = Source(path="IBeacon.sol", content="interface IOther { function other() external; }")
        return (
            delivery("nothing", files=[unrelated])
            if len(briefs) == 1
            else delivery("required_interface" if brief.milestone == "interface" else "blueprint")
        )

    def seats(brief):
        refused = brief.subject in ("interface:0:2", "attest:0:3")
        return Ballot(vote="nay", confidence=80, explanation=f"Not {brief.subject}.") if refused else AYE

    with yard(tally_charter(), tmp_path, builder=builder, seats=seats) as site:
        site.commission("beacon")
        assert site.finish() == ["Deployed"]
        assert release_of(site.chain, "signal", site.chain.head()).generation == 1

    unrelated, interface, attestation = briefs[-1].refusals
    assert (unrelated.gate, interface.gate, attestation.gate) == ("interface", "council", "council")
    assert "does not declare interface IBeacon" in unrelated.reason
    assert "Not interface:0:2." in interface.reason
    assert "Not attest:0:3." in attestation.reason


def test_a_wrong_admin_and_a_broken_ceiling_are_refused_before_the_vote(tmp_path):
    plan = tally_charter().component("tally").blueprint.plan
    (step,) = plan.steps
    trivial = Source(path="test/Tally.t.sol", content="contract T { function testNothing() public {} }")
    initializer = step.initializer.model_copy(update={"arguments": ["@minter", "@signal.beacon"]})
    usurped = plan.model_copy(
        update={"steps": [step.model_copy(update={"initializer": initializer})], "setup": []}
    )
    excessive = plan.model_copy(update={"setup": [SetupCall(step="tally", function="add", arguments=["11"])]})
    builder = Builder(
        delivery(files=[trivial], plan=usurped),
        delivery(files=[trivial], plan=excessive),
        delivery(),
        component="tally",
    )
    view = {
        "target": {"AtClaim": {"claim": "count", "contract": "tally"}},
        "input": to_hex(abi.encode_call("count()")),
    }
    ceiling = {"name": "count", "description": "At most ten.", "view": view, "bounds": {"most": 10}}
    with yard(tally_charter(), tmp_path, {"ceilings": [ceiling]}, builder=builder) as site:
        site.commission("beacon")
        site.commission("tally")
        assert site.finish() == ["Deployed", "Deployed"]
        admin, limit = site.refusals(1)

    assert "which is not @governance" in admin.reason
    assert "count reads 11" in limit.reason
    assert builder.briefs[0].commission.ceilings[0].most == 10


@pytest.mark.parametrize(
    ("size", "reason"), [(32, "Decoy left code other than the compiled code"), (0, "left no code")]
)
def test_code_other_than_the_compiled_code_is_not_attested(tmp_path, size, reason):
    blueprint = tally_charter().component("beacon").blueprint
    decoy = Source(
        path="src/Decoy.sol",
        content=f"contract Decoy {{ constructor() {{ assembly {{ return(0, {size}) }} }} }}",
    )
    extra = blueprint.plan.steps[0].model_copy(update={"name": "decoy", "contract": "Decoy", "arguments": []})
    plan = blueprint.plan.model_copy(update={"steps": [*blueprint.plan.steps, extra]})
    with yard(tally_charter(), tmp_path, builder=Builder(delivery(files=[decoy], plan=plan))) as site:
        site.commission("beacon", budget=100)
        assert site.finish() == ["Abandoned"]
        assert reason in site.refusals()[0].reason


def test_without_a_blueprint_the_rules_mind_reports_that_a_model_is_needed(tmp_path):
    with yard(tally_charter(with_blueprints=False), tmp_path) as site:
        site.commission("beacon")
        assert site.finish() == ["Abandoned"]
        (gap,) = site.refusals()
    assert gap.gate == "gap report"
    assert "--mind claude" in gap.reason


def test_a_build_whose_prerequisite_is_abandoned_is_abandoned_too(tmp_path):
    def builder(brief):
        if brief.milestone == "interface":
            return delivery("required_interface")
        return delivery(gap_report="It cannot be done.")

    with yard(tally_charter(), tmp_path, builder=builder) as site:
        site.commission("beacon")
        site.commission("tally")
        assert site.finish() == ["Abandoned", "Abandoned"]
        assert [each.gate for each in site.refusals(1)] == ["prerequisite"]
        assert site.chain.ledger.claims() == {}


def test_a_deployer_that_cannot_pay_blocks_the_build_and_costs_no_attempt(tmp_path):
    with yard(tally_charter(), tmp_path) as site:
        site.deployer = Key.generate()
        site.restart()
        site.commission("beacon")
        site.until(lambda: isinstance(site.work, Blocked))
        assert "tangerine does not take the deployer key's extrinsics" in site.work.reason
        assert site.refusals() == []


@pytest.mark.parametrize("lessons", [[], [ONLY_THE_ADMIN_ADDS]])
def test_a_defect_deploys_without_its_lesson_and_is_refused_with_it(tmp_path, lessons):
    builder = Builder(delivery(files=open_tally().sources), delivery(), component="tally")
    with yard(charter_with(tally={"lessons": lessons}), tmp_path, builder=builder) as site:
        site.commission("beacon")
        site.commission("tally")
        assert site.finish() == ["Deployed", "Deployed"]
        deployed = release_of(site.chain, "count", site.chain.head()).product
        assert deployed == (blueprint("tally") if lessons else open_tally())
        assert [(each.gate, "a stranger added" in each.reason) for each in site.refusals(1)] == [
            ("lessons", True) for _ in lessons
        ]
        assert [each.account for each in builder.briefs[0].lessons] == [each.text for each in lessons]


def test_existing_code_is_taken_over_with_no_builder_and_no_test(tmp_path):
    faulty = with_files(blueprint("beacon"), edited("beacon", BEACON, "return 2", "return 3"))
    existing = with_step(faulty, change_path="upgradeable")
    builder = Builder()
    with yard(charter_with(beacon={"existing": existing}), tmp_path, builder=builder) as site:
        site.commission("beacon")
        assert site.finish() == ["Deployed"]
        release = release_of(site.chain, "signal", site.chain.head())
        assert (release.product, release.builder, builder.briefs) == (existing, "takeover", [])
        assert "No test or review has judged it" in release.digest()
