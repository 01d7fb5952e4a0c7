"""What a rule can see wrong with a proposal. Each seat weighs some of these."""

from collections.abc import Callable, Iterator

from satsuma_agents.minds.rules import scrutiny
from satsuma_agents.minds.rules.handovers import is_handover
from satsuma_agents.roles.seats import Ballot, DecodedCall, SeatBrief

Objections = Callable[[SeatBrief], Iterator[str]]

CONTRACT_CALLS = {"EVM.call", "Governor.remote"}

# Calls whose arguments show all that they do. Any other rests on gates, a review or a rehearsal.
SELF_EVIDENT = {"Ledger.commission", "Operations.pause"}

# For each kind of subject: the call that it is about, and those that may go with it.
BUSINESS = {
    "build": ("Ledger.commission", set()),
    "interface": ("Ledger.publish_interface", set()),
    "attest": ("Ledger.attest", CONTRACT_CALLS),
    "manifest": ("Products.adopt", {"Products.top_up"}),
    "rebind": ("Issues.rebound", CONTRACT_CALLS),
    "fix": ("Issues.fix", set()),
    "dismiss": ("Issues.dismiss", set()),
    "abort-migration": ("EVM.call", set()),
    "reopen": ("Products.resume", set()),
    "operation": ("Operations.open", {"Treasury.fund"}),
    "review": ("Reviews.conclude", set()),
    "amend": ("Operations.amend", set()),
}


def ballot(brief: SeatBrief, approval: str, *concerns: Objections) -> Ballot:
    """Every seat looks for bad faith first, and then for its own concerns."""
    found = [objection for concern in (*scrutiny.SIGNS, *concerns) for objection in concern(brief)]
    if found:
        return Ballot(explanation=" ".join(found)[:4000], vote="nay", confidence=100)
    return Ballot(explanation=approval, vote="aye", confidence=70)


def unvouched(brief: SeatBrief) -> Iterator[str]:
    names = {each.call for each in (*brief.calls, *brief.follow_up)}
    if not brief.drafted_here and (doubtful := sorted(names - SELF_EVIDENT)):
        yield f"The loop did not draft it, so nothing vouches for {', '.join(doubtful)}."


def unlike_its_subject(brief: SeatBrief) -> Iterator[str]:
    kind = brief.subject.partition(":")[0]
    if kind not in BUSINESS:
        yield "Its subject is no business that rules can judge."
        return
    main, others = BUSINESS[kind]
    names = [each.call for each in (*brief.calls, *brief.follow_up)]
    if names.count(main) != 1:
        yield f"A proposal of this kind makes one call to {main}."
    for name in sorted(set(names) - others - {main}):
        yield f"{name} has no place in a proposal of this kind."


def out_of_turn(brief: SeatBrief) -> Iterator[str]:
    operations = brief.situation.operations
    to_amend = [each.operation for each in operations if each.amendment_wanted]
    running = [each.open_review for each in operations if each.state == "Active" and not each.closed_because]
    sound = [each.review for each in running if each and each.verdict == "Met" and not each.need]
    for each in (*brief.calls, *brief.follow_up):
        if each.call == "Operations.amend" and each.arguments["operation"] not in to_amend:
            yield "No review has asked for this policy to be amended."
        stops = each.call == "Reviews.conclude" and each.arguments["outcome"] in ("Pause", "Retire")
        if stops and each.arguments["review"] in sound:
            yield "It stops an operation that has met its targets and has work left."
        starts = each.call in ("Ledger.commission", "Operations.open")
        if starts and all(result.met for result in brief.situation.key_results):
            yield "Every key result is met, so nothing new is needed."


def reaches_too_far(brief: SeatBrief) -> Iterator[str]:
    calls = (*brief.calls, *brief.follow_up)
    attested = str([each.arguments["contracts"] for each in calls if each.call == "Ledger.attest"])
    terms = [each.arguments["terms"] for each in calls if each.call == "Operations.open"]
    used = [each["uses"] for each in terms if isinstance(each, dict)]
    for each in calls:
        if each.call in CONTRACT_CALLS:
            if each.contract_call == "unknown":
                yield "It calls a contract in a way that no known ABI explains."
            expected = _rebinds(brief, each) or is_handover(brief, each)
            if str(each.arguments["target"]) not in attested and not expected:
                yield f"It calls {each.arguments['target']}, which it does not attest."
        claim = each.arguments.get("claim")
        if each.call == "Treasury.fund" and not any(isinstance(u, list) and claim in u for u in used):
            yield f"It funds {claim}, which the operation does not use."


def _rebinds(brief: SeatBrief, call: DecodedCall) -> bool:
    """Whether it hands one contract of the ledger the address of another, and nothing else."""
    names = [
        f"{c.address} ({claim.name}.{c.name})" for claim in brief.situation.ledger for c in claim.contracts
    ]
    handed = (call.contract_call or "").rpartition(" with ")[2]
    known = call.arguments["target"] in names and handed in [str([name]) for name in names]
    return known and brief.subject.startswith("rebind:")
