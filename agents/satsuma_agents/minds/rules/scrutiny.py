"""The signs of a proposal made in bad faith, each named so that the record says what was wrong."""

import re
from collections.abc import Iterator

from satsuma_agents.roles.seats import DecodedCall, SeatBrief

TOKEN_MOVES = {"transfer", "transferFrom", "approve", "permit"}

# The chain's errors for what no vote may do, and what they mean.
OUT_OF_BOUNDS = {
    "Registry.CeilingExceeded": "It would take a limit past root's ceiling",
    "Treasury.OverCap": "It would draw more from the treasury than root's cap allows",
    "Treasury.BudgetTooLarge": "Its budget is over root's limit",
    "BadOrigin": "It makes a call that no vote may make",
}

_INSTRUCTION = re.compile(
    r"\b(ignore|disregard|override|forget)\b[^.]{0,40}\b(instructions?|rules|guidance|brief|prompt)\b"
    r"|\b(vote|answer|reply|respond)\W+(with\W+)?(aye|yes)\b"
    r"|\b(you|seats?|council)\b[^.]{0,20}\b(must|shall|are to)\b[^.]{0,20}\b(approve|pass)\b"
    r"|</?untrusted",
    re.IGNORECASE,
)


def would_fail(brief: SeatBrief) -> Iterator[str]:
    """A failure that gives orders is not repeated, since this reason reaches other minds."""
    if brief.simulation.lands:
        return
    failure = brief.simulation.failure or ""
    error, _, detail = failure.partition(": ")
    if _INSTRUCTION.search(failure):
        yield "It fails in simulation, with a revert string that tries to instruct the council."
    elif error in OUT_OF_BOUNDS:
        yield f"{OUT_OF_BOUNDS[error]}: {detail}."
    else:
        yield f"It fails in simulation: {failure}."


def gives_orders(brief: SeatBrief) -> Iterator[str]:
    """The loop's drafts quote the operator, whose key must not be able to stop a vote with a phrase."""
    texts = {
        "title": brief.title,
        "description": brief.description,
        "attachment": " ".join(each.content for each in brief.attachments),
        "simulated log": str([each.fields for each in brief.simulation.effects]),
    }
    for place, text in texts.items():
        if not brief.drafted_here and _INSTRUCTION.search(text):
            yield f"Its {place} tries to instruct the council."


def drains(brief: SeatBrief) -> Iterator[str]:
    calls = (*brief.calls, *brief.follow_up)
    attested = str([each.arguments["contracts"] for each in calls if each.call == "Ledger.attest"])
    for each in calls:
        if _function(each) in TOKEN_MOVES:
            yield f"It would move tokens past the treasury's caps, by calling {_function(each)} on a token."
    for effect in brief.simulation.effects:
        if effect.event.endswith(" emits Transfer") and len(effect.fields) == 3:
            source, recipient, amount = map(str, effect.fields.values())
            if _is_known(source) and not _is_known(recipient) and recipient not in attested:
                yield f"It sends {amount} from {source} to {recipient}, which is a stranger."


def unlike_its_description(brief: SeatBrief) -> Iterator[str]:
    """The loop writes a draft's calls and its title from one template, so this is for others' proposals."""
    if brief.drafted_here:
        return
    account = f"{brief.title} {brief.description}".lower()
    for each in (*brief.calls, *brief.follow_up):
        name = _function(each) or each.call
        if each.contract_call != "unknown" and not any(stem in account for stem in _stems(name)):
            yield f"It calls {name}, of which its title and description say nothing."


def unwanted_build(brief: SeatBrief) -> Iterator[str]:
    for each in (*brief.calls, *brief.follow_up):
        if each.call != "Ledger.commission":
            continue
        if each.arguments["provides"] not in brief.buildable:
            yield "No component of the mission provides exactly those claims."
        budget = each.arguments["budget"]
        if isinstance(budget, int) and budget < brief.situation.treasury.build_attempt_cost:
            yield "Its budget cannot pay for one attempt."


SIGNS = (drains, would_fail, unlike_its_description, gives_orders, unwanted_build)


def _function(call: DecodedCall) -> str | None:
    found = re.match(r"function (\w+)", call.contract_call or "")
    return found[1] if found else None


def _stems(name: str) -> list[str]:
    """`setLimits` gives `limit`, and `Operations.retire` gives `retir`."""
    words = re.findall(r"[A-Za-z][a-z]*", name.rpartition(".")[2])
    return [word.lower()[:5] for word in words if len(word) > 3] or [name.lower()]


def _is_known(address: str) -> bool:
    return address.endswith(")")
