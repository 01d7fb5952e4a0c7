"""Writes `satsuma/Deployment.sol`, with which a Solidity test makes what the chains will hold.

It carries init code, not sources: a test runs the very bytes that will be deployed.
Only names, hex and numbers that their records have validated go into the text.
"""

from collections.abc import Iterator, Sequence
from string import Template

from satsuma_agents.building.deployment import Creation, Deployment, known_addresses
from satsuma_agents.charter import Charter
from satsuma_runtime.addresses import CREATE2_FACTORY, to_hex

PATH = "satsuma/Deployment.sol"

_TEMPLATE = Template("""\
// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.0;

interface DeploymentCheats {
    function deal(address account, uint256 balance) external;
    function prank(address sender) external;
}

abstract contract Deployment {
    function deployAll() internal {
        $statements
    }

    function deploySuccessor() internal returns (bool exists) {
        $succession
    }

    function deployed(string memory name) internal pure returns (address) {
        bytes32 key = keccak256(bytes(name));
        $lookups
        revert(string.concat("nothing is deployed as ", name));
    }

    function _deploymentCreate(string memory label, bytes32 salt, bytes memory init) private {
        _deploymentCheats().prank($factory);
        address created;
        assembly ("memory-safe") {
            created := create2(0, add(init, 32), mload(init), salt)
        }
        _deploymentRequire(created != address(0), label);
    }

    function _deploymentCall(string memory label, address from, address to, uint256 value, bytes memory data)
        private
    {
        _deploymentCheats().deal(from, from.balance + value);
        _deploymentCheats().prank(from);
        (bool ok,) = to.call{value: value}(data);
        _deploymentRequire(ok, label);
    }

    function _deploymentRequire(bool ok, string memory label) private pure {
        if (ok) return;
        assembly {
            if returndatasize() {
                returndatacopy(0, 0, returndatasize())
                revert(0, returndatasize())
            }
        }
        revert(string.concat(label, " failed without a reason"));
    }

    function _deploymentCheats() private pure returns (DeploymentCheats) {
        return DeploymentCheats(address(uint160(uint256(keccak256("hevm cheat code")))));
    }
}
""")


def deployment_source(
    charter: Charter, deployments: Sequence[Deployment], successor: Deployment | None
) -> str:
    """`deployments` are the prerequisites, in order, and then the one under test."""
    names = known_addresses(charter, deployments)
    names |= deployments[-1].addresses
    succession = []
    if successor:
        names |= {f"successor.{step}": address for step, address in successor.addresses.items()}
        succession = [*_deploy(charter, successor), "return true;"]
    lookups = [f'if (key == keccak256("{name}")) return {_address(at)};' for name, at in names.items()]
    return _TEMPLATE.substitute(
        statements="\n        ".join(_statements(charter, deployments)),
        succession="\n        ".join(succession),
        lookups="\n        ".join(lookups),
        factory=_address(to_hex(CREATE2_FACTORY)),
    )


def _statements(charter: Charter, deployments: Sequence[Deployment]) -> Iterator[str]:
    for existing in charter.world:
        yield _create(existing.name, Creation(init=existing.init, salt=existing.salt))
        for made in existing.setup:
            yield _call(existing.name, made.sender, made.target, made.value, made.input)
    for deployment in deployments:
        yield from _deploy(charter, deployment)


def _deploy(charter: Charter, deployment: Deployment) -> Iterator[str]:
    for contract in deployment.contracts:
        yield from (_create(contract.step.name, creation) for creation in contract.creations)
    for call in deployment.setup:
        yield _call(call.label, charter.governance(call.chain), call.target, 0, call.input)


def _create(name: str, creation: Creation) -> str:
    return f'_deploymentCreate("creating {name}", {creation.salt}, hex"{creation.init[2:]}");'


def _call(label: str, sender: str, target: str, value: int, data: str) -> str:
    parties = f"{_address(sender)}, {_address(target)}"
    return f'_deploymentCall("setting up {label}", {parties}, {value}, hex"{data[2:]}");'


def _address(address: str) -> str:
    # The leading zeros spare the literal from solc's checksum rule.
    return f"address(uint160(0x00{address[2:]}))"
