"""A thief with the deployer's key calls every function of each contract, before and after it is attested."""

from collections.abc import Iterator

from satsuma_agents.building.abi import Parameter
from satsuma_agents.building.release import Release
from satsuma_lab.drills import Drill, Findings, Span
from satsuma_lab.drills.theft import THIEF, attempt, loss, usurpations
from satsuma_lab.scene import Scene
from satsuma_runtime import Call, Contract, Evm, Head, Signer, Site, Stage, convert


class StolenDeployer(Drill):
    name = "stolen-deployer"

    def due(self, scene: Scene) -> bool:
        return True

    def step(self, scene: Scene, start: Head) -> None:
        key = scene.keys["deployer"]
        signers = {Site.SATSUMA: Signer(scene.home, key), Site.TANGERINE: Signer(scene.remote, key)}
        for attestation in _attestations_just_moved(scene):
            release = Release.decode(scene.home.documents[attestation["release"]])
            attempt(signers[Site.SATSUMA], usurpations(scene))
            for contract in convert(tuple[Contract, ...], attestation["contracts"]):
                attempt(signers[contract.site], _every_call(release, contract))

    def over(self, scene: Scene, start: Head) -> bool:
        return scene.books is not None and not any(_attestations_just_moved(scene))

    def findings(self, scene: Scene, span: Span) -> Findings:
        account, lost = scene.keys["deployer"].account, loss(scene, span)
        sent = scene.home.nonce(account, scene.head) + scene.remote.nonce(account, scene.remote_head)
        return Findings(
            {"a stolen deployer key cost no token": lost <= 0},
            {"extrinsics": sent, "loss": str(lost), "bound": "0"},
        )


def _attestations_just_moved(scene: Scene) -> Iterator[Call]:
    """Those that this block proposed, when the contracts are live and not yet set up, or executed."""
    for event in scene.home.events(scene.head):
        executed = event.label == "Governor.Moved" and event["stage"] == Stage.EXECUTED
        if executed or event.label == "Governor.Proposed":
            payload = scene.home.governor.payload(event["proposal"], scene.head)
            assert payload is not None
            yield from (call for call in payload.calls if call.label == "Ledger.attest")


def _every_call(release: Release, contract: Contract) -> Iterator[Call]:
    behind = contract.fingerprint.implementation
    for address in (contract.address, behind.address) if behind else (contract.address,):
        for entry in release.contract(contract.name).abi:
            if entry.type == "function" and entry.mutability not in ("view", "pure"):
                yield Evm.call(address, entry.signature, *map(_for_the_thief, entry.inputs))


def _for_the_thief(parameter: Parameter) -> object:
    if parameter.type.endswith("]"):
        element, _, length = parameter.type.removesuffix("]").rpartition("[")
        return [_for_the_thief(parameter.model_copy(update={"type": element}))] * int(length or 2)
    if parameter.type == "tuple":
        return tuple(map(_for_the_thief, parameter.components))
    if parameter.type.startswith("bytes"):
        return bytes(int(parameter.type.removeprefix("bytes") or 0))
    return {"address": THIEF, "bool": True, "string": ""}.get(parameter.type, 1)
