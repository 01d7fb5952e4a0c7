"""Operations: nothing acts on a mandate except under a policy that a vote approved, within a budget.

Hazard: the operator's key is assumed stolen. So the state, the policy's version and functions, the
budget and the ceilings are all checked here, and a mandate asks this pallet whether it may act.
"""

from typing import Annotated

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.precompile import Caller, Precompile, precompile
from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import MAX_DETAIL_BYTES, Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.storage import Constant, Hasher, Map, OptionalValue, Value
from satsuma_pallets.governance.authority import ensure_voted, without_delay
from satsuma_pallets.governance.operation import (
    MAX_OWN_KPIS,
    ActionGuard,
    Operation,
    OperationObserver,
    OperationState,
    PauseCause,
    Policy,
    Terms,
)
from satsuma_pallets.governance.views import VIEW_GAS, AtClaim, Site, View, evaluate
from satsuma_pallets.governor import Governor
from satsuma_pallets.kpi import Kpi
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.types import H256, U32, U128, MaxLen
from satsuma_pallets.registry import CEILINGS_GAS, Registry
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.treasury import ForOperation, Treasury

MAX_LIVE = 16
MAX_REVIEW_PERIOD_S = 86_400
ACTION_GAS = 3_000_000
POLICY_GAS = 200_000 + MAX_OWN_KPIS * VIEW_GAS

