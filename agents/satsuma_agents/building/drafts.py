"""The two proposals that a build puts to the council."""

from collections.abc import Mapping
from dataclasses import replace

from satsuma_agents.building import migration
from satsuma_agents.building.assignment import Assignment
from satsuma_agents.building.deployer import SETUP_GAS
from satsuma_agents.building.deployment import Deployment
from satsuma_agents.building.documents import PublishedInterface
from satsuma_agents.building.errors import Refused
from satsuma_agents.building.records import ChainName
from satsuma_agents.building.release import Release
from satsuma_agents.charter import Component
from satsuma_agents.loop.work import Draft
from satsuma_runtime import Contract, Evm, Fingerprint, Governor, Ledger, Site, blake2_256, from_hex

_SITES: dict[ChainName, Site] = {"satsuma": Site.SATSUMA, "tangerine": Site.TANGERINE}


def interface_draft(assignment: Assignment, interface: PublishedInterface, summary: str) -> Draft:
    component, document = assignment.component, interface.encode()
    unchanged = interface.file in assignment.ground.charter.library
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


def attestation_drafts(
    assignment: Assignment,
    release: Release,
    deployment: Deployment,
    fingerprints: Mapping[str, Fingerprint],
    summary: str,
) -> list[Draft]:
    """One draft, or for a migration one for each contract that might be the successor."""
    component, document, fix = assignment.component, release.encode(), assignment.fix
    attest = Ledger.attest(
        assignment.build, blake2_256(document), _contracts(component, deployment, fingerprints)
    )
    setup = [(call.chain, from_hex(call.target), from_hex(call.input)) for call in deployment.setup]
    remote = [Governor.remote(to, data, SETUP_GAS) for chain, to, data in setup if chain == "tangerine"]
    home = [Evm.call_raw(to, data, gas_limit=SETUP_GAS) for chain, to, data in setup if chain == "satsuma"]
    draft = Draft(
        subject=assignment.subject,
        title=f"Attest the deployment of {component.name}",
        description=_description(release, deployment, summary),
        calls=(attest, *remote),
        follow_up=tuple(home),
        documents=(document,),
    )
    if fix is None:
        return [draft]
    draft = replace(draft, title=f"Mend issue {fix.issue} of {component.name} by {fix.path}")
    if fix.path == "redeploy":
        return [draft]
    # Each chain checks a proxy's implementation when it meets the attestation, so that comes last.
    draft = replace(draft, calls=(*remote, *home, attest), follow_up=())
    if fix.path == "upgrade":
        return [draft]
    lead = migration.lead_of(fix.deployed)
    if lead is None:
        raise Refused("rehearsal", "No deployed contract on Satsuma has migrate(address).")
    return [migration.migrating(draft, lead, from_hex(each.address)) for each in deployment.contracts]


def _contracts(
    component: Component, deployment: Deployment, fingerprints: Mapping[str, Fingerprint]
) -> list[Contract]:
    claims = {each.name: claim.name for claim in component.provides for each in claim.contracts}
    custodians = {each.name for each in component.contracts if each.custody}
    return [
        # A step that no claim names is attested too, under the first claim.
        Contract(
            claim=claims.get(step.name, component.provides[0].name),
            name=step.name,
            site=_SITES[step.chain],
            fingerprint=fingerprints[step.name],
            custody=step.name in custodians,
        )
        for step in (each.step for each in deployment.contracts)
    ]


def _description(release: Release, deployment: Deployment, summary: str) -> str:
    steps = ", ".join(f"{each.step.name} on {each.step.chain}" for each in deployment.contracts)
    setup = ", ".join(call.label for call in deployment.setup) or "none"
    judged = "have passed every gate" if release.review else "are taken over with no test or review,"
    return (
        f"These {judged} and are deployed: {steps}. Calls made by governance: {setup}. "
        "The release gives the plan, the evidence and the manual.\n\n"
        f"The builder, {release.builder}, says: {summary}"
    )
