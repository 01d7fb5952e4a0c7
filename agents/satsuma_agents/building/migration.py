"""Drives the one interface, IMigratable, by which any product hands all that it holds to a successor.

Hazard: once `migrate` has run, the money may move whatever becomes of the proposal. So no other
successor is built until this one is finalised, or the handover is proven not to have happened.
"""

from dataclasses import replace

from satsuma_agents.building.release import Release
from satsuma_agents.loop.work import Busy, Draft, Submit, Work
from satsuma_runtime import (
    Address,
    AtAddress,
    Bounds,
    Condition,
    Evm,
    Head,
    Satsuma,
    Site,
    Stage,
    View,
    abi,
    from_hex,
    to_hex,
)

MIGRATE = "migrate(address)"
GAS = 2_000_000


def lead_of(release: Release) -> Address | None:
    """The contract that migrates the whole product."""
    for contract in release.contracts:
        if contract.chain == "satsuma" and any(entry.signature == MIGRATE for entry in contract.abi):
            return from_hex(contract.address)
    return None


def migrating(attestation: Draft, lead: Address, successor: Address) -> Draft:
    """The attestation stays Landing, and the claims stay where they are, until the handover is proven."""
    complete = View(AtAddress(Site.SATSUMA, lead), abi.encode_call("migrationComplete()"))
    return replace(
        attestation,
        description=(
            f"This calls migrate on {to_hex(lead)} with the successor {to_hex(successor)}, and finalises "
            f"the migration once the handover is proven. {attestation.description}"
        ),
        calls=(*attestation.calls, Evm.call(lead, MIGRATE, successor, gas_limit=GAS)),
        follow_up=(Evm.call(lead, "finaliseMigration()", gas_limit=GAS),),
        completion=Condition(complete, Bounds(least=1)),
    )


def see_through(chain: Satsuma, lead: Address, subject: str, head: Head) -> Work:
    """What a migration that has begun needs next. `subject` is its attestation's. None if none has begun.

    The Governor fails a proposal that has been Landing for a day, and that is the migration's deadline.
    """
    if not any(chain.evm.view(lead, "successor()(address)", at=head)):
        return None
    proposals = chain.governor.on_subject(subject, head)
    if proposals and not any(each.stage.open for each in proposals.values()):
        draft = _after_failure(chain, lead, subject, max(proposals), head)
        earlier = chain.governor.on_subject(draft.subject, head).values()
        if not any(each.stage.open or each.stage is Stage.EXECUTED for each in earlier):
            return draft
    if chain.evm.view(lead, "migrationStalled()(bool)", at=head):
        return Submit(Evm.call(lead, "advanceMigration()", gas_limit=GAS))
    return Busy("a migration waits for proof of its handover")


def _after_failure(chain: Satsuma, lead: Address, subject: str, proposal: int, head: Head) -> Draft:
    payload = chain.governor.payload(proposal, head)
    assert payload is not None
    if chain.evm.view(lead, "migrationComplete()(bool)", at=head):
        return Draft(
            f"{subject}:late",
            "Finalise a migration whose proposal has ended",
            f"Proposal {proposal} began this migration and did not land, but the handover is now proven. "
            "This makes the same attestation, and finalises the migration.",
            tuple(call for call in payload.calls if call.label == "Ledger.attest"),
            payload.follow_up,
        )
    return Draft(
        f"abort-migration:{proposal}",
        "Abort a migration",
        f"Proposal {proposal} began this migration, and ended with no proof of a handover. This ends the "
        "retries. Work resumes only once the latest attempt is proven not to have happened.",
        (Evm.call(lead, "abortMigration()", gas_limit=GAS),),
    )
