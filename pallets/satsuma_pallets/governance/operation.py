"""What the Operations pallet keeps about an operation, and the hooks that other pallets have into one."""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.governance.authority import Name
from satsuma_pallets.governance.claims import Names
from satsuma_pallets.governance.targets import OwnKpi, Target
from satsuma_pallets.governance.views import ViewInput
from satsuma_pallets.primitives.types import H256, U32, U64, Bytes4, MaxLen, Record
from satsuma_pallets.registry import MAX_MEASURES

MAX_OWN_KPIS = 6


class OperationState(IntEnum):
    Active = 0
    Paused = 1
    Retired = 2


class PauseCause(IntEnum):
    """Each is lifted by itself, and an operation is Active only when none is left."""

    Guardian = 0
    Vote = 1
    Review = 2
    Retiring = 3


class Policy(Record):
    """The policy's document, the only functions of the mandate that it may call, and what it is judged by.

    `in_flight` is a view of the mandate that reads zero once all the operator's work has settled.
    """

    document: H256
    selectors: Annotated[list[Bytes4], MaxLen(16)]
    targets: Annotated[list[Target], MaxLen(32)]
    kpis: Annotated[list[OwnKpi], MaxLen(MAX_OWN_KPIS)]
    in_flight: ViewInput | None


class Terms(Record):
    """What an operation is for, and the contract on Satsuma that bounds its every action."""

    name: Name
    uses: Names
    key_results: Annotated[list[Name], MaxLen(MAX_MEASURES)]
    mandate_claim: Name
    mandate_contract: Name
    review_period_s: U32


class Operation(Record):
    """`journal` chains the hashes of every decision's reasoning. `closed` is the operator's reason for
    stopping, which is a separate fact from retirement; `need` is a request of its that awaits a review.
    """

    terms: Terms
    state: OperationState
    opened_s: U64
    policy: Policy
    policy_version: U32
    policy_since_s: U64
    pauses: list[PauseCause]
    decisions: U32 = 0
    journal: H256 = bytes(32)
    closed: H256 | None = None
    need: H256 | None = None


class ActionGuard:
    """Mixed into a pallet that can forbid operating. It is asked before each opening and each decision."""

    def ensure_may_act(self, terms: Terms) -> None:
        """Raise one of the pallet's errors if an operation on these terms must not act now."""
        raise NotImplementedError


class OperationObserver:
    """A pallet that follows each operation from one policy to the next."""

    def on_policy_begun(self, operation: int, record: Operation) -> None:
        """It has been opened or amended."""

    def on_policy_ending(self, operation: int, record: Operation) -> None:
        """It is about to be amended or retired."""

    def on_paused(self, operation: int, record: Operation) -> None:
        """A cause of pause has been imposed on it."""

    def on_acting(self, operation: int, record: Operation) -> None:
        """Its operator is deciding. Raising refuses the decision."""
