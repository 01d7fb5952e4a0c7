"""A plan resolved to bytes and addresses. They depend on the sources and the charter, and on no key."""

from collections.abc import Iterable, Mapping, Sequence

from satsuma_agents.building.abi import Entry, encode_arguments
from satsuma_agents.building.plan import Plan, SetupCall, Step
from satsuma_agents.building.records import Address, ChainName, Hex, Record
from satsuma_agents.building.solc import Artifact
from satsuma_agents.charter import Charter, Component
from satsuma_runtime import create2_address, from_hex, keccak_256, to_hex

MAX_INIT_BYTES = 49_152
PREVIOUS = "previous."


class Creation(Record):
    """One CREATE2 from the keyless factory."""

    init: Hex
    salt: Hex

    @property
    def address(self) -> str:
        return to_hex(create2_address(from_hex(self.init), from_hex(self.salt)))


class Contract(Record):
    """A step of the plan, resolved. Behind a proxy, `address` is the proxy's."""

    step: Step
    address: Address
    abi: list[Entry]
    code: Creation
    proxy: Creation | None
    admin: Address | None

    @property
    def creations(self) -> list[Creation]:
        return [self.code, self.proxy] if self.proxy else [self.code]


class GovernanceCall(Record):
    label: str
    chain: ChainName
    target: Address
    input: Hex


class Deployment(Record):
    component: str
    contracts: list[Contract]
    setup: list[GovernanceCall]

    @property
    def errors(self) -> list[str]:
        """The signatures of the contracts' custom errors."""
        return [e.signature for contract in self.contracts for e in contract.abi if e.type == "error"]

    @property
    def addresses(self) -> dict[str, str]:
        return {contract.step.name: contract.address for contract in self.contracts}

    def contract(self, name: str) -> Contract:
        return {contract.step.name: contract for contract in self.contracts}[name]


def known_addresses(charter: Charter, deployments: Iterable[Deployment]) -> dict[str, str]:
    """The accounts, the world's contracts and the deployments' claims, under the names that plans use."""
    names = {account.name: account.address for account in charter.accounts}
    names |= {f"world.{contract.name}": contract.address for contract in charter.world}
    for deployment in deployments:
        for claim in charter.component(deployment.component).provides:
            names |= {f"{claim.name}.{c.name}": deployment.contract(c.name).address for c in claim.contracts}
    return names


def resolve(
    charter: Charter,
    component: Component,
    plan: Plan,
    artifacts: Mapping[str, Artifact],
    proxy: Artifact | None,
    prerequisites: Sequence[Deployment],
    generation: int,
    previous: Mapping[str, str],
) -> Deployment:
    """Raises `ValueError` naming the step or call that cannot be encoded."""
    names = known_addresses(charter, prerequisites)
    names |= {PREVIOUS + step.name: previous.get(step.name, to_hex(bytes(20))) for step in plan.steps}
    contracts: dict[str, Contract] = {}
    for step in plan.steps:
        governance = charter.governance(step.chain)
        references = {**names, "governance": governance}
        try:
            if step.name in references:
                raise ValueError("its name is taken by a reference")
            salt = to_hex(keccak_256(f"{component.name}/{step.name}/{generation}".encode()))
            contract = _contract(step, artifacts[step.contract], proxy, salt, references)
        except ValueError as error:
            raise ValueError(f"step {step.name}: {error}") from None
        contracts[step.name] = contract
        names[step.name] = contract.address
    setup = [_governance_call(charter, call, contracts[call.step], names) for call in plan.setup]
    return Deployment(component=component.name, contracts=list(contracts.values()), setup=setup)


def creation(
    artifact: Artifact, arguments: Sequence[str], salt: str, references: Mapping[str, str]
) -> Creation:
    init = artifact.init + encode_arguments(artifact.constructor, arguments, references)
    if len(init) > MAX_INIT_BYTES:
        raise ValueError(f"{artifact.name}'s init code is {len(init)} bytes; the limit is {MAX_INIT_BYTES}")
    return Creation(init=to_hex(init), salt=salt)


def _contract(
    step: Step, artifact: Artifact, proxy: Artifact | None, salt: str, references: Mapping[str, str]
) -> Contract:
    code = creation(artifact, step.arguments, salt, references)
    front = None
    if step.initializer and proxy:
        call = _calldata(artifact.abi, step.initializer.function, step.initializer.arguments, references)
        front = creation(proxy, [code.address, call], salt, references)
    return Contract(
        step=step,
        address=(front or code).address,
        abi=artifact.abi,
        code=code,
        proxy=front,
        admin=references["governance"] if step.governed else None,
    )


def _governance_call(
    charter: Charter, call: SetupCall, contract: Contract, names: Mapping[str, str]
) -> GovernanceCall:
    label, chain = f"{call.step}.{call.function}", contract.step.chain
    references = {**names, "governance": charter.governance(chain)}
    try:
        calldata = _calldata(contract.abi, call.function, call.arguments, references)
    except ValueError as error:
        raise ValueError(f"setup call {label}: {error}") from None
    return GovernanceCall(label=label, chain=chain, target=contract.address, input=calldata)


def _calldata(
    abi: Sequence[Entry], name: str, arguments: Sequence[str], references: Mapping[str, str]
) -> str:
    functions = [entry for entry in abi if entry.type == "function" and entry.name == name]
    if len(functions) != 1:
        raise ValueError(f"the contract has {len(functions)} functions named {name}; there must be one")
    return to_hex(functions[0].selector + encode_arguments(functions[0], arguments, references))