_ACTING = "mandate that an operation is calling"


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
    BadPeriod = Error("A review period is from a second to a day.")
    Unmeasured = Error("A target names a KPI that neither the chain nor the policy defines.")
    KpiExists = Error("The chain already has a KPI of this name.")
    FinalReviewFirst = Error("An operation that its operator has closed is retired by its final review.")

    @call(weight=POLICY_GAS)
    def open(self, origin: Origin, terms: Terms, policy: Policy, budget: U128) -> None:
        """Open an operation with a budget, by vote."""
        self._ensure_voted_since_halt(origin)
        registry, live = self.runtime[Registry], self.live.get()
        self._ensure_sound(policy)
        if len(live) == MAX_LIVE:
            raise self.TooManyLive()
        if not 0 < terms.review_period_s <= MAX_REVIEW_PERIOD_S:
            raise self.BadPeriod()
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
        record = Operation(terms, OperationState.Active, now_s, policy, 1, now_s, [])
        self.operations.put(index, record)
        self.live.put([*live, index])
        self.emit(self.Opened(index, policy.document))
        for observer in self._observers():
            observer.on_policy_begun(index, record)

    @call(weight=2 * POLICY_GAS)
    def amend(self, origin: Origin, operation: U32, replaces: U32, policy: Policy) -> None:
        """Replace version `replaces` of an operation's policy, by vote. A closed operator starts again."""
        ensure_voted(origin, self.runtime.state)
        self._ensure_sound(policy)
        record = self.ensure_live(operation)
        if replaces != record.policy_version:
            raise self.OtherPolicy()
        for observer in self._observers():
            observer.on_policy_ending(operation, record)
        record.policy, record.policy_version = policy, replaces + 1
        record.policy_since_s = self.runtime[Timestamp].now_s()
        record.closed = record.need = None
        self.operations.put(operation, record)
        self.emit(self.Amended(operation, policy.document, record.policy_version))
        for observer in self._observers():
            observer.on_policy_begun(operation, record)

    @call()
    @without_delay
    def pause(self, origin: Origin, operation: U32) -> None:
        """Pause an operation, by vote."""
        ensure_voted(origin, self.runtime.state)
        self.impose(operation, PauseCause.Vote)

    @call()
    def resume(self, origin: Origin, operation: U32) -> None:
        """Lift the guardian's halt or a voted pause, by vote. A review's pause is lifted by a review."""
        self._ensure_voted_since_halt(origin)
        if not {PauseCause.Guardian, PauseCause.Vote}.intersection(self.ensure_live(operation).pauses):
            raise self.WrongState("neither the guardian nor a vote has paused it")
        self.lift(operation, PauseCause.Guardian, PauseCause.Vote)

    @call(weight=POLICY_GAS + VIEW_GAS)
    @without_delay
    def retire(self, origin: Origin, operation: U32) -> None:
        """Stop an operation, by vote. Once its work has settled it ends, and its budget comes back."""
        ensure_voted(origin, self.runtime.state)
        if self.ensure_live(operation).closed:
            raise self.FinalReviewFirst()
        self.wind_up(operation)

    @call()
    def halt(self, origin: Origin, operation: U32) -> None:
        """Pause an operation at once. The guardian only, and only a vote resumes it."""
        self.runtime[Registry].ensure_guardian(origin)
        self.halted_at.put(self.runtime[System].number.get())
        self.impose(operation, PauseCause.Guardian)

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
        for observer in self._observers():
            observer.on_acting(operation, record)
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
        """Ask for something that the policy cannot give, in a published document. The operator only.

        It makes a review due, and so is charged like a decision.
        """
        record = self._operated(origin, operation, need)
        self.runtime[Treasury].charge(ForOperation(operation), self.decision_cost.value)
        record.need = need
        self.operations.put(operation, record)
        self.emit(self.NeedFiled(operation, need))

    def on_finalize(self) -> None:
        for operation in self.live.get():
            record = self.operations[operation]
            if PauseCause.Retiring in record.pauses and self._settled(record):
                self._retire(operation, record)

    def ensure_live(self, operation: int) -> Operation:
        """An operation that no vote has retired."""
        record = self._get(operation)
        if record.state is OperationState.Retired or PauseCause.Retiring in record.pauses:
            raise self.WrongState("a vote has retired it")
        return record

    def impose(self, operation: int, cause: PauseCause) -> None:
        record = self.ensure_live(operation)
        record.pauses = sorted({*record.pauses, cause})
        self._move(operation, record, OperationState.Paused)
        for observer in self._observers():
            observer.on_paused(operation, record)

    def lift(self, operation: int, *causes: PauseCause) -> None:
        record = self.ensure_live(operation)
        record.pauses = [each for each in record.pauses if each not in causes]
        self._move(operation, record, OperationState.Paused if record.pauses else OperationState.Active)

    def wind_up(self, operation: int) -> None:
        """Work in flight cannot be recalled, so the operation keeps its mandate until that has settled."""
        record = self.ensure_live(operation)
        for observer in self._observers():
            observer.on_policy_ending(operation, record)
        if self._settled(record):
            self._retire(operation, record)
        else:
            self.impose(operation, PauseCause.Retiring)

    def forget_need(self, operation: int) -> None:
        record = self.operations[operation]
        record.need = None
        self.operations.put(operation, record)

    def read_mandate(self, terms: Terms, input: bytes) -> int | None:
        return evaluate(self.runtime, View(AtClaim(terms.mandate_claim, terms.mandate_contract), input))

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

    def _ensure_sound(self, policy: Policy) -> None:
        self.runtime[Registry].ensure_published(policy.document)
        own, chains = {each.name for each in policy.kpis}, set(self.runtime[Kpi].names.get())
        if taken := own & chains:
            raise self.KpiExists(min(taken))
        if unknown := {name for target in policy.targets for name in target.names} - own - chains:
            raise self.Unmeasured(min(unknown))

    def _ensure_may_act(self, terms: Terms) -> None:
        for guard in self.runtime.implementing(ActionGuard):
            guard.ensure_may_act(terms)

    def _operated(self, origin: Origin, operation: int, document: bytes) -> Operation:
        registry = self.runtime[Registry]
        origin.ensure_account(registry.named_roles().operator, "operator")
        registry.ensure_published(document)
        record = self._get(operation)
        if record.state is not OperationState.Active or record.closed:
            raise self.NotActive()
        return record

    def _mandate(self, terms: Terms) -> bytes:
        place = self.runtime[Ledger].find(terms.mandate_claim, terms.mandate_contract)
        if place is None or place.site is not Site.Satsuma or terms.mandate_claim not in terms.uses:
            raise self.NoMandate()
        return place.address

    def _settled(self, record: Operation) -> bool:
        """A mandate that cannot be read counts as settled, or a broken one could never be retired."""
        view = record.policy.in_flight
        return view is None or not self.read_mandate(record.terms, view)

    def _retire(self, operation: int, record: Operation) -> None:
        self.live.put([each for each in self.live.get() if each != operation])
        self.runtime[Treasury].release(ForOperation(operation))
        record.pauses = []
        self._move(operation, record, OperationState.Retired)

    def _move(self, operation: int, record: Operation, state: OperationState) -> None:
        moved, record.state = state is not record.state, state
        self.operations.put(operation, record)
        if moved:
            self.emit(self.Moved(operation, state))

    def _get(self, operation: int) -> Operation:
        record = self.operations.get(operation)
        if record is None:
            raise self.Unknown()
        return record

    def _observers(self) -> list[OperationObserver]:
        return self.runtime.implementing(OperationObserver)
