"""Puts a finding on chain as an issue, once."""

from satsuma_agents.loop.work import Submit
from satsuma_agents.ownership.documents import IssueReport, report_of
from satsuma_runtime import Hash, Head, IssueKind, Issues, IssueState, Satsuma, Severity, blake2_256

LEAST_CONFIDENCE = 30
"""A finding below this is recorded in its report, and not filed."""


def filing(chain: Satsuma, report: IssueReport, key: Hash, head: Head) -> Submit | None:
    """None if the chain already has this defect, at least as severe. One that outlives its fix is new."""
    index = chain.issues.latest(report.product, key, head)
    earlier = None if index is None else chain.issues.issue(index, head)
    doubtful = report.impact is Severity.S1 and report.confidence < chain.issues.confidence_floor(head)
    if earlier and earlier.state is IssueState.RESOLVED:
        resolved = report_of(chain, earlier)
        if resolved and resolved.release == report.release:
            return None
    elif earlier and earlier.severity <= (Severity.S3 if doubtful else report.impact):
        return None
    document = report.encode()
    call = Issues.file(
        report.product, IssueKind.FINDING, key, report.impact, report.confidence, blake2_256(document)
    )
    return Submit(call, (document,))
