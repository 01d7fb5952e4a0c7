"""The calls of a migration, which are the only ones that a fix may make on a contract that it replaces."""

from satsuma_agents.roles.seats import DecodedCall, SeatBrief


def is_handover(brief: SeatBrief, call: DecodedCall) -> bool:
    """Whether it starts, finalises or aborts the migration of a ledger's contract, as its subject says."""
    ledger = [
        f"{c.address} ({claim.name}.{c.name})" for claim in brief.situation.ledger for c in claim.contracts
    ]
    function, _, arguments = (call.contract_call or "").partition(" with ")
    if call.arguments["target"] not in ledger:
        return False
    if brief.subject.startswith("abort-migration:"):
        return function.startswith("function abortMigration()")
    attested = [each.arguments["contracts"] for each in brief.calls if each.call == "Ledger.attest"]
    if function.startswith("function migrate(address"):
        return brief.completion is not None and any(arguments.strip("[]") in str(each) for each in attested)
    return function.startswith("function finaliseMigration()") and bool(attested) and call in brief.follow_up
