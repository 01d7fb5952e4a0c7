"""From an issue to its fix, against live nodes, with the rules mind as builder and council."""

from contextlib import contextmanager

from satsuma_agents.building.lessons import lesson_folders, read_lesson
from satsuma_agents.building.sources import Source
from satsuma_agents.loop.work import Blocked
from satsuma_agents.minds.rules import builder as rules_builder
from satsuma_agents.roles.fix_planner import FixChoice
from satsuma_runtime import (
    Dispatch,
    Evm,
    FixPath,
    Governor,
    IssueKind,
    IssueState,
    Key,
    ProductState,
    Severity,
    Stage,
)
from tests.support.building import delivery, yard
from tests.support.fixing import RepairYard, migratable
from tests.support.tally import (
    ONLY_THE_ADMIN_ADDS,
    blueprint,
    charter_with,
    edited,
    open_tally,
    with_files,
    with_step,
)

GUARDIAN = STRANGER = Key.from_uri("//Ferdie")
BOTH_PATHS = {"tally": {"existing": migratable(open_tally()), "blueprint": migratable(blueprint("tally"))}}
KNOWS_THE_ORIGIN = """pragma solidity ^0.8.28;
import {Deployment} from "satsuma/Deployment.sol";
import {IBeacon} from "satsuma/interfaces/IBeacon.sol";

contract OriginTest is Deployment {
    function testKnowsTheOrigin() public {
        deployAll();
        require(IBeacon(deployed("signal.beacon")).origin() == deployed("world.origin"), "another origin");
    }
}
"""


@contextmanager
def owned(folder, changes, **scripts):
    with yard(charter_with(**changes), folder, kind=RepairYard, **scripts) as site:
        site.establish()
        yield site


def state(site, issue):
    return site.chain.issues.issue(issue).state


def count(site):
    return site.chain.evm.view(site.chain.ledger.contract("count", "tally").address, "count()(uint256)")


def test_a_halted_product_is_upgraded_in_place_from_its_deployed_release_and_resumes(tmp_path):
    briefs = []

    def builder(brief):
        briefs.append(brief)
        return rules_builder.answer(brief)

    def planner(brief):
        assert (brief.title, brief.later_fix.title) == ("The same, in other words", "Anyone adds")
        return FixChoice(course="dismiss", reason="It has the same cause.")

    with owned(tmp_path, {"tally": {"existing": open_tally()}}, builder=builder, fix_planner=planner) as site:
        chain, before = site.chain, site.chain.ledger.contract("count", "tally")
        exploit = Evm.call(before.address, "add(uint256)", 5)
        site.send(STRANGER, exploit)
        reserve = chain.products.reserve("count")
        first = site.file("count", "tally", ONLY_THE_ADMIN_ADDS, Severity.S1, "Anyone adds")
        tested = site.file("count", "tally", ONLY_THE_ADMIN_ADDS, title="The same, reproduced")
        untested = site.file("count", "tally", title="The same, in other words")
        assert chain.products.product("count").state is ProductState.HALTED
        site.until(lambda: not chain.issues.open() and chain.products.obstacle(["count"]) is None)

        after = chain.ledger.contract("count", "tally")
        assert (after.address, count(site)) == (before.address, 12)
        assert after.fingerprint.implementation != before.fingerprint.implementation
        assert not chain.rehearse([Dispatch(exploit, STRANGER.account)], chain.head())[0].ok
        assert [state(site, each).value for each in (first, tested, untested)] == [
            "Resolved",
            *["Dismissed"] * 2,
        ]
        assert (chain.issues.issue(first).spent, reserve > 0) == (chain.ledger.attempt_cost(), True)

        repair = briefs[-1].repair
        assert [file.content for file in repair.deployed.files] == [s.content for s in open_tally().sources]
        assert (repair.path, repair.defect.tests) == ("upgrade", ONLY_THE_ADMIN_ADDS.tests)
        (lesson,) = map(read_lesson, lesson_folders(tmp_path / "lessons"))
        assert (lesson.title, lesson.sources) == ("Anyone adds", ONLY_THE_ADMIN_ADDS.sources)


def test_a_fix_that_leaves_an_invariant_breached_keeps_the_manifest_and_can_be_followed_by_another(tmp_path):
    with owned(tmp_path, {"tally": {"existing": open_tally()}}) as site:
        chain = site.chain
        site.send(STRANGER, Evm.call(chain.ledger.contract("count", "tally").address, "add(uint256)", 5000))
        manifest = chain.products.product("count").manifest
        first = site.file("count", "tally", ONLY_THE_ADMIN_ADDS, Severity.S1)
        site.until(lambda: state(site, first) is IssueState.RESOLVED)

        second = site.file("count", "tally", impact=Severity.S1, title="The count is still too high")
        site.until(lambda: chain.issues.issue(second).build is not None)

        product = chain.products.product("count")
        assert (product.state, product.manifest) == (ProductState.HALTED, manifest)


