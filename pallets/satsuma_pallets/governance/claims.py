"""What the Ledger keeps about claims and builds."""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.governance.authority import Name
from satsuma_pallets.governance.fingerprint import Fingerprint
from satsuma_pallets.governance.views import AtAddress, Site
from satsuma_pallets.primitives.types import H256, U32, U64, MaxLen, Record

MAX_CONTRACTS = 16

Names = Annotated[list[Name], MaxLen(8)]


class Contract(Record):
    """A deployed contract, by its name within a claim. `custody` marks the one that holds funds."""

    claim: Name
    name: Name
    site: Site
    fingerprint: Fingerprint
    custody: bool

    @property
    def place(self) -> AtAddress:
        return AtAddress(self.site, self.fingerprint.code.address)


Contracts = Annotated[list[Contract], MaxLen(MAX_CONTRACTS)]


class ClaimStatus(IntEnum):
    Claimed = 0
    Building = 1
    Deployed = 2


class Claim(Record):
    """A named capability, held by the proposal that first offered to provide it."""

    status: ClaimStatus
    proposal: U32
    requires: Names
    build: U32 | None
    contracts: Contracts


class BuildStage(IntEnum):
    """A build designs its interface before it implements it."""

    Designing = 0
    Implementing = 1
    Deployed = 2
    Abandoned = 3


class Build(Record):
    """`interface`, `release` and each of `refusals` are documents. A build that makes no progress until
    `lease_ends_s` is abandoned. A fix cites an `issue`.
    """

    proposal: U32
    provides: Names
    requires: Names
    stage: BuildStage
    lease_ends_s: U64
    refusals: list[H256]
    interface: H256 | None = None
    release: H256 | None = None
    issue: U32 | None = None


class Attestation(Record):
    build: U32
    release: H256
    contracts: Contracts


class BuildObserver:
    """A pallet that follows builds. Only the first two hooks may raise, which undoes that step."""

    def ensure_may_build(self) -> None:
        """A new build, which is not a fix, is proposed or commissioned."""

    def on_attested(self, record: Build, contracts: list[Contract]) -> None:
        """A vote attests these contracts. They count once the proposal lands."""

    def on_unattested(self, record: Build) -> None:
        """The proposal that attested them has ended, whether or not it landed."""

    def on_deployed(self, build: int, record: Build, replaced: list[Contract]) -> None:
        """The claims name the attested contracts, in the place of any that are `replaced`."""

    def on_ended(self, build: int, record: Build) -> None:
        """It is deployed or abandoned, and what is left of its budget is returned next."""
