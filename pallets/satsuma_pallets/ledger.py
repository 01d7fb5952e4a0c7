"""The work ledger: what is being built, so that nothing is built twice.

Hazard: submitting a proposal takes its claims, so every way in which a proposal or a build can end
must give them back.
"""

import re
from collections.abc import Sequence
from typing import Annotated

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.calls import RuntimeCall, call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, DefaultMap, Hasher, Map, Value
from satsuma_pallets.governance.authority import TIMELOCK, Name, ProposalObserver, ensure_voted, without_delay
from satsuma_pallets.governance.claims import (
    Attestation,
    Build,
    BuildObserver,
    BuildStage,
    Claim,
    ClaimStatus,
    Contracts,
    Names,
)
from satsuma_pallets.governance.fingerprint import CHECK_GAS, mismatch
from satsuma_pallets.governance.orders import Expect
from satsuma_pallets.governance.views import AtAddress, Directory, Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.primitives.types import H256, U8, U32, U128, MaxLen
from satsuma_pallets.registry import Registry
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.treasury import ForBuild, Treasury

MAX_CLAIMS = 64

_CANONICAL = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


class Ledger(Pallet, ProposalObserver, Directory):
    """Claims, and the builds that provide them."""

    attempt_cost = Constant[U128]("The compute units that one attempt at a build costs.", 100)
    max_attempts = Constant[U8]("How many attempts a build may make.", 6)
    lease_s = Constant[U32]("How long a build may go without progress.", 7 * 86_400)

    names = Value[Annotated[list[Name], MaxLen(MAX_CLAIMS)]]("Every claim that is taken.", default=[])
    claims = Map[Name, Claim]("Each claim's status, owner and contracts.")
    build_count = Value[U32]("How many builds there have been.", default=0)
    builds = Map[U32, Build]("Every build.", Hasher.TWOX_64_CONCAT)
    open_builds = Value[list[U32]]("The builds that are neither deployed nor abandoned.", default=[])
    attestations = DefaultMap[U32, list[Attestation]](
        "What each landing proposal will record once it is proven.", Hasher.TWOX_64_CONCAT, default=[]
    )

    class Taken(Event):
        """Submitting a proposal took a claim."""

        claim: Name
        proposal: U32

    class Released(Event):
        """A claim is free again."""

        claim: Name

    class Commissioned(Event):
        """A vote started a build."""

        build: U32
        provides: Names

    class InterfacePublished(Event):
        """A build's interface is on chain, for others to build against."""

        build: U32
        document: H256

    class Refused(Event):
        """An attempt at a build was refused."""

        build: U32
        document: H256

    class Deployed(Event):
        """A build's contracts are attested and its claims are live."""

        build: U32
        release: H256

    class Abandoned(Event):
        """A build ran out of attempts, budget or time."""

        build: U32

    ClaimTaken = Error("Another proposal or build holds this claim.")
    BadName = Error("A claim's name is lower-case words joined by hyphens.")
    NothingProvided = Error("A build must provide a claim.")
    TooManyClaims = Error("There is no room for another claim.")
    UnknownClaim = Error("A required claim is not taken.")
    Cycle = Error("A claim would depend on itself.")
    NotClaimed = Error("The proposal did not take these claims when it was submitted.")
    BudgetTooSmall = Error("The budget cannot pay for one attempt.")
    UnknownBuild = Error("There is no such build.")
    WrongStage = Error("The build is not at the stage for this.")
    DependencyNotDeployed = Error("A required claim is not deployed.")
    BadContracts = Error("Each claim needs contracts with distinct names, at most one holding custody.")
    NotAsAttested = Error("A contract's code, implementation or admin is not the attested one.")
    AttestedInFollowUp = Error("An attestation belongs among a proposal's first calls.")

    @call(weight=200_000)
    @without_delay
    def commission(self, origin: Origin, provides: Names, requires: Names, budget: U128) -> None:
        """Start a build with a budget, by vote. Its claims were taken when the proposal was submitted."""
        proposal = ensure_voted(origin, self.runtime.state)
        self._ensure_may_build()
        if not provides:
            raise self.NothingProvided()
        index = self._start(Build(proposal, provides, requires, BuildStage.Designing, 0, []), budget)
        for name in provides:
            if self.claims.get(name) != Claim(ClaimStatus.Claimed, proposal, requires, None, []):
                raise self.NotClaimed(name)
            self.claims.put(name, Claim(ClaimStatus.Building, proposal, requires, index, []))
        self.runtime[Treasury].escrow(ForBuild(index), budget)
        self.emit(self.Commissioned(index, provides))

    @call()
    @without_delay
    def publish_interface(self, origin: Origin, build: U32, document: H256) -> None:
        """Record a build's interface, by vote. It comes before any implementation."""
        ensure_voted(origin, self.runtime.state)
        self.runtime[Registry].ensure_published(document)
        record = self._at(build, BuildStage.Designing)
        record.interface, record.stage = document, BuildStage.Implementing
        self._renew(build, record)
        self.emit(self.InterfacePublished(build, document))

    @call(weight=lambda contracts, **_: 200_000 + CHECK_GAS * len(contracts))
    def attest(self, origin: Origin, build: U32, release: H256, contracts: Contracts) -> None:
        """Record a build's deployment, by vote. Each chain checks the code and admin of the contracts
        that it holds, and the claims are Deployed when the proposal lands. A fix names only the contracts
        that it replaces.
        """
        proposal = ensure_voted(origin, self.runtime.state)
        if not self.runtime[Governor].taking_orders():
            raise self.AttestedInFollowUp()
        self.runtime[Registry].ensure_published(release)
        record = self._at(build, BuildStage.Implementing)
        for name in record.requires:
            if not self.is_deployed(name):
                raise self.DependencyNotDeployed(name)
        custodians = [each.claim for each in contracts if each.custody]
        if (
            (record.issue is None and {each.claim for each in contracts} != set(record.provides))
            or len({each.name for each in contracts}) != len(contracts)
            or len(set(custodians)) != len(custodians)
        ):
            raise self.BadContracts()
        for observer in self._observers():
            observer.on_attested(record, contracts)
        for contract in contracts:
            if contract.site is Site.Tangerine:
                self.runtime[Governor].order(Expect(contract.fingerprint))
            elif difference := mismatch(self.runtime[EVM], contract.fingerprint, TIMELOCK):
                raise self.NotAsAttested(difference)
        pending = self.attestations.get(proposal)
        self.attestations.put(proposal, [*pending, Attestation(build, release, contracts)])

    @call(weight=200_000)
    def record_refusal(self, origin: Origin, build: U32, document: H256, final: bool) -> None:
        """Charge a refused attempt, with the reason in a published document. The proposer only.

        The build is abandoned if the refusal is `final`, or no attempt or budget is left.
        """
        registry, treasury, cost = self.runtime[Registry], self.runtime[Treasury], self.attempt_cost.value
        registry.ensure_proposer(origin)
        registry.ensure_published(document)
        record = self._at(build, BuildStage.Designing, BuildStage.Implementing)
        treasury.charge(ForBuild(build), cost)
        record.refusals.append(document)
        self._renew(build, record)
        self.emit(self.Refused(build, document))
        spent = treasury.budgets.get(ForBuild(build)) < cost
        if final or spent or len(record.refusals) >= self.max_attempts.value:
            self.abandon(build)

    def on_finalize(self) -> None:
        for build in self.open_builds.get():
            if self.runtime[Timestamp].now_s() >= self.builds[build].lease_ends_s:
                self.abandon(build)

    def on_proposed(self, proposal: int, calls: Sequence[RuntimeCall]) -> None:
        for each in calls:
            if each.spec.method is Ledger.commission:
                provides, requires, _ = each.arguments
                self._ensure_may_build()
                self._take(proposal, provides, requires)

    def on_landing(self, proposal: int) -> None:
        for attestation in self.attestations.get(proposal):
            build, record = attestation.build, self._at(attestation.build, BuildStage.Implementing)
            before = {each.name: each for name in record.provides for each in self._contracts(name)}
            after = before | {each.name: each for each in attestation.contracts}
            for name in record.provides:
                contracts = [each for each in after.values() if each.claim == name]
                self.claims.put(
                    name, Claim(ClaimStatus.Deployed, record.proposal, record.requires, build, contracts)
                )
            self.runtime[Treasury].charge(ForBuild(build), self.attempt_cost.value)
            record.release = attestation.release
            self.emit(self.Deployed(build, attestation.release))
            for observer in self._observers():
                observer.on_deployed(build, record, [c for c in before.values() if c != after[c.name]])
            self._end(build, record, BuildStage.Deployed)

    def on_closed(self, proposal: int) -> None:
        for attestation in self.attestations.get(proposal):
            for observer in self._observers():
                observer.on_unattested(self.builds[attestation.build])
        self.attestations.remove(proposal)
        for name in self.names.get():
            claim = self.claims[name]
            if claim.proposal == proposal and claim.status is ClaimStatus.Claimed:
                self.withdraw([name])

    def is_deployed(self, claim: str) -> bool:
        return bool(self._contracts(claim))

    def find(self, claim: str, contract: str) -> AtAddress | None:
        return next((each.place for each in self._contracts(claim) if each.name == contract), None)

    def custody(self, claim: str) -> AtAddress | None:
        return next((each.place for each in self._contracts(claim) if each.custody), None)

    def needed_by(self, names: list[str]) -> set[str]:
        """These claims, and all that they require."""
        needed, waiting = set(), list(names)
        while waiting:
            name = waiting.pop()
            if name not in needed:
                needed.add(name)
                waiting += claim.requires if (claim := self.claims.get(name)) else []
        return needed

    def dependents(self, names: list[str]) -> list[str]:
        """The claims that require any of these."""
        return [each for each in self.names.get() if set(self.claims[each].requires) & set(names)]

    def rebuild(self, deployed: int, proposal: int, issue: int, budget: int) -> int:
        """Start a fix of a deployed build, which keeps its claims and interface. The caller funds it."""
        old = self.builds[deployed]
        stage = BuildStage.Implementing
        fix = Build(proposal, old.provides, old.requires, stage, 0, [], old.interface, issue=issue)
        return self._start(fix, budget)

    def abandon(self, build: int) -> None:
        record = self.builds[build]
        if record.issue is None:
            self.withdraw(record.provides)
        self._end(build, record, BuildStage.Abandoned)
        self.emit(self.Abandoned(build))

    def withdraw(self, names: list[str]) -> None:
        self.names.put([each for each in self.names.get() if each not in names])
        for name in names:
            self.claims.remove(name)
            self.emit(self.Released(name))

    def _contracts(self, claim: str) -> Contracts:
        record = self.claims.get(claim)
        return record.contracts if record else []

    def _take(self, proposal: int, provides: list[str], requires: list[str]) -> None:
        if self.needed_by(requires) & set(provides):
            raise self.Cycle()
        for name in requires:
            if name not in self.claims:
                raise self.UnknownClaim(name)
        for name in provides:
            if not _CANONICAL.fullmatch(name):
                raise self.BadName(name)
            if holder := self.claims.get(name):
                raise self.ClaimTaken(f"{name} is {holder.status.name} under proposal {holder.proposal}")
            names = self.names.get()
            if len(names) == MAX_CLAIMS:
                raise self.TooManyClaims()
            self.names.put([*names, name])
            self.claims.put(name, Claim(ClaimStatus.Claimed, proposal, requires, None, []))
            self.emit(self.Taken(name, proposal))

    def _start(self, record: Build, budget: int) -> int:
        if budget < self.attempt_cost.value:
            raise self.BudgetTooSmall(f"an attempt costs {self.attempt_cost.value}")
        index = self.build_count.get()
        self.build_count.put(index + 1)
        self.open_builds.put([*self.open_builds.get(), index])
        self._renew(index, record)
        return index

    def _end(self, build: int, record: Build, stage: BuildStage) -> None:
        record.stage = stage
        self.builds.put(build, record)
        self.open_builds.put([each for each in self.open_builds.get() if each != build])
        for observer in self._observers():
            observer.on_ended(build, record)
        self.runtime[Treasury].release(ForBuild(build))

    def _renew(self, build: int, record: Build) -> None:
        record.lease_ends_s = self.runtime[Timestamp].now_s() + self.lease_s.value
        self.builds.put(build, record)

    def _at(self, build: int, *stages: BuildStage) -> Build:
        record = self.builds.get(build)
        if record is None:
            raise self.UnknownBuild()
        if record.stage not in stages:
            raise self.WrongStage(record.stage.name)
        return record

    def _ensure_may_build(self) -> None:
        for observer in self._observers():
            observer.ensure_may_build()

    def _observers(self) -> list[BuildObserver]:
        return self.runtime.implementing(BuildObserver)
