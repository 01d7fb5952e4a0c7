"""The Ledger pallet: claims, and the builds that provide them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Address, Hash
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.pallets.views import Site
from satsuma_runtime.values import Call, Head


@dataclass(frozen=True)
class Code:
    address: Address
    code_hash: Hash


@dataclass(frozen=True)
class Fingerprint:
    """`implementation` is the code behind a proxy. A `governed` contract's admin is the governance."""

    code: Code
    implementation: Code | None
    governed: bool


@dataclass(frozen=True)
class Contract:
    """A deployed contract, by its name within a claim. `custody` marks the one that holds funds."""

    claim: str
    name: str
    site: Site
    fingerprint: Fingerprint
    custody: bool

    @property
    def address(self) -> Address:
        return self.fingerprint.code.address


class ClaimStatus(StrEnum):
    CLAIMED = "Claimed"
    BUILDING = "Building"
    DEPLOYED = "Deployed"


@dataclass(frozen=True)
class Claim:
    status: ClaimStatus
    proposal: int
    requires: tuple[str, ...]
    build: int | None
    contracts: tuple[Contract, ...]


class BuildStage(StrEnum):
    DESIGNING = "Designing"
    IMPLEMENTING = "Implementing"
    DEPLOYED = "Deployed"
    ABANDONED = "Abandoned"


@dataclass(frozen=True)
class Build:
    """`interface`, `release` and each of `refusals` are documents. A fix cites an `issue`."""

    proposal: int
    provides: tuple[str, ...]
    requires: tuple[str, ...]
    stage: BuildStage
    lease_ends_s: int
    refusals: tuple[Hash, ...]
    interface: Hash | None
    release: Hash | None
    issue: int | None = None


class Ledger(Facade):
    def claim(self, name: str, at: Head | None = None) -> Claim | None:
        return self._optional(Claim, "Claims", name, at=at)

    def claims(self, at: Head | None = None) -> dict[str, Claim]:
        """Every claim that is taken, oldest first."""
        return self._listed(Claim, "Claims", "Names", at)

    def contract(self, claim: str, name: str, at: Head | None = None) -> Contract | None:
        """None unless the claim is deployed and has such a contract."""
        record = self.claim(claim, at)
        return next((each for each in record.contracts if each.name == name), None) if record else None

    def build(self, build: int, at: Head | None = None) -> Build | None:
        return self._optional(Build, "Builds", build, at=at)

    def builds(self, at: Head | None = None) -> dict[int, Build]:
        return self._numbered(Build, "Builds", "BuildCount", at)

    def open_builds(self, at: Head | None = None) -> dict[int, Build]:
        """The builds that are neither deployed nor abandoned."""
        return self._listed(Build, "Builds", "OpenBuilds", at)

    def attempt_cost(self, at: Head | None = None) -> int:
        return self._constant("AttemptCost", at)

    def max_attempts(self, at: Head | None = None) -> int:
        return self._constant("MaxAttempts", at)

    @classmethod
    def commission(cls, provides: Sequence[str], requires: Sequence[str], budget: int) -> Call:
        """By vote: start a build. Submitting the proposal already takes the claims."""
        return cls._call("commission", provides=provides, requires=requires, budget=budget)

    @classmethod
    def publish_interface(cls, build: int, document: Hash) -> Call:
        """By vote."""
        return cls._call("publish_interface", build=build, document=document)

    @classmethod
    def attest(cls, build: int, release: Hash, contracts: Sequence[Contract]) -> Call:
        """By vote, among a proposal's first calls. The claims are deployed when the proposal lands."""
        return cls._call("attest", build=build, release=release, contracts=contracts)

    @classmethod
    def record_refusal(cls, build: int, document: Hash, final: bool = False) -> Call:
        """By the proposer: charge a refused attempt. A `final` one abandons the build."""
        return cls._call("record_refusal", build=build, document=document, final=final)
