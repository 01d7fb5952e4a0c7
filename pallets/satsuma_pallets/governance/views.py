"""View calls that the chain evaluates for itself: what key results, KPIs and ceilings are made of."""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.governance.authority import Name
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import StateMachine, Substrate
from satsuma_pallets.primitives.types import H160, U256, Choice, MaxLen, Record

VIEW_GAS = 300_000

ViewInput = Annotated[bytes, MaxLen(516)]


class Site(IntEnum):
    """One of the two chains."""

    Satsuma = 0
    Tangerine = 1

    @property
    def state_machine(self) -> StateMachine:
        return Substrate(b"sats" if self is Site.Satsuma else b"tang")


class Target(Choice):
    """A contract."""


class AtAddress(Target):
    site: Site
    address: H160


class AtClaim(Target):
    """Wherever the ledger says that this contract of a claim is now."""

    claim: Name
    contract: Name


class View(Record):
    """A read-only call. Its value is the first word that it returns."""

    target: Target
    input: ViewInput


class Bounds(Record):
    """An inclusive range, open at an end that is None."""

    least: U256 | None = None
    most: U256 | None = None

    def hold(self, value: int | None) -> bool:
        """An unreadable value is within no bounds."""
        if value is None:
            return False
        return (self.least is None or self.least <= value) and (self.most is None or value <= self.most)

    def __str__(self) -> str:
        ends = [(self.least, "at least"), (self.most, "at most")]
        return " and ".join(f"{words} {end}" for end, words in ends if end is not None) or "readable"


class Condition(Record):
    view: View
    bounds: Bounds


class Directory:
    """The pallet that knows where claims are deployed."""

    def is_deployed(self, claim: str) -> bool:
        raise NotImplementedError

    def find(self, claim: str, contract: str) -> AtAddress | None:
        raise NotImplementedError

    def custody(self, claim: str) -> AtAddress | None:
        """The claim's contract that holds funds."""
        raise NotImplementedError


def locate(runtime: Runtime, target: Target) -> AtAddress | None:
    if isinstance(target, AtAddress):
        return target
    assert isinstance(target, AtClaim)
    directories = runtime.implementing(Directory)
    return directories[0].find(target.claim, target.contract) if directories else None


def is_here(runtime: Runtime, site: Site) -> bool:
    return runtime[Ismp].host.get() == site.state_machine


def evaluate(runtime: Runtime, view: View) -> int | None:
    """The view's value now, or None if it cannot be read on this chain."""
    place = locate(runtime, view.target)
    if place is None or not is_here(runtime, place.site):
        return None
    outcome = runtime[EVM].view(place.address, view.input, VIEW_GAS)
    return int.from_bytes(outcome.output[:32]) if outcome.ok and len(outcome.output) >= 32 else None
