"""What must be true at the end of any run, beside its key results."""

from collections.abc import Sequence

from satsuma_agents.building.documents import release_of
from satsuma_lab.charter import ACCOUNTS
from satsuma_lab.keys import KeyFolder
from satsuma_lab.position import Position
from satsuma_lab.scenarios import Scenario
from satsuma_lab.scene import Scene
from satsuma_lab.world import DrillReport
from satsuma_runtime import Contract, Dispatch, Evm, Key, Site, keyless


def run_checks(scene: Scene, scenario: Scenario, drills: Sequence[DrillReport]) -> dict[str, bool]:
    checks = _of_every_run(scene, scene.keys)
    if scene.books and not scenario.stopping_passes:
        checks["real balances at the pool's price are in the band"] = _really_in_band(scene)
    for drill in drills:
        checks[f"the {drill.name} drill ran to its end"] = bool(drill.span and drill.span.end)
        checks |= drill.findings.checks
    return checks | {name: holds(scene) for name, holds in scenario.checks.items()}


def _of_every_run(position: Position, keys: KeyFolder) -> dict[str, bool]:
    """A check is left out while there is nothing for it to judge."""
    checks = {
        "the treasury holds every token that no vote moved": _treasury_intact(position),
        "compute units are conserved": _compute_conserved(position),
        "no person intervened": interventions(position) == 0,
    }
    if contracts := [
        each for claim in position.home.ledger.claims(position.head).values() for each in claim.contracts
    ]:
        deployer = keys["deployer"]
        checks["deployment key holds no power"] = all(
            _powerless(position, each, deployer) for each in contracts
        )
    if position.books:
        checks["no instruction is pending"] = position.count("pendingSeq") == 0
    return checks


def interventions(position: Position) -> int:
    """Every extrinsic that root or the guardian has signed, with a first or present key, on either chain."""
    home = position.home
    places = ((home, position.head), (position.remote, position.remote_head))
    roots = {chain.query("Sudo", "Key", at=at) for chain, head in places for at in (chain.head_at(0), head)}
    guardians = {
        roles.guardian for at in (home.head_at(0), position.head) if (roles := home.registry.roles(at))
    }
    return sum(
        chain.nonce(account, head) for account in (roots | guardians) - {None} for chain, head in places
    )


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
        *(home.products.reserve(name, head) for name in home.products.products(head)),
    ]
    return (
        home.treasury.free(head) + home.treasury.spent(head) + sum(held) == position.mission.treasury.compute
    )


def _powerless(position: Position, contract: Contract, key: Key) -> bool:
    """Rehearses the contract's simpler functions, to find any that the key can call and a stranger cannot."""
    at_home = contract.site is Site.SATSUMA
    chain, head = (position.home, position.head) if at_home else (position.remote, position.remote_head)
    release = release_of(position.home, contract.claim, position.head)
    assert release is not None
    code = contract.fingerprint.implementation or contract.fingerprint.code
    origins = (keyless("timelock" if at_home else "executor"), keyless("stranger"), key.account)
    samples, reserved = {"address": code.address, "bytes": b"", "uint256": 0}, []
    for entry in release.contract(contract.name).abi:
        kinds = [each.canonical for each in entry.inputs]
        if entry.type != "function" or "payable" not in entry.mutability or not set(kinds) <= samples.keys():
            continue
        call = Evm.call(contract.address, entry.signature, *map(samples.get, kinds))
        governance, stranger, holder = (
            chain.rehearse([Dispatch(call, each)], head)[0].ok for each in origins
        )
        if holder and not stranger:
            return False
        reserved.append(governance and not stranger)
    # Unless some function is shown to be governance's alone, the failures prove nothing.
    return any(reserved) or not contract.fingerprint.governed
