"""A plan resolved to bytes and addresses. They depend on the sources and the charter, and on no key."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from satsuma_agents.building.abi import Entry, encode_arguments
from satsuma_agents.building.plan import PREVIOUS, FixPath, Plan, SetupCall, Step
from satsuma_agents.building.records import Address, ChainName, Hex, Record
from satsuma_agents.building.solc import Artifact
from satsuma_agents.charter import Charter, Component
from satsuma_runtime import create2_address, from_hex, keccak_256, to_hex
from satsuma_runtime.abi import encode_call

MAX_INIT_BYTES = 49_152


class Creation(Record):
    """One CREATE2 from the keyless factory."""

    init: Hex
    salt: Hex

    @property
    def address(self) -> str:
        return to_hex(create2_address(from_hex(self.init), from_hex(self.salt)))


class GovernanceCall(Record):
    label: str
    chain: ChainName
    target: Address
    input: Hex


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

    @property
    def upgrade(self) -> GovernanceCall | None:
        """If the proxy is there already, the call that points it at this code."""
        if self.proxy or not self.step.initializer:
            return None
        call = encode_call("upgradeToAndCall(address,bytes)", from_hex(self.code.address), b"")
        label = f"{self.step.name}.upgradeToAndCall"
        return GovernanceCall(label=label, chain=self.step.chain, target=self.address, input=to_hex(call))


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


@dataclass(frozen=True)
class Succession:
    """How a plan follows a deployment that is there already."""

    label: str
    """Goes into the salts, so that no two fixes share an address."""
    path: FixPath
    replaced: Collection[str]
    live: Mapping[str, str]
    """Each step's address now."""
    setup_made: Sequence[SetupCall] = ()

    @property
    def moved(self) -> Collection[str]:
        return () if self.path == "upgrade" else self.replaced

    def needs(self, call: SetupCall) -> bool:
        """A call that has been made is made again only on a new contract, or with a new address."""
        stale = any(call.step == name or f"@{name}" in call.arguments for name in self.moved)
        return stale or call not in self.setup_made


def resolve(
    charter: Charter,
    component: Component,
    plan: Plan,
    artifacts: Mapping[str, Artifact],
    proxy: Artifact | None,
    known: Mapping[str, str],
    generation: int,
    succession: Succession | None,
) -> Deployment:
    """Raises `ValueError` naming the step or call that cannot be encoded."""
    previous = succession.live if succession and succession.path == "migration" else {}
    names = {**known, **{PREVIOUS + s.name: previous.get(s.name, to_hex(bytes(20))) for s in plan.steps}}
    edition = f"{succession.label}/{generation}" if succession else generation
    contracts = []
    for step in plan.steps:
        if succession and step.name not in succession.replaced:
            names[step.name] = succession.live[step.name]
            continue
        references = {**names, "governance": charter.governance(step.chain)}
        try:
            if step.name in references:
                raise ValueError("its name is taken by a reference")
            salt = to_hex(keccak_256(f"{component.name}/{step.name}/{edition}".encode()))
            contract = _contract(step, artifacts[step.contract], proxy, salt, references)
        except ValueError as error:
            raise ValueError(f"step {step.name}: {error}") from None
        if succession and succession.path == "upgrade":
            contract = contract.model_copy(update={"address": succession.live[step.name], "proxy": None})
        contracts.append(contract)
        names[step.name] = contract.address
    setup = [each.upgrade for each in contracts if each.upgrade]
    for call in filter(succession.needs, plan.setup) if succession else plan.setup:
        step = plan.step(call.step)
        setup.append(_governance_call(charter, call, step.chain, artifacts[step.contract].abi, names))
    return Deployment(component=component.name, contracts=contracts, setup=setup)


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
    charter: Charter, call: SetupCall, chain: ChainName, abi: Sequence[Entry], names: Mapping[str, str]
) -> GovernanceCall:
    label = f"{call.step}.{call.function}"
    references = {**names, "governance": charter.governance(chain)}
    try:
        calldata = _calldata(abi, call.function, call.arguments, references)
    except ValueError as error:
        raise ValueError(f"setup call {label}: {error}") from None
    return GovernanceCall(label=label, chain=chain, target=names[call.step], input=calldata)


def _calldata(
    abi: Sequence[Entry], name: str, arguments: Sequence[str], references: Mapping[str, str]
) -> str:
    functions = [entry for entry in abi if entry.type == "function" and entry.name == name]
    if len(functions) != 1:
        raise ValueError(f"the contract has {len(functions)} functions named {name}; there must be one")
    return to_hex(functions[0].selector + encode_arguments(functions[0], arguments, references))
