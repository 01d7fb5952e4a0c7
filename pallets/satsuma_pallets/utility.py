"""Several calls in one extrinsic. The codec bounds how deeply they nest."""

from typing import Annotated

from satsuma_pallets.frame.calls import RuntimeCall, call
from satsuma_pallets.frame.errors import DispatchError, Failure
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant
from satsuma_pallets.primitives.types import U32, MaxLen

MAX_BATCH = 4_096
ITEM_WEIGHT = 1_000

Calls = Annotated[list[RuntimeCall], MaxLen(MAX_BATCH)]


def _batch_weight(calls: list[RuntimeCall]) -> int:
    return sum(ITEM_WEIGHT + each.weight for each in calls)


class Utility(Pallet):
    """Makes a list of calls, in order, from the sender's origin."""

    batched_calls_limit = Constant[U32]("The most calls in one batch.", MAX_BATCH, name="batched_calls_limit")

    class BatchInterrupted(Event):
        """The call at `index` failed. Those before it stand, and those after it did not run."""

        index: U32
        error: Failure

    class BatchCompleted(Event):
        """Every call of a batch succeeded."""

    class BatchCompletedWithErrors(Event):
        """Every call of a batch ran, and some failed."""

    class ItemCompleted(Event):
        """One call of a batch succeeded."""

    class ItemFailed(Event):
        """One call of a batch failed."""

        error: Failure

    @call(weight=_batch_weight)
    def batch(self, origin: Origin, calls: Calls) -> None:
        """Make the calls until one fails. The extrinsic succeeds either way."""
        _ensure_somebody(origin)
        for index, each in enumerate(calls):
            if error := self._attempt(each, origin):
                self.refund(_batch_weight(calls[index + 1 :]))
                self.emit(self.BatchInterrupted(index, error.failure))
                return
        self.emit(self.BatchCompleted())

    @call(weight=_batch_weight)
    def batch_all(self, origin: Origin, calls: Calls) -> None:
        """Make all of the calls or none."""
        _ensure_somebody(origin)
        for index, each in enumerate(calls):
            if error := self._attempt(each, origin):
                self.refund(_batch_weight(calls[index + 1 :]))
                raise error
        self.emit(self.BatchCompleted())

    @call(weight=_batch_weight)
    def force_batch(self, origin: Origin, calls: Calls) -> None:
        """Make every call, whether or not others fail."""
        _ensure_somebody(origin)
        failed = False
        for each in calls:
            if error := self._attempt(each, origin):
                failed = True
                self.emit(self.ItemFailed(error.failure))
        self.emit(self.BatchCompletedWithErrors() if failed else self.BatchCompleted())

    def _attempt(self, call: RuntimeCall, origin: Origin) -> DispatchError | None:
        try:
            self.runtime.dispatch(call, origin)
        except DispatchError as error:
            return error
        self.emit(self.ItemCompleted())
        return None


def _ensure_somebody(origin: Origin) -> None:
    """An unsigned call must face its own pallet's `validate_unsigned`, which a batch would skip."""
    if not origin.root:
        origin.ensure_signed()
