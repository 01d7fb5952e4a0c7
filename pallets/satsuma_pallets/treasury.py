"""What Satsuma has to spend: compute units here, and tokens on tangerine.

Hazard: a transfer counts against root's cap from the moment that it is ordered, and stops counting
only when it is proven not to have happened.
"""

from typing import Annotated

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import DefaultMap, Hasher, Value
from satsuma_pallets.governance.authority import Name, ProposalObserver, ensure_voted
from satsuma_pallets.governance.orders import Fund
from satsuma_pallets.governance.views import Directory, Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.primitives.types import H160, U32, U128, U256, Choice, MaxLen, Record

MAX_COMPUTE = 2**96  # Far enough below 128 bits that no refund can overflow.


class Holder(Choice):
    """What a budget is for."""


class ForBuild(Holder, name="Build", unnamed=True):
    build: U32


class ForOperation(Holder, name="Operation", unnamed=True):
    operation: U32


class ForProduct(Holder, name="Product", unnamed=True):
    product: Name


class Grant(Record):
    """An amount of a token on tangerine, for a claim."""

    claim: Name
    token: H160
    amount: U256


class Limits(Record):
    """Root's limits: the largest single budget, and all that each claim may ever be given."""

    max_budget: U128
    caps: Annotated[list[Grant], MaxLen(32)]


class Treasury(Pallet, ProposalObserver):
    """Budgets in compute units, and the only way to move the treasury's tokens."""

    class Genesis(Record):
        compute: U128 = 0
        limits: Limits | None = None

    limits = Value[Limits]("Root's limits.", default=Limits(0, []))
    free = Value[U128]("Compute units that no budget holds.", default=0)
    spent = Value[U128]("Compute units that have been charged.", default=0)
    budgets = DefaultMap[Holder, U128]("What is left of each budget.", default=0)
    funded = DefaultMap[tuple[Name, H160], U256]("What each claim has been given of each token.", default=0)
    in_flight = DefaultMap[U32, list[Grant]](
        "Each proposal's transfers that are not yet proven.", Hasher.TWOX_64_CONCAT, default=[]
    )

    class Escrowed(Event):
        """A budget was set aside."""

        holder: Holder
        amount: U128

    class Refunded(Event):
        """The rest of a budget came back."""

        holder: Holder
        amount: U128

    class Funded(Event):
        """A transfer on tangerine is proven."""

        grant: Grant

    class LimitsSet(Event):
        """Root changed the limits."""

    class Endowed(Event):
        """Root added compute units."""

        amount: U128

    BudgetTooLarge = Error("The budget is over root's limit.")
    NotEnoughCompute = Error("The treasury does not have that many compute units.")
    TooMuchCompute = Error("The treasury cannot count that many compute units.")
    BudgetSpent = Error("The budget cannot pay for this.")
    OverCap = Error("The transfer would take the claim over root's cap for this token.")
    NoCustody = Error("The claim has no deployed contract on tangerine that holds funds.")

    @call()
    def fund(self, origin: Origin, claim: Name, token: H160, amount: U256) -> None:
        """Transfer tokens on tangerine to a claim's custody contract, by vote and under root's cap."""
        proposal = ensure_voted(origin, self.runtime.state)
        (directory,) = self.runtime.implementing(Directory)
        cap = sum(
            each.amount for each in self.limits.get().caps if (each.claim, each.token) == (claim, token)
        )
        total = self.funded.get((claim, token)) + amount
        if total > cap:
            raise self.OverCap(f"{claim} would have had {total} of a cap of {cap}")
        custody = directory.custody(claim)
        if custody is None or custody.site is not Site.Tangerine:
            raise self.NoCustody(claim)
        self.runtime[Governor].order(Fund(token, custody.address, amount))
        self.funded.put((claim, token), total)
        self.in_flight.put(proposal, [*self.in_flight.get(proposal), Grant(claim, token, amount)])

    @call()
    def set_limits(self, origin: Origin, limits: Limits) -> None:
        """Change the limits. Root only."""
        origin.ensure_root()
        self.limits.put(limits)
        self.emit(self.LimitsSet())

    @call()
    def endow(self, origin: Origin, amount: U128) -> None:
        """Add compute units. Root only."""
        origin.ensure_root()
        if self.free.get() + self.spent.get() + amount > MAX_COMPUTE:
            raise self.TooMuchCompute()
        self.free.put(self.free.get() + amount)
        self.emit(self.Endowed(amount))

    def on_genesis(self, genesis: Genesis) -> None:
        self.free.put(genesis.compute)
        if genesis.limits:
            self.limits.put(genesis.limits)

    def on_order_settled(self, proposal: int, done: bool) -> None:
        for grant in self.in_flight.get(proposal):
            if done:
                self.emit(self.Funded(grant))
            else:
                key = (grant.claim, grant.token)
                self.funded.put(key, self.funded.get(key) - grant.amount)
        self.in_flight.remove(proposal)

    def escrow(self, holder: Holder, amount: int) -> None:
        most, free = self.limits.get().max_budget, self.free.get()
        total = self.budgets.get(holder) + amount
        if total > most:
            raise self.BudgetTooLarge(f"{total} is over {most}")
        if amount > free:
            raise self.NotEnoughCompute(f"{amount} is wanted, and {free} are free")
        self.free.put(free - amount)
        self.budgets.put(holder, total)
        self.emit(self.Escrowed(holder, amount))

    def charge(self, holder: Holder, amount: int) -> None:
        self._take(holder, amount)
        self.spent.put(self.spent.get() + amount)

    def transfer(self, source: Holder, destination: Holder, amount: int) -> None:
        self._take(source, amount)
        self.budgets.put(destination, self.budgets.get(destination) + amount)

    def release(self, holder: Holder) -> None:
        left = self.budgets.get(holder)
        self.budgets.remove(holder)
        self.free.put(self.free.get() + left)
        self.emit(self.Refunded(holder, left))

    def _take(self, holder: Holder, amount: int) -> None:
        left = self.budgets.get(holder)
        if amount > left:
            raise self.BudgetSpent(f"{amount} is wanted, and {left} are left")
        self.budgets.put(holder, left - amount)
