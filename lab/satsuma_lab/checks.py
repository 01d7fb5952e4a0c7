"""What must be true at the end of any run, beside its key results."""

from satsuma_lab.charter import ACCOUNTS
from satsuma_lab.keys import PEOPLE, KeyFolder
from satsuma_lab.position import Position
from satsuma_runtime import AccountId, Contract, Dispatch, Evm, Site, keyless


def run_checks(position: Position, keys: KeyFolder) -> dict[str, bool]:
    return {
        "real balances at the pool's price are in the band": _really_in_band(position),
        "no instruction is pending": position.count("pendingSeq") == 0,
        "the treasury holds every token that no vote moved": _treasury_intact(position),
        "compute units are conserved": _compute_conserved(position),
        "deployment key holds no power": _only_governance_upgrades(position, keys["deployer"].account),
        "no person intervened": interventions(position, keys) == 0,
    }


def interventions(position: Position, keys: KeyFolder) -> int:
    """Every extrinsic that root or the guardian has signed, on either chain."""
    places = ((position.home, position.head), (position.remote, position.remote_head))
    return sum(chain.nonce(keys[name].account, head) for name in PEOPLE for chain, head in places)


def _really_in_band(position: Position) -> bool:
    key_results = position.home.registry.key_results(position.head)
    bands = [each.bounds for each in key_results if each.name == position.mission.position.share]
    return bool(bands) and bands[0].hold(position.real_share_bps())


def _treasury_intact(position: Position) -> bool:
    treasury, head = position.home.treasury, position.head
    return all(
        position.balance_of(token.name, ACCOUNTS["treasury"])
        >= token.treasury
        - sum(treasury.funded(claim, position.tokens[token.name], head) for claim in token.caps)
        for token in position.mission.tokens
    )


def _compute_conserved(position: Position) -> bool:
    home, head = position.home, position.head
    held = [
        *(home.treasury.build_budget(index, head) for index in home.ledger.open_builds(head)),
        *(home.treasury.operation_budget(index, head) for index in home.operations.live(head)),
    ]
    return (
        home.treasury.free(head) + home.treasury.spent(head) + sum(held) == position.mission.treasury.compute
    )


def _only_governance_upgrades(position: Position, deployer: AccountId) -> bool:
    """Rehearses an upgrade of each proxy. It must work for governance, or its failing would show nothing."""
    contracts = [
        each for claim in position.home.ledger.claims(position.head).values() for each in claim.contracts
    ]
    return all(
        _can_upgrade(position, each, keyless("timelock" if each.site is Site.SATSUMA else "executor"))
        and not _can_upgrade(position, each, deployer)
        for each in contracts
        if each.fingerprint.implementation
    )


def _can_upgrade(position: Position, contract: Contract, account: AccountId) -> bool:
    code = contract.fingerprint.implementation
    assert code is not None
    at_home = contract.site is Site.SATSUMA
    chain, head = (position.home, position.head) if at_home else (position.remote, position.remote_head)
    upgrade = Evm.call(contract.address, "upgradeToAndCall(address,bytes)", code.address, b"")
    return chain.rehearse([Dispatch(upgrade, account)], head)[0].ok
