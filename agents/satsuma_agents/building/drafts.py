"""The two proposals that a build puts to the council."""

from collections.abc import Mapping

from satsuma_agents.building.assignment import Assignment
from satsuma_agents.building.deployer import SETUP_GAS
from satsuma_agents.building.deployment import Deployment
from satsuma_agents.building.documents import PublishedInterface
from satsuma_agents.building.records import ChainName
from satsuma_agents.building.release import Release
from satsuma_agents.loop.work import Draft
from satsuma_runtime import Contract, Evm, Fingerprint, Governor, Ledger, Site, blake2_256, from_hex

_SITES: dict[ChainName, Site] = {"satsuma": Site.SATSUMA, "tangerine": Site.TANGERINE}


def interface_draft(assignment: Assignment, interface: PublishedInterface, summary: str) -> Draft:
    component, document = assignment.component, interface.encode()
    unchanged = interface.file in assignment.charter.library
    standing = "is the charter's own file" if unchanged else "declares all that the charter's file does"
    return Draft(
        subject=assignment.subject,
        title=f"Publish the interface of {component.name}",
        description=(
            f"{component.interface_file} compiles, and {standing}.\n\n"
            f"The builder, {interface.builder}, says: {summary}"
        ),
        calls=(Ledger.publish_interface(assignment.build, blake2_256(document)),),
        documents=(document,),
    )


def attestation_draft(
    assignment: Assignment,
    release: Release,
    deployment: Deployment,
    fingerprints: Mapping[str, Fingerprint],
    summary: str,
) -> Draft:
    component, document = assignment.component, release.encode()
    claims = {each.name: claim.name for claim in component.provides for each in claim.contracts}
    custodians = {each.name for each in component.contracts if each.custody}
    contracts = [
        # A step that no claim names is attested too, under the first claim.
        Contract(
            claim=claims.get(step.name, component.provides[0].name),
            name=step.name,
            site=_SITES[step.chain],
            fingerprint=fingerprints[step.name],
            custody=step.name in custodians,
        )
        for step in release.product.plan.steps
    ]
    setup = [(call.chain, from_hex(call.target), from_hex(call.input)) for call in deployment.setup]
    return Draft(
        subject=assignment.subject,
        title=f"Attest the deployment of {component.name}",
        description=_description(release, summary),
        calls=(
            Ledger.attest(assignment.build, blake2_256(document), contracts),
            *(Governor.remote(to, data, SETUP_GAS) for chain, to, data in setup if chain == "tangerine"),
        ),
        follow_up=tuple(
            Evm.call_raw(to, data, gas_limit=SETUP_GAS) for chain, to, data in setup if chain == "satsuma"
        ),
        documents=(document,),
    )


def _description(release: Release, summary: str) -> str:
    plan = release.product.plan
    steps = ", ".join(f"{step.name} on {step.chain}" for step in plan.steps)
    setup = ", ".join(f"{call.step}.{call.function}" for call in plan.setup) or "none"
    return (
        f"These have passed every gate and are deployed: {steps}. Setup calls, made by governance: {setup}. "
        "The release gives the plan, the review and the manual.\n\n"
        f"The builder, {release.builder}, says: {summary}"
    )
