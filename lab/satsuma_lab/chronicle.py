"""Tells a run as it happens: one line for each decision on Satsuma."""

from collections.abc import Iterator
from dataclasses import dataclass

from satsuma_agents.loop.records import field_of
from satsuma_runtime import Event, Head, Health, Satsuma, Stage, Verdict

VERDICTS = {Verdict.MET: "met", Verdict.MISSED: "missed", Verdict.TOO_LITTLE_EVIDENCE: "too little evidence"}


@dataclass(frozen=True)
class Entry:
    block: int
    text: str


class Chronicle:
    def __init__(self, home: Satsuma) -> None:
        self._home = home
        self._told = home.head().number

    def news(self, head: Head) -> list[Entry]:
        """What has happened since the last call."""
        blocks = [
            head if n == head.number else self._home.head_at(n)
            for n in range(self._told + 1, head.number + 1)
        ]
        self._told = head.number
        return [
            Entry(block.number, text)
            for block in blocks
            for event in self._home.events(block)
            for text in self._tell(event, block)
        ]

    def phase(self, head: Head) -> str:
        """What the loop says that it is doing."""
        report = self._home.registry.loop_report(head)
        return field_of(self._home, report.document, "reason") if report else "Starting."

    def _tell(self, event: Event, block: Head) -> Iterator[str]:
        def quote(document: str, name: str) -> str:
            return field_of(self._home, event[document], name)

        match event.label:
            case "Governor.Proposed":
                yield f"Proposal {event['proposal']}: {quote('document', 'title')}"
            case "Governor.Moved" if event["stage"] != Stage.LANDING:
                proposal = self._home.governor.proposal(event["proposal"], block)
                assert proposal is not None
                ayes = sum(vote.aye for vote in proposal.votes)
                voted = event["stage"] in (Stage.PASSED, Stage.REJECTED)
                tally = f" {ayes} to {len(proposal.votes) - ayes}" * voted
                yield f"Proposal {event['proposal']} {event['stage'].lower()}{tally}"
            case "Governor.SetBack":
                yield f"Proposal {event['proposal']} was set back: {event['setback']['error']}"
            case "Ledger.Refused":
                yield f"Build {event['build']} was refused: {quote('document', 'reason')}"
            case "Ledger.Deployed" | "Ledger.Abandoned":
                build = self._home.ledger.build(event["build"], block)
                assert build is not None
                yield f"{event.name}: {', '.join(build.provides)}"
            case "Products.Adopted":
                yield f"{event['product']} has a new manifest"
            case "Products.Checked" if event["health"] != Health.HOLDING:
                yield f"Invariant {event['invariant']} of {event['product']} is {event['health'].lower()}"
            case "Products.Moved":
                yield f"{event['product']} is {event['state'].lower()}"
            case "Products.Relocated":
                yield f"The {event['relocation']['contract']} of {event['product']} has moved"
            case "Assessments.Triaged":
                yield f"Signals of {event['product']}: {event['cause'].lower()}. {quote('report', 'reason')}"
            case "Assessments.Reviewed":
                yield f"The code of {event['product']} was reviewed"
            case "Issues.Filed":
                issue = self._home.issues.issue(event["issue"], block)
                title = (
                    field_of(self._home, issue.document, "title") if issue and issue.document else "a breach"
                )
                yield f"Issue {event['issue']}, {event['severity']} in {event['product']}: {title}"
            case "Issues.Moved":
                yield f"Issue {event['issue']} is {event['state'].lower()}"
            case "Operations.Opened":
                yield f"Operation {event['operation']} opened"
            case "Operations.Decided":
                yield f"Operator: {quote('reasoning', 'action')}. {quote('reasoning', 'explanation')}"
            case "Operations.Closed":
                yield f"Operation {event['operation']} closed: {quote('reason', 'reason')}"
            case "Operations.NeedFiled":
                yield f"Operation {event['operation']} has a need: {quote('need', 'reason')}"
            case "Operations.Amended":
                yield f"Operation {event['operation']} is under policy {event['policy_version']}"
            case "Reviews.Opened":
                verdict = VERDICTS[event["verdict"]]
                yield f"Review {event['review']} of operation {event['operation']}: {verdict}"
            case "Reviews.Concluded":
                reasoning = self._home.reviews.review(event["review"], block).reasoning
                reason = f" {field_of(self._home, reasoning, 'reason')}" if reasoning else ""
                yield f"Review {event['review']}: {event['outcome'].lower()}.{reason}"
            case "Operations.Moved":
                yield f"Operation {event['operation']} is {event['state'].lower()}"
