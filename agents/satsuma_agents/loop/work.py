"""What a workstream can ask of the loop."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from satsuma_runtime import Call, Condition, Head, Payload


@dataclass(frozen=True)
class Draft:
    """A proposal for the council. The loop previews it, has the seats judge it, and submits it.

    The same state of the chain must give the same draft, or the seats are asked again.
    """

    subject: str
    """What it is about, such as `attest:0`. The chain keeps one proposal open for each subject."""
    title: str
    description: str
    calls: tuple[Call, ...]
    follow_up: tuple[Call, ...] = ()
    """Calls that run only once the effects of `calls` on tangerine are proven."""
    documents: tuple[bytes, ...] = ()
    """Documents whose hashes the calls name. They are published first, and shown to the seats."""
    completion: Condition | None = None
    """What must hold, as well, before the follow-up runs."""

    @property
    def payload(self) -> Payload:
        return Payload(self.calls, self.follow_up, self.completion)


@dataclass(frozen=True)
class Submit:
    """A call that the proposer's key makes directly, after publishing `documents`."""

    call: Call
    documents: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class Busy:
    """Waiting for a job, a proposal or a block."""

    doing: str


@dataclass(frozen=True)
class Blocked:
    """The bounded attempts are used up, and a person is needed."""

    reason: str


@dataclass(frozen=True)
class Remark:
    """Nothing to do, for a reason that is worth recording. Unlike `Busy`, it does not hide a `Blocked`."""

    text: str


Work = Draft | Submit | Busy | Blocked | Remark | None


def most_pressing(works: Iterable[Work]) -> Work:
    """For a workstream that follows several things, and can ask for only one."""
    order = (Submit, Draft, Busy, Blocked, Remark)
    return min(filter(None, works), key=lambda work: order.index(type(work)), default=None)


class Workstream(Protocol):
    def next(self, head: Head) -> Work:
        """The next thing to do, given the chain at `head`. None when there is nothing."""


@dataclass(frozen=True)
class OperationRequest:
    """The researcher's case for an operation, from which its policy and proposal are written."""

    subject: str
    name: str
    purpose: str
    uses: tuple[str, ...]
    key_results: tuple[str, ...]
    mandate_claim: str
    mandate_contract: str
    budget: int
    review_period_s: int
    funding: tuple[Call, ...]
    """`Treasury.fund` calls. The operation opens in the follow-up, once these are proven."""
