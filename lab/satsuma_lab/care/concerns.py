"""What is wrong, why, and the remedy, read from the two chains."""

from collections.abc import Iterator
from dataclasses import dataclass

from satsuma_agents.journal import Journal
from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.situation import unmet
from satsuma_lab.care.daily_cap import spent_cap
from satsuma_lab.keys import SEAT_NAMES
from satsuma_lab.units import UNIT, show_amount, show_duration
from satsuma_runtime import (
    Chain,
    Head,
    OperationState,
    PauseCause,
    ProductState,
    Satsuma,
    Stage,
    Standing,
    to_ss58,
)
from satsuma_runtime.ismp import Ismp
from satsuma_runtime.pallets.products import ByGuardian

STALL_BLOCKS = 60
SILENT_OPERATOR_BLOCKS = 900
LOW_BALANCE = 100 * UNIT
EXPIRY_WARNING_S = 3 * 86_400


@dataclass(frozen=True)
class Concern:
    """`subject` is the same for as long as it is the same concern."""

    subject: str
    cause: str
    remedy: str
    needs_person: bool


def read_concerns(home: Satsuma, remote: Chain, journal: Journal | None = None) -> list[Concern]:
    """Those that need a person come first."""
    head = home.head()
    found = [
        *_of_the_loop(home, head),
        *_of_halts(home, head),
        *_of_operations(home, head),
        *_of_the_bridge(home, remote, "tangerine"),
        *_of_the_bridge(remote, home, "Satsuma"),
        *_of_fees(home, head),
    ]
    if journal and (cause := spent_cap(journal)):
        found.append(Concern("spent cap", cause, "Wait for the day to move on, or raise --max-cost.", False))
    return sorted(found, key=lambda each: not each.needs_person)


def _of_the_loop(home: Satsuma, head: Head) -> Iterator[Concern]:
    report, restart = home.registry.loop_report(head), "Check that `satsuma agent` runs, and read its log."
    if report and report.standing is Standing.BLOCKED:
        remedy = "Mend the cause, or give the role another mind, and start the loop again."
        yield Concern("blocked loop", field_of(home, report.document, "reason"), remedy, True)
    if report is None and head.number > STALL_BLOCKS and home.registry.charter(head):
        yield Concern("stalled loop", "The loop has never reported.", restart, True)
    for index, proposal in home.governor.open_proposals(head).items():
        if proposal.stage is not Stage.PASSED:
            continue
        if (left_s := proposal.due_s - head.time_s) > 0 and not proposal.failures:
            title = field_of(home, proposal.document, "title")
            cause = f"It has passed, and runs in {show_duration(left_s)}: {title}."
            remedy = f"If it should not, run `satsuma guardian cancel {index}`."
            yield Concern(f"pending proposal {index}", cause, remedy, False)
        elif -left_s > 2 * STALL_BLOCKS:
            yield Concern("stalled loop", f"Proposal {index} is due, and nobody executes it.", restart, True)


def _of_halts(home: Satsuma, head: Head) -> Iterator[Concern]:
    for name, product in home.products.products(head).items():
        if product.state is not ProductState.HALTED:
            continue
        if any(isinstance(each, ByGuardian) for each in product.causes):
            remedy = f"When it is safe, run `satsuma guardian stand-down {name}`."
            yield Concern(f"halted product {name}", "The guardian halted it.", remedy, True)
        else:
            issues = ", ".join(str(i) for i, each in home.issues.open(head).items() if each.product == name)
            cause = (
                f"Open issues: {issues}." if issues else "Its issues are settled, and a vote must resume it."
            )
            remedy = (
                "The loop mends it if it can. If it is blocked, `satsuma root recover` takes the funds back."
            )
            yield Concern(f"halted product {name}", cause, remedy, False)


def _of_operations(home: Satsuma, head: Head) -> Iterator[Concern]:
    for index, operation in home.operations.live(head).items():
        if operation.state is OperationState.PAUSED and PauseCause.RETIRING not in operation.pauses:
            cause = f"Paused by: {', '.join(operation.pauses).lower()}."
            yield Concern(
                f"paused operation {index}",
                cause,
                "Only a vote resumes it.",
                PauseCause.GUARDIAN in operation.pauses,
            )
        elif head.number > SILENT_OPERATOR_BLOCKS and not operation.closed and unmet(home, head):
            earlier = home.operations.operation(index, home.head_at(head.number - SILENT_OPERATOR_BLOCKS))
            if earlier == operation and not home.products.obstacle(operation.terms.uses, head):
                cause = f"Operation {index} has had no decision for {SILENT_OPERATOR_BLOCKS} blocks."
                yield Concern(
                    "stalled operator", cause, "Check that `satsuma operate` runs, and read its log.", True
                )


def _of_the_bridge(source: Chain, destination: Chain, name: str) -> Iterator[Concern]:
    sender, receiver = Ismp(source), Ismp(destination)
    sent = sender.status()
    received, revive = (
        receiver.status(sent.host),
        "Make sure of the other chain, then run `satsuma root revive`.",
    )
    if (client := received.client) and client.frozen:
        yield Concern(f"light client on {name}", "A fraud proof has frozen it.", revive, True)
    elif client and received.time_s >= client.expires_at_s:
        yield Concern(f"light client on {name}", "It has expired.", revive, True)
    elif client and client.expires_at_s - received.time_s < min(
        EXPIRY_WARNING_S, client.unbonding_period_s // 4
    ):
        yield Concern(f"light client on {name}", "It will soon expire.", "Start `satsuma relay`.", True)
    elif sent.number > STALL_BLOCKS and (now := sender.outstanding(received.host, sent)):
        before = {
            each.commitment
            for each in sender.outstanding(received.host, source.head_at(sent.number - STALL_BLOCKS))
        }
        old = [each.commitment for each in now if each.commitment in before]
        if untried := sum(not (each.received or each.failures) for each in receiver.progress(old, received)):
            cause = f"{untried} requests have waited {STALL_BLOCKS} blocks to reach {name}."
            yield Concern(f"stalled relayer to {name}", cause, "Check that `satsuma relay` runs.", True)


def _of_fees(home: Satsuma, head: Head) -> Iterator[Concern]:
    if roles := home.registry.roles(head):
        payers = {"proposer": roles.proposer, "operator": roles.operator, "guardian": roles.guardian}
        for name, account in (payers | dict(zip(SEAT_NAMES, roles.seats, strict=True))).items():
            if (balance := home.balance(account, head)) < LOW_BALANCE:
                remedy = f"Run `satsuma root fund {to_ss58(account)}`."
                yield Concern(
                    f"fees of the {name}", f"Its key has only {show_amount(balance)} left.", remedy, True
                )
