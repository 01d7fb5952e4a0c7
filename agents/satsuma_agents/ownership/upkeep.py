"""The workstreams that keep a product going: keeper calls, stale bindings, and resuming after a halt."""

from satsuma_agents.loop.work import Blocked, Busy, Draft, Submit, Work, most_pressing
from satsuma_agents.ownership.documents import Binding, IssueReport
from satsuma_agents.ownership.portfolio import Owned, Portfolio, ProductWork, chain_of
from satsuma_runtime import (
    Contract,
    Dispatch,
    Evm,
    Governor,
    Head,
    Health,
    IssueKind,
    Issues,
    IssueState,
    Key,
    Products,
    ProductState,
    Reverted,
    Severity,
    Signer,
    Site,
    abi,
    blake2_256,
    checksum,
)
from satsuma_runtime.pallets.products import ByIssue

ROUND_S = 30
REBINDING_GAS = 500_000


class Keeper(ProductWork):
    """Makes the manifest's keeper calls with a key that has no power, at most one a round for a product."""

    def __init__(self, portfolio: Portfolio, key: Key) -> None:
        super().__init__(portfolio)
        self._signers = {"satsuma": Signer(portfolio.home, key), "tangerine": Signer(portfolio.remote, key)}
        self._rounds: dict[str, int] = {}

    def attend(self, owned: Owned, head: Head) -> None:
        if owned.manifest is None or self._rounds.get(owned.name) == head.time_s // ROUND_S:
            return
        self._rounds[owned.name] = head.time_s // ROUND_S
        for keeper in owned.manifest.keeper_calls:
            contract = owned.contracts.get(keeper.contract)
            if contract is None or _word(self._portfolio, contract, keeper.when, head) != 1:
                continue
            chain, at = self._portfolio.at(chain_of(contract), head)
            signer, call = (
                self._signers[chain_of(contract)],
                Evm.call_raw(contract.address, abi.selector(keeper.call)),
            )
            if signer.idle(at) and chain.rehearse([Dispatch(call, signer.key.account)], at)[0].ok:
                signer.submit(call, at)
                return


class Rebinding(ProductWork):
    """Files one S3 for each binding to a contract that has moved, and proposes to rebind it."""

    def attend(self, owned: Owned, head: Head) -> Work:
        former = {
            (claim, each.contract, int.from_bytes(each.address))
            for product in self._home.products.products(head).values()
            for each in product.former
            for claim in product.claims
        }
        waits: list[Work] = []
        for binding in owned.manifest.bindings if owned.manifest and former else []:
            claim, _, name = binding.to.partition(".")
            holder, moved = (
                owned.contracts.get(binding.contract),
                self._home.ledger.contract(claim, name, head),
            )
            if holder and moved and any(each[:2] == (claim, name) for each in former):
                stale = (claim, name, _word(self._portfolio, holder, binding.view, head)) in former
                waits.append(self._mend(owned, binding, holder, moved, stale, head))
        return most_pressing(waits)

    def _mend(
        self, owned: Owned, binding: Binding, holder: Contract, moved: Contract, stale: bool, head: Head
    ) -> Work:
        key = blake2_256(f"stale/{binding.contract}/{binding.view}/".encode() + moved.address)
        index = self._home.issues.latest(owned.name, key, head)
        issue = None if index is None else self._home.issues.issue(index, head)
        fact = f"{binding.to} moved to {checksum(moved.address)}, and {binding.contract} has not followed."
        if index is None or issue is None:
            return _filing(owned, binding, key, fact) if stale else None
        subject = f"rebind:{index}"
        if issue.state is not IssueState.OPEN or self._history.is_open(subject, head):
            return None
        title, rebound = f"Rebind {owned.name} to {binding.to}", (Issues.rebound(index),)
        if not stale:
            return Draft(
                subject, title, f"{binding.contract} is no longer bound to the old address.", rebound
            )
        if binding.setter is None:
            return Blocked(f"Issue {index} needs a new {binding.contract}, which cannot be rebound: {fact}")
        data = abi.encode_call(binding.setter, moved.address)
        at_home = Evm.call_raw(holder.address, data, gas_limit=REBINDING_GAS)
        call = (
            at_home if holder.site is Site.SATSUMA else Governor.remote(holder.address, data, REBINDING_GAS)
        )
        return Draft(
            subject, title, f"{fact} This calls {binding.setter} with the new one.", (call,), rebound
        )


class Resumption(ProductWork):
    def attend(self, owned: Owned, head: Head) -> Work:
        record, subject = owned.record, f"reopen:{owned.record.build}:{owned.record.halted_at}"
        if record.state is not ProductState.HALTED or self._history.is_open(subject, head):
            return None
        if record.causes:
            causes = [
                f"issue {each.issue}" if isinstance(each, ByIssue) else "the guardian"
                for each in record.causes
            ]
            return Blocked(f"The product {owned.name} is halted by {' and '.join(causes)}.")
        if any(each.health is not Health.HOLDING for each in self._home.products.checkups(owned.name, head)):
            waiting = f"The product {owned.name} stays halted until each invariant is read, and holds."
            return Blocked(waiting) if record.unwatched else Busy(waiting)
        description = "No cause of its halt stands, and every invariant holds. The chain checks both."
        return Draft(subject, f"Resume {owned.name}", description, (Products.resume(owned.name),))


def _word(portfolio: Portfolio, contract: Contract, view: str, head: Head) -> int | None:
    chain, at = portfolio.at(chain_of(contract), head)
    try:
        return int.from_bytes(chain.evm.view_raw(contract.address, abi.selector(view), at=at)[:32])
    except Reverted:
        return None


def _filing(owned: Owned, binding: Binding, key: bytes, fact: str) -> Submit:
    document = IssueReport(
        product=owned.name,
        release=owned.release_hash,
        title=f"{binding.contract} is bound to where {binding.to} was",
        impact=Severity.S3,
        confidence=100,
        found_by="the manifest's bindings",
        contract=binding.contract,
        file=None,
        description=f"{fact} The old contract still has the defect for which it was replaced.",
        evidence=[fact],
        reproducer=None,
    ).encode()
    return Submit(
        Issues.file(owned.name, IssueKind.STALE, key, Severity.S3, 100, blake2_256(document)), (document,)
    )
