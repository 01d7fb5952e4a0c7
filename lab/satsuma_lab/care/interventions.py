"""What the guardian and root can do. Each act is rehearsed before it is signed, and needs no agent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from satsuma_lab.commands import Mistake
from satsuma_lab.genesis import FEE_BALANCE
from satsuma_lab.keys import SEAT_NAMES
from satsuma_lab.mission import Measure as Written
from satsuma_lab.mission import Mission
from satsuma_runtime import (
    AccountId,
    AtClaim,
    Bounds,
    Call,
    Chain,
    Dispatch,
    Evm,
    Key,
    Measure,
    Operations,
    OperationState,
    Products,
    Registry,
    Satsuma,
    Site,
    View,
    abi,
    keyless,
    sudo,
)
from satsuma_runtime.ismp import Ismp
from satsuma_runtime.rehearsal import ROOT

ROLES = ("proposer", "operator", "guardian", *SEAT_NAMES, "root")


@dataclass(frozen=True)
class Act:
    """`origin` is who the call is made as, where root makes it. None is the key itself."""

    words: str
    chain: Chain
    call: Call
    origin: AccountId | Literal["root"] | None = None

    @property
    def signed_call(self) -> Call:
        if isinstance(self.origin, bytes):
            return Call("Sudo", "sudo_as", {"who": self.origin, "call": self.call})
        return sudo(self.call) if self.origin else self.call

    def preview(self, key: Key) -> list[str]:
        """The events that it would cause."""
        if self.origin and self.chain.query("Sudo", "Key") != key.account:
            raise Mistake(f"the key {key.ss58} is not root on {self.chain.url}: give root's --key-file")
        (outcome,) = self.chain.rehearse([Dispatch(self.call, self.origin or key.account)])
        if not outcome.ok:
            raise Mistake(f"the chain would refuse to {self.words}: {outcome.reason}")
        return [event.label for event in outcome.events]


def halt(home: Satsuma, product: str | None) -> Iterator[Act]:
    """One product, or else every active operation."""
    if product:
        yield Act(f"halt {product}", home, Products.halt(product))
        return
    for index, operation in home.operations.live().items():
        if operation.state is OperationState.ACTIVE:
            yield Act(f"pause operation {index}", home, Operations.halt(index))


def set_objective(home: Satsuma, mission: Mission) -> Act:
    call = Registry.set_objective(
        mission.objective, [_measure(mission, each) for each in mission.key_results]
    )
    return Act(f"set the objective, and {_listed(call, 'key_results')}", home, call, ROOT)


def set_ceilings(home: Satsuma, mission: Mission) -> Act:
    call = Registry.set_ceilings([_measure(mission, each) for each in mission.ceilings])
    return Act(f"set the ceilings: {_listed(call, 'ceilings')}", home, call, ROOT)


def rotate(home: Satsuma, remote: Chain, role: str, account: AccountId) -> Iterator[Act]:
    if role not in ROLES:
        raise Mistake(f"there is no role {role!r}: name one of {', '.join(ROLES)}")
    if role == "root":
        for chain in (remote, home):
            yield fund(chain, account)
            yield Act("hand root over", chain, Call("Sudo", "set_key", {"new": account}))
        return
    if (roles := home.registry.roles()) is None:
        raise Mistake("this chain has no roles to rotate")
    seats = tuple(account if name == role else old for name, old in zip(SEAT_NAMES, roles.seats, strict=True))
    named = {} if role in SEAT_NAMES else {role: account}
    yield fund(home, account)
    yield Act(
        f"give the {role} a new key", home, Registry.set_roles(replace(roles, seats=seats, **named)), ROOT
    )


def fund(chain: Chain, account: AccountId) -> Act:
    balance = {"who": account, "new_free": max(FEE_BALANCE, chain.balance(account))}
    return Act(
        "give the key enough for its fees", chain, Call("Balances", "force_set_balance", balance), ROOT
    )


def recover(home: Satsuma, remote: Chain) -> Iterator[Act]:
    """On tangerine alone, so that it needs neither the relayer nor the mandate."""
    for contract in (each for claim in home.ledger.claims().values() for each in claim.contracts):
        if contract.custody and contract.site is Site.TANGERINE:
            words = f"return all that {contract.claim}.{contract.name} holds to the treasury"
            yield Act(words, remote, Evm.call(contract.address, "recover()"), keyless("executor"))


def revive(home: Satsuma, remote: Chain) -> Iterator[Act]:
    """Root vouches for the block that each peer's node now shows."""
    for chain, peer in ((home, remote), (remote, home)):
        host = Ismp(peer).status().host
        status, head = Ismp(chain).status(host), peer.head()
        if (client := status.client) and (client.frozen or status.time_s >= client.expires_at_s):
            trust = {
                "chain": host,
                "authorities": [
                    {"key": k, "weight": w} for k, w in peer.query("Grandpa", "Authorities", at=head)
                ],
                "set_id": peer.query("Grandpa", "CurrentSetId", at=head),
                "genesis_hash": peer.genesis_hash,
                "number": head.number,
                "hash": head.hash,
                "challenge_period_s": client.challenge_period_s,
                "unbonding_period_s": client.unbonding_period_s,
            }
            words = f"trust {host} afresh from its block {head.number}, 0x{head.hash.hex()}"
            yield Act(words, chain, Call("IsmpGrandpa", "create_client", {"trust": trust}), ROOT)


def _measure(mission: Mission, written: Written) -> Measure:
    claim, _, contract = written.contract.partition(".")
    bounds = Bounds(mission.bound(written.least), mission.bound(written.most))
    return Measure(
        written.name,
        written.description,
        View(AtClaim(claim, contract), abi.encode_call(written.view)),
        bounds,
    )


def _listed(call: Call, argument: str) -> str:
    return "; ".join(
        " ".join(
            [
                each["name"],
                *(f"at {end} {value}" for end, value in each["bounds"].items() if value is not None),
            ]
        )
        for each in call[argument]
    )
