"""The operator: the reconciler that runs every Active operation."""

import logging
from dataclasses import dataclass

from satsuma_agents.minds import Adviser
from satsuma_agents.operating.desk import Desk
from satsuma_runtime import (
    Chain,
    Head,
    Key,
    NotIncluded,
    Operation,
    OperationState,
    Satsuma,
    Signer,
    Submission,
)

FIRST_PAUSE_S = 4
MAX_PAUSE_S = 120

log = logging.getLogger(__name__)


@dataclass
class _Shift:
    """A desk, and how its last submission went."""

    desk: Desk
    sent: Submission | None = None
    pause_s: int = 0
    resumes_s: int = 0


class Operator:
    """Each step submits at most one call for each operation, and nothing while its key has any in flight.

    So after a crash at any point, the chain shows either the whole of the last decision or none of it.
    """

    def __init__(self, satsuma: Satsuma, tangerine: Chain, key: Key, adviser: Adviser) -> None:
        self._satsuma, self._tangerine, self._adviser = satsuma, tangerine, adviser
        self._signer = Signer(satsuma, key)
        self._shifts: dict[int, _Shift] = {}

    def step(self) -> None:
        """Raises `BudgetSpent` at the cost cap, and `MindUnavailable` if the mind keeps failing."""
        head = self._satsuma.head()
        running = {
            index: operation
            for index, operation in self._satsuma.operations.live(head).items()
            if operation.state is OperationState.ACTIVE
            and operation.closed is None
            and not self._overdue(index, operation, head)
            and not self._satsuma.products.obstacle(operation.terms.uses, head)
        }
        if running and not self._signer.idle(head):
            return
        self._shifts = {index: self._shift(index, operation) for index, operation in running.items()}
        for index, shift in self._shifts.items():
            _learn_outcome(index, shift, head)
            if head.time_s >= shift.resumes_s and (call := shift.desk.next(running[index], head)):
                shift.sent = self._signer.submit(call, head)

    def _overdue(self, index: int, operation: Operation, head: Head) -> bool:
        """The chain would refuse every decision until the operation has been reviewed."""
        reviews = self._satsuma.reviews
        due_s = reviews.period(index, head).start.time_s + operation.terms.review_period_s
        return head.time_s >= due_s + reviews.grace_s(head)

    def _shift(self, index: int, operation: Operation) -> _Shift:
        shift, version = self._shifts.get(index), operation.policy_version
        if shift is not None and shift.desk.version == version:
            return shift
        return _Shift(Desk(self._satsuma, self._tangerine, self._adviser, index, version))


def _learn_outcome(index: int, shift: _Shift, head: Head) -> None:
    """Back off after a call that failed, which would otherwise be sent again at every block."""
    if shift.sent is None:
        return
    try:
        receipt = shift.sent.poll(head)
    except NotIncluded:
        receipt = None
    shift.sent = None
    if receipt is None:
        return
    reverted = any(event.label == "Operations.Decided" and not event["ok"] for event in receipt.events)
    if receipt.ok and not reverted:
        shift.pause_s = 0
        return
    shift.pause_s = min(max(2 * shift.pause_s, FIRST_PAUSE_S), MAX_PAUSE_S)
    shift.resumes_s = head.time_s + shift.pause_s
    log.warning(
        "operation %d pauses for %d s: %s", index, shift.pause_s, receipt.error or "the mandate reverted"
    )
