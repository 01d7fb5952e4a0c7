"""The workstream that follows live operations, and retires those that their operator has closed."""

from satsuma_agents.building.errors import clipped
from satsuma_agents.loop.history import History
from satsuma_agents.loop.records import field_of
from satsuma_agents.loop.work import Blocked, Busy, Draft, Work
from satsuma_runtime import Head, Operations, OperationState, Satsuma


class Retirement:
    def __init__(self, chain: Satsuma) -> None:
        self._chain, self._history = chain, History(chain)

    def next(self, head: Head) -> Work:
        live = self._chain.operations.live(head)
        for index, operation in live.items():
            if operation.closed and not self._history.is_open(f"retire:{index}", head):
                left = self._chain.treasury.operation_budget(index, head)
                return Draft(
                    f"retire:{index}",
                    f"Retire operation {index}",
                    f"Its operator closed it after {operation.decisions} decisions. Retiring it returns "
                    f"{left} compute units to the treasury. The operator's reason: "
                    + clipped(field_of(self._chain, operation.closed, "reason"), 2_000),
                    (Operations.retire(index),),
                )
        for index, operation in live.items():
            if operation.state is OperationState.ACTIVE:
                return Busy(f"Operation {index} is active.")
        return next(
            (Blocked(f"Operation {index} is paused, until a vote resumes it.") for index in live), None
        )
