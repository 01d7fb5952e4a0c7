"""Rehearses a resolved plan on the live chains, carries it out, and reads back what is there.

The key only pays for CREATE2 from the keyless factory, so it gains no power, and whatever has code
already is skipped, so a restart repeats nothing.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import satsuma_runtime as runtime
from satsuma_agents.building.deployment import Contract, Deployment
from satsuma_agents.building.errors import Refused, ToolchainError
from satsuma_agents.building.gates import Built
from satsuma_agents.building.records import ChainName
from satsuma_agents.building.solc import Artifact
from satsuma_agents.charter import GOVERNANCE
from satsuma_agents.loop.work import Busy
from satsuma_runtime import Call, Chain, Code, Dispatch, Evm, Fingerprint, Key, Signer, from_hex, to_hex
from satsuma_runtime.rehearsal import explain_failure

SETUP_GAS = 500_000
MAX_ROUNDS = 4

_BATCH = 8  # Creations that fit in one extrinsic.


@dataclass(frozen=True)
class _Trial:
    label: str
    step: Dispatch
    expected: bytes | None = None


class Deployer:
    def __init__(self, satsuma: Chain, tangerine: Chain, key: Key) -> None:
        self._signers: dict[ChainName, Signer] = {
            "satsuma": Signer(satsuma, key),
            "tangerine": Signer(tangerine, key),
        }

    def rehearse(self, deployment: Deployment, gate: str = "rehearsal") -> None:
        """Tries what is left of the plan, each contract's admin, and the setup calls. Raises `Refused`."""
        for name, signer in self._signers.items():
            head = signer.chain.head()
            trials = list(self._trials(deployment, name, head))
            outcomes = signer.chain.rehearse([trial.step for trial in trials], head) if trials else ()
            for trial, outcome in zip(trials, outcomes, strict=True):
                if outcome.error == "EVM.Occupied":  # Only what has no code is tried.
                    raise Refused(gate, f"On {name}, {trial.label} ran its constructor and left no code.")
                if outcome.error:
                    reason = explain_failure(outcome.error, outcome.detail, deployment.errors)
                    raise Refused(gate, f"On {name}, {trial.label} failed: {reason}")
                if trial.expected not in (None, outcome.output):
                    found = to_hex(outcome.output[12:32])
                    raise Refused(gate, f"On {name}, {trial.label} gave {found}, which is not @governance.")

    def deploy(self, deployment: Deployment) -> Generator[Busy, None, None]:
        """Yields until every contract has code. Raises `Refused` if a creation keeps failing."""
        waiting, failure = Busy(f"deploying {deployment.component}"), "a constructor left no code"
        for rounds_left in range(MAX_ROUNDS, -1, -1):
            while not all(signer.idle() for signer in self._signers.values()):
                yield waiting
            batches = {name: self._missing(deployment, name)[:_BATCH] for name in self._signers}
            if not any(batches.values()):
                return
            if not rounds_left:
                break
            for submission in [self._submit(name, batch) for name, batch in batches.items() if batch]:
                if error := (yield from _error_of(submission, waiting)):
                    failure = error
                    self.rehearse(deployment, "deploy")  # A receipt lacks the contract's own reason.
        raise Refused("deploy", f"A step has no code after {MAX_ROUNDS} tries: {failure}.")

    def fingerprint(self, built: Built, contract: Contract) -> Fingerprint:
        """Its address commits to our init code, and here its code is compared with our compiler's."""
        chain = self._signers[contract.step.chain].chain
        code = _verified(chain, contract.code.address, built.artifacts[contract.step.contract])
        if contract.step.initializer and built.proxy:
            return Fingerprint(_verified(chain, contract.address, built.proxy), code, contract.step.governed)
        return Fingerprint(code, None, contract.step.governed)

    def _submit(self, name: ChainName, creations: list[tuple[str, Call]]) -> runtime.Submission:
        try:
            return self._signers[name].submit(runtime.batch_all([call for _, call in creations]))
        except runtime.Refused as refusal:
            raise ToolchainError(f"{name} does not take the deployer key's extrinsics: {refusal}") from None

    def _missing(
        self, deployment: Deployment, name: ChainName, at: runtime.Head | None = None
    ) -> list[tuple[str, Call]]:
        chain = self._signers[name].chain
        at = at or chain.head()
        return [
            (contract.step.name, Evm.create2(from_hex(creation.init), from_hex(creation.salt)))
            for contract in deployment.contracts
            for creation in contract.creations
            if contract.step.chain == name and not chain.evm.code(from_hex(creation.address), at)
        ]

    def _trials(self, deployment: Deployment, name: ChainName, at: runtime.Head) -> Iterator[_Trial]:
        deployer, governance = self._signers[name].key.account, runtime.keyless(GOVERNANCE[name])
        for step, call in self._missing(deployment, name, at):
            yield _Trial(f"creating step {step}", Dispatch(call, deployer))
        for contract in deployment.contracts:
            if contract.step.chain == name and contract.admin:
                ask = Evm.call(from_hex(contract.address), "admin()", gas_limit=SETUP_GAS)
                expected = from_hex(contract.admin).rjust(32, b"\x00")
                yield _Trial(f"{contract.step.name}.admin()", Dispatch(ask, deployer), expected)
        calls = [(f"the setup call {setup.label}", setup) for setup in deployment.setup]
        # The new code must be upgradeable in its turn, or this fix would be the last.
        again = [(each.step.name, each.upgrade) for each in deployment.contracts]
        calls += [(f"a second upgrade of {step}", upgrade) for step, upgrade in again if upgrade]
        for label, made in calls:
            if made.chain == name:
                call = Evm.call_raw(from_hex(made.target), from_hex(made.input), gas_limit=SETUP_GAS)
                yield _Trial(label, Dispatch(call, governance))


def _error_of(submission: runtime.Submission, waiting: Busy) -> Generator[Busy, None, str | None]:
    try:
        while (receipt := submission.poll()) is None:
            yield waiting
    except runtime.NotIncluded:
        return "no block included the creation"
    return receipt.error


def _verified(chain: Chain, at: str, artifact: Artifact) -> Code:
    address = from_hex(at)
    code = chain.evm.code(address)
    if not artifact.matches(code):
        raise Refused("deploy", f"The constructor of {artifact.name} left code other than the compiled code.")
    return Code(address, runtime.keccak_256(code))
