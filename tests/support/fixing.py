"""The small mission's products, taken over with a defect, and the workstreams that own and fix them."""

from satsuma_agents.building.documents import release_of
from satsuma_agents.building.plan import Step
from satsuma_agents.building.sources import Source
from satsuma_agents.fixing.fixes import Fixes
from satsuma_agents.fixing.memory import Memory
from satsuma_agents.loop.proposer import Loop
from satsuma_agents.minds.rules import assessor as rules_assessor
from satsuma_agents.ownership.documents import IssueReport, Property, Reproducer
from satsuma_agents.ownership.manifests import Manifests
from satsuma_agents.ownership.portfolio import Portfolio
from satsuma_agents.ownership.upkeep import Rebinding, Resumption
from satsuma_runtime import IssueKind, Issues, Registry, Severity, Signer, batch_all, blake2_256, to_hex
from tests.support.building import PROPOSER, Yard
from tests.support.tally import TALLY, with_files

INVARIANTS = {"count": "tally.count() <= 1000", "signal": "beacon.origin() == origin"}

_MIGRATION = """
    address public predecessor;
    address public successor;
    /// 1 holds a handover up until it is advanced, and 2 for good.
    uint256 public jammed;

    function succeed(address predecessor_) external {
        require(msg.sender == admin, "not the admin");
        predecessor = predecessor_;
    }

    function migrate(address successor_) external {
        require(msg.sender == admin && Tally(successor_).predecessor() == address(this), "no successor");
        successor = successor_;
    }

    function finaliseMigration() external {
        require(msg.sender == admin && migrationComplete(), "not complete");
        Tally(successor).inherit(count);
    }

    function abortMigration() external {
        require(msg.sender == admin, "not the admin");
        (successor, jammed) = (address(0), 0);
    }

    function inherit(uint256 count_) external {
        require(msg.sender == predecessor, "not the predecessor");
        count = count_;
    }

    function jam(uint256 how) external { jammed = how; }
    function advanceMigration() external { if (jammed == 1) jammed = 0; }
    function migrationStalled() external view returns (bool) { return jammed == 1; }
    function migrationComplete() public view returns (bool) {
        return successor != address(0) && jammed == 0;
    }

    function _authorizeUpgrade"""
_ANNEX = """pragma solidity ^0.8.28;
contract Annex {
    address public immutable admin;
    constructor(address admin_) { admin = admin_; }
}
"""


def migratable(product):
    """The tally can also migrate, and its plan starts with a contract that is not its successor."""
    content = next(each.content for each in product.sources if each.path == TALLY)
    tally = Source(path=TALLY, content=content.replace("\n    function _authorizeUpgrade", _MIGRATION))
    made = {"contract": "Annex", "arguments": ["@governance"], "initializer": None, "governed": True}
    annex = Step(name="annex", chain="satsuma", change_path="none", **made)
    succeed = product.plan.setup[0].model_copy(
        update={"function": "succeed", "arguments": ["@previous.tally"]}
    )
    plan = {"steps": [annex, *product.plan.steps], "setup": [*product.plan.setup, succeed]}
    product = with_files(product, tally, Source(path="src/Annex.sol", content=_ANNEX))
    return product.model_copy(update={"plan": product.plan.model_copy(update=plan)})


def assessor(brief):
    invariant = Property(name="sound", formula=INVARIANTS[brief.product], because="A test says so.")
    return rules_assessor.answer(brief).model_copy(update={"invariants": [invariant]})


class RepairYard(Yard):
    """The seats are the rules mind's, once both products stand."""

    def restart(self):
        self.scripts["assessor"] = assessor
        super().restart()
        portfolio = Portfolio(self.chain, self.link.tangerine, self.adviser)
        self.fixes = Fixes(portfolio, self.folder)
        owning = [
            Manifests(portfolio),
            Rebinding(portfolio),
            Resumption(portfolio),
            Memory(portfolio, self.folder),
        ]
        self.loop = Loop(self.chain, PROPOSER, self.council, [*owning, self.fixes, self])

    def establish(self):
        self.commission("beacon")
        self.commission("tally")
        self.finish()
        self.until(lambda: self.chain.products.obstacle(["count"]) is None and self.quiet())
        self.scripts = {role: script for role, script in self.scripts.items() if not role.endswith("_seat")}
        self.restart()

    def quiet(self):
        return not (self.chain.governor.open_proposals() or self.chain.ledger.open_builds())

    def release(self, product):
        return release_of(self.chain, product, self.chain.head())

    def file(self, product, contract, lesson=None, impact=Severity.S3, title="A defect"):
        """Files an issue as the assessor would, and gives its number."""
        report = IssueReport(
            product=product,
            release=to_hex(blake2_256(self.release(product).encode())),
            title=title,
            impact=impact,
            confidence=90,
            found_by="a test",
            contract=contract,
            file=None,
            description="It misbehaves.",
            evidence=[],
            reproducer=lesson and Reproducer(tests=lesson.tests, sources=lesson.sources),
        ).encode()
        key = blake2_256(title.encode())
        filing = Issues.file(product, IssueKind.FINDING, key, impact, 90, blake2_256(report))
        self.send(PROPOSER, batch_all([Registry.publish(report), filing]))
        return self.chain.issues.latest(product, key)

    def send(self, key, call):
        self.link.tick()
        submission = Signer(self.chain, key).submit(call)
        self.link.tick()
        assert submission.poll().error is None

    def cases(self, kind):
        """The descriptions of the proposals whose subject starts so."""
        proposals = self.chain.governor.proposals().values()
        return [
            self.chain.documents[each.document].decode()
            for each in proposals
            if each.subject.startswith(kind)
        ]