def test_a_redeployment_must_not_break_a_dependent_and_one_that_cannot_follow_gets_an_issue(tmp_path):
    faulty = with_files(
        blueprint("beacon"),
        edited("beacon", "src/Beacon.sol", "2 * uint256(value)", "value < 9 ? 2 * value : 0"),
    )
    knows_the_origin = Source(path="conformance/Origin.t.sol", content=KNOWS_THE_ORIGIN)

    def builder(brief):
        if not brief.repair:
            return rules_builder.answer(brief)
        astray = edited(
            "beacon", "src/Beacon.sol", "= origin_;", "= origin_ == address(1) ? origin_ : address(this);"
        )
        return delivery("deployed", files=blueprint("beacon").sources if brief.refusals else [astray])

    changes = {"beacon": {"existing": faulty}, "tally": {"conformance": [knows_the_origin]}}
    with owned(tmp_path, changes, builder=builder) as site:
        chain, old = site.chain, site.chain.ledger.contract("signal", "beacon").address
        issue = site.file("signal", "beacon")
        site.until(lambda: state(site, issue) is IssueState.RESOLVED and chain.issues.open())
        site.until(lambda: site.quiet() and chain.products.obstacle(["count"]) is None)

        new = chain.ledger.contract("signal", "beacon").address
        assert [site.link.tangerine.evm.view(at, "twice(uint128)(uint256)", 9) for at in (old, new)] == [
            0,
            18,
        ]
        (refused,) = site.refusals(chain.issues.issue(issue).build)
        assert (refused.gate, "another origin" in refused.reason) == ("dependents", True)
        assert site.release("signal").lessons[-1].tests == ["BeaconConformance.testDoubles(uint128)"]
        assert [(each.product, each.kind, each.severity) for each in chain.issues.open().values()] == [
            ("count", IssueKind.STALE, Severity.S3)
        ]


def test_with_no_real_path_the_issue_stays_open_and_the_reserve_untouched(tmp_path):
    constructor = "constructor(address admin_) { admin = admin_; }"
    locked = edited(
        "tally", "src/Tally.sol", "constructor() {\n        _disableInitializers();\n    }", constructor
    )
    source = Source(
        path=locked.path,
        content=locked.content.replace(
            'require(msg.sender == admin, "not the admin");\n        count', "count"
        ),
    )
    said_upgradeable = with_step(
        with_files(blueprint("tally"), source), initializer=None, arguments=["@governance"]
    )
    with owned(tmp_path, {"tally": {"existing": said_upgradeable}}) as site:
        chain, reserve = site.chain, site.chain.products.reserve("count")
        issue = site.file("count", "tally", ONLY_THE_ADMIN_ADDS, Severity.S1)
        site.until(lambda: isinstance(site.fixes.next(chain.head()), Blocked))

        assert "no safe path" in site.fixes.next(chain.head()).reason
        assert "tally is said to be upgradeable, but" in str(site.cases("manifest"))
        assert (state(site, issue), chain.products.reserve("count")) == (IssueState.OPEN, reserve)
        assert (site.cases("fix"), chain.products.product("count").state) == ([], ProductState.HALTED)
        assert len(lesson_folders(tmp_path / "lessons")) == 1


def landing_migration(site, jam):
    """Runs until the migration is Landing, with its handover held up. Gives the proposal."""
    governor, old = site.chain.governor, site.chain.ledger.contract("count", "tally").address

    def proposed():
        return [index for index in governor.open_proposals() if governor.payload(index).completion]

    site.until(proposed)
    (index,) = proposed()
    site.send(STRANGER, Evm.call(old, "jam(uint256)", jam))
    site.until(lambda: governor.proposal(index).stage is Stage.LANDING)
    return index


def migrating(brief):
    assert [route.path for route in brief.routes] == ["upgrade", "migration"]
    return FixChoice(course="migration", reason="Its storage is not to be trusted.")


def test_the_planner_chooses_between_real_paths_and_a_migration_lands_only_when_complete(tmp_path):
    with owned(tmp_path, BOTH_PATHS, fix_planner=migrating) as site:
        chain, old = site.chain, site.chain.ledger.contract("count", "tally").address
        site.send(STRANGER, Evm.call(old, "add(uint256)", 5))
        issue = site.file("count", "tally", ONLY_THE_ADMIN_ADDS)
        landing_migration(site, jam=1)
        assert (state(site, issue), chain.ledger.contract("count", "tally").address) == (
            IssueState.LANDING,
            old,
        )
        site.restart()
        site.until(lambda: state(site, issue) is IssueState.RESOLVED)

        new = chain.ledger.contract("count", "tally").address
        assert (chain.evm.view(old, "successor()(address)"), count(site)) == (new, 12)
        assert chain.issues.issue(issue).path is FixPath.MIGRATE
        assert "Its storage is not to be trusted." in site.cases("fix:")[0]


def test_a_migration_that_outlives_its_proposal_is_aborted_or_finalised_before_any_other(tmp_path):
    with owned(tmp_path, BOTH_PATHS, fix_planner=migrating) as site:
        chain, old = site.chain, site.chain.ledger.contract("count", "tally").address
        issue = site.file("count", "tally", ONLY_THE_ADMIN_ADDS)
        site.send(GUARDIAN, Governor.cancel(landing_migration(site, jam=2)))
        given_up = chain.evm.view(old, "successor()(address)")

        second = landing_migration(site, jam=2)
        assert len(site.cases("abort-migration")) == 1
        site.send(GUARDIAN, Governor.cancel(second))
        site.send(STRANGER, Evm.call(old, "jam(uint256)", 0))
        site.until(lambda: state(site, issue) is IssueState.RESOLVED)

        new = chain.ledger.contract("count", "tally").address
        assert chain.evm.view(old, "successor()(address)") == new != given_up
        assert [each.gate for each in site.refusals(chain.issues.issue(issue).build)] == ["council"]
