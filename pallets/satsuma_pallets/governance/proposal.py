"""What the Governor keeps about a proposal."""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.frame.calls import RuntimeCall
from satsuma_pallets.governance.authority import Name
from satsuma_pallets.governance.orders import Setback
from satsuma_pallets.governance.views import Condition
from satsuma_pallets.primitives.types import H256, U8, U32, U64, MaxLen, Record

Calls = Annotated[list[RuntimeCall], MaxLen(32)]


class Stage(IntEnum):
    """The first three are open, and the rest are final."""

    Voting = 0
    Passed = 1
    Landing = 2
    Executed = 3
    Rejected = 4
    Expired = 5
    Cancelled = 6
    Failed = 7


class Payload(Record):
    """What a proposal does. `calls` run all or nothing. Once their effects on tangerine are proven
    and `completion` holds on Satsuma, `follow_up` runs, all or nothing.
    """

    calls: Calls
    follow_up: Calls
    completion: Condition | None

    @property
    def every_call(self) -> list[RuntimeCall]:
        return [*self.calls, *self.follow_up]


class Vote(Record):
    """One seat's vote, with its confidence in percent and the hash of its reasoning."""

    seat: U8
    aye: bool
    confidence: U8
    reasoning: H256


class Proposal(Record):
    """`due_s` is when it may next be executed or finalised, and `deadline_s` when it is given up.
    `ordered` is true while an order to tangerine awaits its acknowledgement or timeout.
    """

    subject: Name
    document: H256
    payload_hash: H256
    stage: Stage
    proposed_at: U32
    voting_ends_at: U32
    votes: list[Vote]
    due_s: U64 = 0
    deadline_s: U64 = 0
    ordered: bool = False
    failures: U8 = 0
    setback: Setback | None = None


class Procedure(Record):
    """Root's timings. The delay is the guardian's time to cancel."""

    voting_blocks: U32 = 60
    delay_s: U32 = 3600
    order_timeout_s: U32 = 600
