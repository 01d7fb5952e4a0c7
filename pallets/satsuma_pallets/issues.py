"""What is wrong with the products, and the fixes that their reserves pay for.

    Open <-> Landing -> Resolved
      `-> Dismissed

Hazard: filing takes no vote, and an S1 halts. So a stolen proposer key can stop operations, but only a
vote spends a reserve or ends a halt.
"""

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Hasher, Map, Value
from satsuma_pallets.governance.authority import Name, ensure_voted, without_delay
from satsuma_pallets.governance.claims import Build, BuildObserver, BuildStage, Contract
from satsuma_pallets.governance.ownership import (
    ByIssue,
    ContractNames,
    FixPath,
    Issue,
    IssueKind,
    IssueState,
    Severity,
)
from satsuma_pallets.governance.paths import departure, impossible
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.types import H256, U8, U32, U128
from satsuma_pallets.products import ProductObserver, Products
from satsuma_pallets.registry import Registry
from satsuma_pallets.treasury import ForBuild, ForProduct, Treasury

MAX_FILED = 32


class Issues(Pallet, BuildObserver, ProductObserver):
    """Issues by severity, the freeze on new builds, and fixes."""

    confidence_floor = Constant[U8]("Below this confidence, an S1 is filed as an S3 to investigate.", 70)
    allowance = Constant[U128]("The most that the fixes of one issue may cost.", 600)

    issue_count = Value[U32]("How many issues there have been.", default=0)
    issues = Map[U32, Issue]("Every issue.", Hasher.TWOX_64_CONCAT)
    open = Value[list[U32]]("The issues that are neither resolved nor dismissed.", default=[])
    latest = Map[tuple[Name, H256], U32]("The latest issue of each product with each key.")

    class Filed(Event):
        """An issue was filed, or made more severe."""

        issue: U32
        product: Name
        severity: Severity

    class Described(Event):
        """An issue has a new document."""

        issue: U32
        document: H256

    class Moved(Event):
        """An issue reached a new state."""

        issue: U32
        state: IssueState

    class FixCommissioned(Event):
        """A vote started a fix."""

        issue: U32
        build: U32
        path: FixPath

    Unknown = Error("There is no such issue.")
    WrongState = Error("The issue is not in the state for this.")
    WrongKind = Error("The issue is not of the kind for this.")
    BadConfidence = Error("Confidence is a percentage.")
    Duplicate = Error("An issue with this key is open or dismissed, and is at least as severe.")
    TooManyOpen = Error("Too many issues are open.")
    Frozen = Error("No new build may start while an S1 is open.")
    FixUnderWay = Error("The product has a fix under way.")
    OverAllowance = Error("The issue's fixes would cost more than its allowance.")
    NoPath = Error("The contract cannot be replaced by this path.")
    OffPath = Error("The attested contracts are not what the fix was commissioned to replace.")

    @call(weight=300_000)
    def file(
        self,
        origin: Origin,
        product: Name,
        kind: IssueKind,
        key: H256,
        impact: Severity,
        confidence: U8,
        document: H256,
    ) -> None:
        """File an issue, or make the open one with this key more severe. The proposer only."""
        registry = self.runtime[Registry]
        registry.ensure_proposer(origin)
        registry.ensure_published(document)
        self.runtime[Products].live(product)
        if kind is IssueKind.Breach:
            raise self.WrongKind("only the chain files a breach")
        if confidence > 100:
            raise self.BadConfidence()
        doubtful = impact is Severity.S1 and confidence < self.confidence_floor.value
        severity = Severity.S3 if doubtful else impact
        record = Issue(product, kind, key, impact, confidence, severity, IssueState.Open, document, [])
        index = self.latest.get((product, key))
        earlier = None if index is None else self.issues[index]
        if earlier and earlier.state is not IssueState.Resolved and earlier.severity <= severity:
            raise self.Duplicate(f"issue {index}")
        if index is not None and earlier and earlier.state <= IssueState.Landing:
            earlier.impact, earlier.confidence, earlier.severity = impact, confidence, severity
            earlier.document = document
            self._record(index, earlier)
        # Lesser issues must never crowd out one that halts.
        elif sum(self.issues[each].severity <= severity for each in self.open.get()) >= MAX_FILED:
            raise self.TooManyOpen()
        else:
            self._open(record)

    @call()
    def describe(self, origin: Origin, issue: U32, document: H256) -> None:
        """Give a breach, which the chain filed, its account and evidence. The proposer only, and once."""
        registry, record = self.runtime[Registry], self._in_open(issue)
        registry.ensure_proposer(origin)
        registry.ensure_published(document)
        if record.document:
            raise self.WrongState("it has a document")
        record.document = document
        self.issues.put(issue, record)
        self.emit(self.Described(issue, document))

    @call(weight=300_000)
    def dismiss(self, origin: Origin, issue: U32) -> None:
        """Close an issue unfixed, by vote, and abandon its fix. A breach that lasts is filed again."""
        ensure_voted(origin, self.runtime.state)
        self._in_open(issue)
        self._close(issue, IssueState.Dismissed)

    @call(weight=300_000)
    def rebound(self, origin: Origin, issue: U32) -> None:
        """Resolve a stale binding, by the vote whose other calls rebind it."""
        ensure_voted(origin, self.runtime.state)
        if self._in_open(issue).kind is not IssueKind.Stale:
            raise self.WrongKind()
        self._close(issue, IssueState.Resolved)

    @call(weight=300_000)
    @without_delay
    def fix(self, origin: Origin, issue: U32, path: FixPath, replaces: ContractNames, budget: U128) -> None:
        """Start a build that replaces these contracts by this path, by vote. The reserve pays."""
        proposal, record = ensure_voted(origin, self.runtime.state), self._in_open(issue)
        products, ledger = self.runtime[Products], self.runtime[Ledger]
        if self._fix_of(record.product) is not None:
            raise self.FixUnderWay()
        if record.spent + budget > self.allowance.value:
            raise self.OverAllowance(f"{self.allowance.value - record.spent} are left")
        manifest, contracts = products.manifests.get(record.product), products.contracts(record.product)
        declared = {each.contract for each in manifest.paths if path in each.paths} if manifest else set()
        if not replaces:
            raise self.NoPath("no contract is named")
        for name in replaces:
            if name not in declared:
                raise self.NoPath(f"the manifest does not declare {path.name} for {name}")
            if reason := impossible(path, contracts[name]):
                raise self.NoPath(reason)
        build = ledger.rebuild(products.live(record.product).build, proposal, issue, budget)
        self.runtime[Treasury].transfer(ForProduct(record.product), ForBuild(build), budget)
        record.build, record.path, record.replaces = build, path, replaces
        record.spent += budget
        self.issues.put(issue, record)
        self.emit(self.FixCommissioned(issue, build, path))

    def ensure_may_build(self) -> None:
        for index in self.open.get():
            if self.issues[index].severity is Severity.S1:
                raise self.Frozen(f"issue {index}")

    def on_attested(self, record: Build, contracts: list[Contract]) -> None:
        if record.issue is None:
            return
        issue = self._in_open(record.issue)
        assert issue.path is not None
        named, wanted = {each.name for each in contracts}, set(issue.replaces)
        # A migration that left one end behind would split the pair.
        if not named or not named <= wanted or (issue.path is FixPath.Migrate and named != wanted):
            raise self.OffPath(f"it replaces {', '.join(issue.replaces)}")
        deployed = self.runtime[Products].contracts(issue.product)
        for contract in contracts:
            if reason := departure(issue.path, deployed[contract.name], contract):
                raise self.OffPath(reason)
        self._move(record.issue, issue, IssueState.Landing)

    def on_unattested(self, record: Build) -> None:
        if record.issue is not None and self.issues[record.issue].state is IssueState.Landing:
            self._move(record.issue, self.issues[record.issue], IssueState.Open)

    def on_ended(self, build: int, record: Build) -> None:
        if record.issue is None:
            return
        treasury, issue = self.runtime[Treasury], self.issues[record.issue]
        left = treasury.budgets.get(ForBuild(build))
        treasury.transfer(ForBuild(build), ForProduct(issue.product), left)
        issue.spent -= left
        self.issues.put(record.issue, issue)
        if record.stage is BuildStage.Deployed:
            self._close(record.issue, IssueState.Resolved)

    def on_breached(self, product: str, invariant: str) -> None:
        key = blake2_256(f"breach/{invariant}".encode())
        standing = [self.issues[each] for each in self.open.get()]
        if all((each.product, each.kind, each.key) != (product, IssueKind.Breach, key) for each in standing):
            worst = Severity.S1
            self._open(Issue(product, IssueKind.Breach, key, worst, 100, worst, IssueState.Open, None, []))

    def on_sunset(self, product: str) -> None:
        for index in self.open.get():
            if self.issues[index].product == product:
                self._close(index, IssueState.Dismissed)
        for index in range(self.issue_count.get()):  # The next product of this name starts with none.
            if (issue := self.issues[index]).product == product:
                self.latest.remove((product, issue.key))

    def _open(self, record: Issue) -> None:
        index = self.issue_count.get()
        self.issue_count.put(index + 1)
        self.open.put([*self.open.get(), index])
        self.latest.put((record.product, record.key), index)
        self._record(index, record)

    def _record(self, index: int, record: Issue) -> None:
        self.issues.put(index, record)
        self.emit(self.Filed(index, record.product, record.severity))
        if record.severity is Severity.S1:
            self.runtime[Products].add_cause(record.product, ByIssue(index))

    def _close(self, index: int, state: IssueState) -> None:
        product = self.issues[index].product
        if (build := self._fix_of(product)) is not None and build == self.issues[index].build:
            self.runtime[Ledger].abandon(build)
        self.open.put([each for each in self.open.get() if each != index])
        self.runtime[Products].remove_cause(product, ByIssue(index))
        self._move(index, self.issues[index], state)

    def _fix_of(self, product: str) -> int | None:
        ledger = self.runtime[Ledger]
        return next((b for b in ledger.open_builds.get() if ledger.builds[b].provides[0] == product), None)

    def _move(self, index: int, record: Issue, state: IssueState) -> None:
        record.state = state
        self.issues.put(index, record)
        self.emit(self.Moved(index, state))

    def _in_open(self, issue: int) -> Issue:
        record = self.issues.get(issue)
        if record is None:
            raise self.Unknown()
        if record.state is not IssueState.Open:
            raise self.WrongState(record.state.name)
        return record
