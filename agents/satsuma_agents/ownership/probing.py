"""Finds which fix paths are real, from the chains and never from the manual."""

from collections.abc import Sequence

from satsuma_agents.building.plan import ChangePath
from satsuma_agents.ownership.documents import Profile
from satsuma_runtime import Chain, Contract, FixPath, Head, abi, keccak_256

IMPLEMENTATION_SLOT = int.from_bytes(keccak_256(b"eip1967.proxy.implementation")) - 1

_PUSH4 = b"\x63"
_PATHS: dict[ChangePath, FixPath] = {
    "stateless": FixPath.REDEPLOY,
    "upgradeable": FixPath.UPGRADE,
    "migratable": FixPath.MIGRATE,
}
_WHY_NOT = {
    FixPath.UPGRADE: "it is not a proxy that governance can point elsewhere",
    FixPath.MIGRATE: "governance can call migrate(address) on no contract of the product",
}


def probe(chain: Chain, contract: Contract, at: Head) -> set[FixPath]:
    """The paths that governance could start on this contract. Behind a proxy, the implementation counts."""
    implementation = chain.evm.storage_at(contract.address, IMPLEMENTATION_SLOT, at) % 2**160
    code = chain.evm.code(implementation.to_bytes(20) if implementation else contract.address, at)
    found = {
        FixPath.UPGRADE: implementation and _PUSH4 + abi.selector("upgradeToAndCall(address,bytes)") in code,
        FixPath.MIGRATE: _PUSH4 + abi.selector("migrate(address)") in code,
    }
    return {path for path, real in found.items() if real and contract.fingerprint.governed}


def profile(name: str, holds_funds: bool, claimed: Sequence[ChangePath], real: Sequence[FixPath]) -> Profile:
    """No probe shows that a contract is stateless, so that claim stands. The rest give way to `real`."""
    said = [_PATHS[each] for each in claimed if each in _PATHS]
    corrections = [
        *(
            f"{name} is said to be {each}, but {_WHY_NOT[path]}."
            for each, path in _PATHS.items()
            if path in said and path in _WHY_NOT and path not in real
        ),
        *(
            f"{name} is {each}, though that is not said."
            for each, p in _PATHS.items()
            if p in set(real) - set(said)
        ),
    ]
    paths = [path for path in FixPath if path in real or (path is FixPath.REDEPLOY and path in said)]
    return Profile(
        name=name, holds_funds=holds_funds, claimed=list(claimed), paths=paths, corrections=corrections
    )
