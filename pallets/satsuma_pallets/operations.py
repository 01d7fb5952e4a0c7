"""Operations: nothing acts on a mandate except under a policy that a vote approved, within a budget.

Hazard: the operator's key is assumed stolen. So the state, the policy's version and functions, the
budget and the ceilings are all checked here, and a mandate asks this pallet whether it may act.
"""

from enum import IntEnum
from typing import Annotated

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.precompile import Caller, Precompile, precompile
from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import MAX_DETAIL_BYTES, Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.storage import Constant, Hasher, Map, OptionalValue, Value
from satsuma_pallets.governance.authority import Name, ensure_voted, without_delay
from satsuma_pallets.governance.claims import Names
from satsuma_pallets.governance.views import Site
from satsuma_pallets.governor import Governor
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.types import H256, U32, U64, U128, Bytes4, MaxLen, Record
from satsuma_pallets.registry import CEILINGS_GAS, MAX_MEASURES, Registry
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.treasury import ForOperation, Treasury

MAX_LIVE = 16
ACTION_GAS = 3_000_000

_ACTING = "mandate that an operation is calling"


class OperationState(IntEnum):
    Active = 0
    Paused = 1
    Retired = 2


class Policy(Record):
    """The policy's document, and the only functions of the mandate that it may call."""

    document: H256
    selectors: Annotated[list[Bytes4], MaxLen(16)]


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
    stopping, which is a separate fact from retirement; `need` is the last thing that it asked for.
    """

    terms: Terms
    state: OperationState
    opened_s: U64
    policy: Policy
    policy_version: U32
    policy_since_s: U64
    decisions: U32 = 0
    journal: H256 = bytes(32)
    closed: H256 | None = None
    need: H256 | None = None


class ActionGuard:
    """Mixed into a pallet that can forbid operating. It is asked before each opening and each decision."""

    def ensure_may_act(self, terms: Terms) -> None:
        """Raise one of the pallet's errors if an operation on these terms must not act now."""
        raise NotImplementedError


