"""The keyless accounts through which votes act, and the hooks that pallets have into a proposal."""

from collections.abc import Sequence
from typing import Annotated

from satsuma_pallets.frame.calls import Method, RuntimeCall
from satsuma_pallets.frame.errors import BadOrigin
from satsuma_pallets.frame.origin import Origin, keyless
from satsuma_pallets.frame.state import State
from satsuma_pallets.primitives.types import MaxLen

TIMELOCK = keyless("timelock")
"""On Satsuma: the origin of every call that a vote has passed."""

EXECUTOR = keyless("executor")
"""On tangerine: moved only by the timelock's proven messages."""

TREASURY = keyless("treasury")
"""On tangerine: holds the treasury's tokens, and is moved only by `Treasury.fund`."""

Name = Annotated[str, MaxLen(64)]
Text = Annotated[str, MaxLen(2048)]

RUNNING_PROPOSAL = "running proposal"


def ensure_voted(origin: Origin, state: State) -> int:
    """The proposal that is making this call."""
    origin.ensure_account(TIMELOCK, "timelock")
    proposal: int | None = state.scratch.get(RUNNING_PROPOSAL)
    if proposal is None:
        raise BadOrigin("only a passed proposal may make this call")
    return proposal


def without_delay(method: Method) -> Method:
    """Mark a call that loosens no limit, moves no tokens and runs no contract.

    A proposal made only of such calls may execute as soon as it passes. Any other waits out the delay.
    """
    vars(method)["without_delay"] = True
    return method


def needs_delay(calls: Sequence[RuntimeCall]) -> bool:
    return not all(hasattr(call.spec.method, "without_delay") for call in calls)


class ProposalObserver:
    """A pallet that follows proposals. Only the first two hooks may raise, which undoes that step."""

    def on_proposed(self, proposal: int, calls: Sequence[RuntimeCall]) -> None:
        """The proposal has been submitted."""

    def on_landing(self, proposal: int) -> None:
        """Its effects on tangerine, if it has any, are proven, and its follow-up calls run next."""

    def on_order_settled(self, proposal: int, done: bool) -> None:
        """Its order to tangerine has run whole, or is proven never to run."""

    def on_closed(self, proposal: int) -> None:
        """It has ended, in whatever way."""