class Operations(Precompile):
    """Standing activities, each under a policy, a mandate and a budget."""

    precompile_address = 0x0802

    decision_cost = Constant[U128]("The compute units that one of the operator's decisions costs.", 1)

    operation_count = Value[U32]("How many operations there have been.", default=0)
    operations = Map[U32, Operation]("Every operation.", Hasher.TWOX_64_CONCAT)
    live = Value[Annotated[list[U32], MaxLen(MAX_LIVE)]]("The operations that are not retired.", default=[])
    halted_at = OptionalValue[U32]("The block of the guardian's latest halt.")

    class Opened(Event):
        """A vote opened an operation."""

        operation: U32
        policy: H256

    class Amended(Event):
        """A vote replaced an operation's policy."""

        operation: U32
        policy: H256
        policy_version: U32

    class Moved(Event):
        """An operation was paused, resumed or retired."""

        operation: U32
        state: OperationState

    class Decided(Event):
        """The operator decided. `input` is empty for a hold; `ok` is false if the mandate reverted."""

        operation: U32
        policy_version: U32
        reasoning: H256
        input: bytes
        ok: bool
        output: bytes

    class Closed(Event):
        """The operator stopped of its own accord."""

        operation: U32
        reason: H256

    class NeedFiled(Event):
        """The operator asked for something that its policy cannot give."""

        operation: U32
        need: H256

    Unknown = Error("There is no such operation.")
    TooManyLive = Error("Too many operations are live.")
    NotDeployed = Error("A claim that the operation uses is not deployed.")
    NoMandate = Error("The mandate is not a contract on Satsuma of a claim that the operation uses.")
    MandateInUse = Error("Another live operation has this mandate.")
    UnknownKeyResult = Error("The registry has no such key result.")
    WrongState = Error("The operation is not in the state for this.")
    NotActive = Error("The operation is paused, retired or closed.")
    OtherPolicy = Error("The operation is under another version of its policy.")
    OlderThanHalt = Error("The guardian has halted an operation since this proposal was submitted.")
    NotInPolicy = Error("The policy does not name this function.")

    @call(weight=200_000)
    def open(self, origin: Origin, terms: Terms, policy: Policy, budget: U128) -> None:
        """Open an operation with a budget, by vote."""
        self._ensure_voted_since_halt(origin)
        registry, live = self.runtime[Registry], self.live.get()
        registry.ensure_published(policy.document)
        if len(live) == MAX_LIVE:
            raise self.TooManyLive()
        for name in terms.uses:
            if not self.runtime[Ledger].is_deployed(name):
                raise self.NotDeployed(name)
        if unknown := set(terms.key_results) - {each.name for each in registry.key_results.get()}:
            raise self.UnknownKeyResult(min(unknown))
        if self._mandate(terms) in [self._mandate(self.operations[each].terms) for each in live]:
            raise self.MandateInUse()
        self._ensure_may_act(terms)

        index, now_s = self.operation_count.get(), self.runtime[Timestamp].now_s()
        self.runtime[Treasury].escrow(ForOperation(index), budget)
        self.operation_count.put(index + 1)
        self.operations.put(index, Operation(terms, OperationState.Active, now_s, policy, 1, now_s))
        self.live.put([*live, index])
        self.emit(self.Opened(index, policy.document))

    @call()
    def amend(self, origin: Origin, operation: U32, replaces: U32, policy: Policy) -> None:
        """Replace version `replaces` of an operation's policy, by vote. A closed operator starts again."""
        ensure_voted(origin, self.runtime.state)
        self.runtime[Registry].ensure_published(policy.document)
        record = self._in(operation, OperationState.Active, OperationState.Paused)
        if replaces != record.policy_version:
            raise self.OtherPolicy()
        record.policy, record.policy_version = policy, replaces + 1
        record.policy_since_s = self.runtime[Timestamp].now_s()
        record.closed = record.need = None
        self.operations.put(operation, record)
        self.emit(self.Amended(operation, policy.document, record.policy_version))

    @call()
    @without_delay
    def pause(self, origin: Origin, operation: U32) -> None:
        """Pause an operation, by vote."""
        ensure_voted(origin, self.runtime.state)
        self._move(operation, self._in(operation, OperationState.Active), OperationState.Paused)

    @call()
    def resume(self, origin: Origin, operation: U32) -> None:
        """Resume a paused operation, by vote."""
        self._ensure_voted_since_halt(origin)
        self._move(operation, self._in(operation, OperationState.Paused), OperationState.Active)

    @call()
    @without_delay
    def retire(self, origin: Origin, operation: U32) -> None:
        """End an operation and return the rest of its budget, by vote."""
        ensure_voted(origin, self.runtime.state)
        record = self._in(operation, OperationState.Active, OperationState.Paused)
        self.live.put([each for each in self.live.get() if each != operation])
        self.runtime[Treasury].release(ForOperation(operation))
        self._move(operation, record, OperationState.Retired)

    @call()
    def halt(self, origin: Origin, operation: U32) -> None:
        """Pause an operation at once. The guardian only, and only a vote resumes it."""
        self.runtime[Registry].ensure_guardian(origin)
        self.halted_at.put(self.runtime[System].number.get())
        self._move(operation, self._in(operation, OperationState.Active), OperationState.Paused)

    @call(weight=ACTION_GAS + CEILINGS_GAS)
    def act(
        self,
        origin: Origin,
        operation: U32,
        policy_version: U32,
        input: Annotated[bytes, MaxLen(4096)],
        reasoning: H256,
    ) -> bytes:
        """Charge one decision, and call the mandate with `input` unless it is empty. The operator only.

        If the mandate reverts, the decision is still charged and recorded.
        """
        record = self._operated(origin, operation, reasoning)
        if policy_version != record.policy_version:
            raise self.OtherPolicy()
        self._ensure_may_act(record.terms)
        if input and input[:4] not in record.policy.selectors:
            raise self.NotInPolicy(f"0x{input[:4].hex()}")
        self.runtime[Treasury].charge(ForOperation(operation), self.decision_cost.value)
        record.decisions += 1
        record.journal = blake2_256(record.journal + reasoning)
        self.operations.put(operation, record)

        ok, output = True, b""
        if input:
            self.runtime[Registry].ensure_within_ceilings()
            state, evm, mandate = self.runtime.state, self.runtime[EVM], self._mandate(record.terms)
            state.set_scratch(_ACTING, mandate)
            outcome = evm.transact(evm.map_account(origin.ensure_signed()), mandate, input, ACTION_GAS)
            state.set_scratch(_ACTING, None)
            ok, output = outcome.ok, outcome.output[:MAX_DETAIL_BYTES]
        self.emit(self.Decided(operation, policy_version, reasoning, input, ok, output))
        return output

    @call()
    def close(self, origin: Origin, operation: U32, reason: H256) -> None:
        """Stop operating, with the reason in a published document. The operator only."""
        record = self._operated(origin, operation, reason)
        record.closed = reason
        self.operations.put(operation, record)
        self.emit(self.Closed(operation, reason))

    @call()
    def file_need(self, origin: Origin, operation: U32, need: H256) -> None:
        """Ask for something that the policy cannot give, in a published document. The operator only."""
        record = self._operated(origin, operation, need)
        record.need = need
        self.operations.put(operation, record)
        self.emit(self.NeedFiled(operation, need))

    @precompile("operator()", returns="address", view=True)
    def _operator(self, caller: Caller) -> bytes:
        return self.runtime[EVM].address_of(self.runtime[Registry].named_roles().operator)

    @precompile("acting(address)", returns="bool", view=True)
    def _acting(self, caller: Caller, mandate: bytes) -> bool:
        return self.runtime.state.scratch.get(_ACTING) == mandate

    def _ensure_voted_since_halt(self, origin: Origin) -> None:
        """Or a majority could keep a passed proposal ready, and undo a halt with no delay."""
        proposal, halted_at = ensure_voted(origin, self.runtime.state), self.halted_at.get()
        if halted_at is not None and self.runtime[Governor].proposals[proposal].proposed_at <= halted_at:
            raise self.OlderThanHalt()

    def _ensure_may_act(self, terms: Terms) -> None:
        for guard in self.runtime.implementing(ActionGuard):
            guard.ensure_may_act(terms)

    def _operated(self, origin: Origin, operation: int, document: bytes) -> Operation:
        registry = self.runtime[Registry]
        origin.ensure_account(registry.named_roles().operator, "operator")
        registry.ensure_published(document)
        record = self._in(operation, *OperationState)
        if record.state is not OperationState.Active or record.closed:
            raise self.NotActive()
        return record

    def _mandate(self, terms: Terms) -> bytes:
        place = self.runtime[Ledger].find(terms.mandate_claim, terms.mandate_contract)
        if place is None or place.site is not Site.Satsuma or terms.mandate_claim not in terms.uses:
            raise self.NoMandate()
        return place.address

    def _move(self, operation: int, record: Operation, state: OperationState) -> None:
        record.state = state
        self.operations.put(operation, record)
        self.emit(self.Moved(operation, state))

    def _in(self, operation: int, *states: OperationState) -> Operation:
        record = self.operations.get(operation)
        if record is None:
            raise self.Unknown()
        if record.state not in states:
            raise self.WrongState(record.state.name)
        return record
