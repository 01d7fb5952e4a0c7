"""Three seats vote, the chain counts, and a keyless timelock acts.

    Voting -> Passed -> (Landing ->) Executed
       |         |          `-> Failed, Cancelled
       |         `-> Failed, Cancelled, Expired
       `-> Rejected, Cancelled, Expired

Hazards: a proposal may hold any call, and only its weight limit keeps out `execute` and `finalise`, which
must not nest; and an order to tangerine cannot be recalled, so only its acknowledgement or a proven
timeout settles it.
"""

from collections.abc import Callable, Sequence
from typing import Annotated

from satsuma_pallets.frame.calls import RuntimeCall, call
from satsuma_pallets.frame.errors import BadOrigin, DispatchError, Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.storage import Constant, DefaultMap, Hasher, Map, Value
from satsuma_pallets.governance.authority import (
    RUNNING_PROPOSAL,
    TIMELOCK,
    Name,
    ProposalObserver,
    ensure_voted,
    needs_delay,
)
from satsuma_pallets.governance.orders import (
    EXECUTOR_MODULE,
    GOVERNOR_MODULE,
    MAX_COMMANDS,
    MAX_ORDER_GAS,
    Acknowledgement,
    CallContract,
    Calldata,
    Command,
    Order,
    Setback,
)
from satsuma_pallets.governance.proposal import Payload, Procedure, Proposal, Stage, Vote
from satsuma_pallets.governance.views import VIEW_GAS, Site, evaluate
from satsuma_pallets.ismp.module import IsmpModule
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import PostRequest
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.types import H160, H256, U8, U32, U64, MaxLen, Record
from satsuma_pallets.registry import CEILINGS_GAS, SEATS, Registry
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp

MAJORITY = SEATS // 2 + 1
MAX_OPEN = 32
REMEMBERED = 16
MAX_VOTING_BLOCKS = 1_000_000
MAX_PAYLOAD_GAS = 10_000_000
EXECUTION_GAS = MAX_PAYLOAD_GAS + 2 * CEILINGS_GAS + VIEW_GAS

_COMMANDS = "commands of the running proposal"


class Governor(IsmpModule):
    """Proposals, each seat's vote, and the timelock that runs what passes."""

    module_id = GOVERNOR_MODULE

    class Genesis(Record):
        procedure: Procedure | None = None

    max_failures = Constant[U8]("How often a proposal may revert before it has failed.", 3)
    retry_after_s = Constant[U32]("The time between two attempts to execute a proposal.", 6)
    grace_s = Constant[U32]("How long a proposal may wait to be executed or finalised.", 86_400)

    procedure = Value[Procedure]("Root's timings.", default=Procedure())
    proposal_count = Value[U32]("How many proposals there have been.", default=0)
    proposals = Map[U32, Proposal]("Every proposal, with its votes.", Hasher.TWOX_64_CONCAT)
    payloads = Map[U32, Payload]("What each proposal does.", Hasher.TWOX_64_CONCAT)
    open = Value[Annotated[list[U32], MaxLen(MAX_OPEN)]]("The proposals that have not ended.", default=[])
    subjects = DefaultMap[Name, list[U32]]("The latest proposals on each subject, oldest first.", default=[])

    class Proposed(Event):
        """A proposal was submitted."""

        proposal: U32
        subject: Name
        document: H256

    class Voted(Event):
        """A seat voted."""

        proposal: U32
        vote: Vote

    class Moved(Event):
        """A proposal reached a new stage."""

        proposal: U32
        stage: Stage

    class SetBack(Event):
        """A proposal reverted, or its order to tangerine was not done."""

        proposal: U32
        setback: Setback

    class ProcedureSet(Event):
        """Root changed the timings."""

    Unknown = Error("There is no such proposal.")
    Empty = Error("A proposal must make a call.")
    TooHeavy = Error("The calls need more gas than a proposal or an order may use.")
    TooManyOpen = Error("Too many proposals are open.")
    SubjectOpen = Error("A proposal on this subject is already open.")
    VotingClosed = Error("The voting window has closed.")
    AlreadyVoted = Error("This seat has voted.")
    OtherPayload = Error("The vote is for calls other than this proposal's.")
    BadConfidence = Error("Confidence is a percentage.")
    WrongStage = Error("The proposal is not at the stage for this.")
    NotDue = Error("The delay, or the time between attempts, has not passed.")
    NotComplete = Error("The proposal's effects on tangerine are not yet proven.")
    OrderInFollowUp = Error("Follow-up calls may not act on tangerine.")
    BadProcedure = Error("The voting window is 1 to 1,000,000 blocks, and an order must be able to time out.")
    NotTheExecutor = Error("Only tangerine's remote executor acknowledges orders.")

    @call(weight=500_000)
    def propose(self, origin: Origin, subject: Name, document: H256, payload: Payload) -> None:
        """Put calls to the council, with their case in a published document. The proposer only."""
        registry = self.runtime[Registry]
        registry.ensure_proposer(origin)
        registry.ensure_published(document)
        if not payload.calls:
            raise self.Empty()
        if sum(each.weight for each in payload.every_call) > MAX_PAYLOAD_GAS:
            raise self.TooHeavy()
        pending, earlier = self.open.get(), self.subjects.get(subject)
        if len(pending) == MAX_OPEN:
            raise self.TooManyOpen()
        if earlier and earlier[-1] in pending:
            raise self.SubjectOpen(subject)

        index, block = self.proposal_count.get(), self.runtime[System].number.get()
        payload_hash = blake2_256(self.payloads.codec.encode(payload))
        voting_ends_at = block + self.procedure.get().voting_blocks
        self.proposal_count.put(index + 1)
        self.proposals.put(
            index, Proposal(subject, document, payload_hash, Stage.Voting, block, voting_ends_at, [])
        )
        self.payloads.put(index, payload)
        self.open.put([*pending, index])
        self.subjects.put(subject, [*earlier, index][-REMEMBERED:])
        self.emit(self.Proposed(index, subject, document))
        for observer in self._observers():
            observer.on_proposed(index, payload.every_call)

    @call(weight=200_000)
    def vote(
        self, origin: Origin, proposal: U32, payload_hash: H256, aye: bool, confidence: U8, reasoning: H256
    ) -> None:
        """Cast a seat's vote. Two of three decide; the third is still recorded within the window."""
        registry, record = self.runtime[Registry], self._get(proposal)
        seats, voter = registry.named_roles().seats, origin.ensure_signed()
        if voter not in seats:
            raise BadOrigin("only a seat may vote")
        vote = Vote(seats.index(voter), aye, confidence, reasoning)
        if self.runtime[System].number.get() > record.voting_ends_at:
            raise self.VotingClosed()
        if payload_hash != record.payload_hash:
            raise self.OtherPayload()
        if any(cast.seat == vote.seat for cast in record.votes):
            raise self.AlreadyVoted()
        if confidence > 100:
            raise self.BadConfidence()
        registry.ensure_published(reasoning)

        record.votes.append(vote)
        self.proposals.put(proposal, record)
        self.emit(self.Voted(proposal, vote))
        if record.stage is Stage.Voting and sum(cast.aye == aye for cast in record.votes) == MAJORITY:
            delayed = aye and needs_delay(self.payloads[proposal].every_call)
            self._schedule(record, self.procedure.get().delay_s if delayed else 0)
            self._move(proposal, record, Stage.Passed if aye else Stage.Rejected)

    @call(weight=EXECUTION_GAS)
    def execute(self, origin: Origin, proposal: U32) -> None:
        """Run a passed proposal's calls from the timelock. Anyone may.

        A revert is recorded on the proposal, and does not fail this call.
        """
        origin.ensure_signed()
        self._attempt(proposal, self._due(proposal, Stage.Passed), self._execute)

    @call(weight=EXECUTION_GAS)
    def finalise(self, origin: Origin, proposal: U32) -> None:
        """Run a landing proposal's follow-up calls, once its effects are proven. Anyone may."""
        origin.ensure_signed()
        record = self._due(proposal, Stage.Landing)
        if record.ordered or not self._complete(self.payloads[proposal]):
            raise self.NotComplete()
        self._attempt(proposal, record, self._land)

    @call(weight=200_000)
    def cancel(self, origin: Origin, proposal: U32) -> None:
        """Stop an open proposal, unless its order to tangerine is in flight. The guardian only."""
        self.runtime[Registry].ensure_guardian(origin)
        record = self._get(proposal)
        if record.stage > Stage.Landing or record.ordered:
            raise self.WrongStage(record.stage.name)
        self._move(proposal, record, Stage.Cancelled)

    @call()
    def remote(self, origin: Origin, target: H160, input: Calldata, gas_limit: U64) -> None:
        """Call a contract on tangerine as the remote executor, by vote."""
        ensure_voted(origin, self.runtime.state)
        self.order(CallContract(target, input, gas_limit))

    @call()
    def set_procedure(self, origin: Origin, procedure: Procedure) -> None:
        """Change the timings. Root only."""
        origin.ensure_root()
        self._set_procedure(procedure)
        self.emit(self.ProcedureSet())

    def on_genesis(self, genesis: Genesis) -> None:
        self._set_procedure(genesis.procedure or Procedure())

    def on_finalize(self) -> None:
        block, now_s = self.runtime[System].number.get(), self.runtime[Timestamp].now_s()
        for proposal in self.open.get():
            record = self.proposals[proposal]
            if record.stage is Stage.Voting:
                if block >= record.voting_ends_at:
                    self._move(proposal, record, Stage.Expired)
            elif now_s >= record.deadline_s and not record.ordered:
                self._move(proposal, record, Stage.Expired if record.stage is Stage.Passed else Stage.Failed)

    def on_accept(self, post: PostRequest) -> None:
        if (post.source, post.from_) != (Site.Tangerine.state_machine, EXECUTOR_MODULE):
            raise self.NotTheExecutor()
        acknowledgement = decode(Acknowledgement, post.body)
        self._settle(acknowledgement.proposal, acknowledgement.setback)

    def on_timeout(self, post: PostRequest) -> None:
        self._settle(
            decode(Order, post.body).proposal, Setback("TimedOut", b"the order never reached tangerine")
        )

    def taking_orders(self) -> bool:
        """Whether a proposal's first calls are running, as opposed to its follow-up."""
        return self.runtime.state.scratch.get(_COMMANDS) is not None

    def order(self, command: Command) -> None:
        """Add to the one order that the running proposal sends to tangerine."""
        state = self.runtime.state
        if not self.taking_orders():
            raise self.OrderInFollowUp()
        commands = (*state.scratch[_COMMANDS], command)
        if len(commands) > MAX_COMMANDS or sum(each.gas for each in commands) > MAX_ORDER_GAS:
            raise self.TooHeavy()
        state.set_scratch(_COMMANDS, commands)

    def _set_procedure(self, procedure: Procedure) -> None:
        if not (1 <= procedure.voting_blocks <= MAX_VOTING_BLOCKS and procedure.order_timeout_s):
            raise self.BadProcedure()
        self.procedure.put(procedure)

    def _attempt(self, proposal: int, record: Proposal, step: Callable[[int, Proposal], Stage]) -> None:
        state = self.runtime.state
        try:
            with state.transaction():
                state.set_scratch(RUNNING_PROPOSAL, proposal)
                stage = step(proposal, record)
                state.set_scratch(RUNNING_PROPOSAL, None)
        except DispatchError as error:
            record.failures += 1
            self._set_back(proposal, record, Setback(error.name, error.detail))
            self._schedule(record, self.retry_after_s.value)
            stage = Stage.Failed if record.failures >= self.max_failures.value else record.stage
        self._move(proposal, record, stage)

    def _execute(self, proposal: int, record: Proposal) -> Stage:
        state, payload = self.runtime.state, self.payloads[proposal]
        state.set_scratch(_COMMANDS, ())
        self._run(payload.calls)
        commands = list(state.scratch[_COMMANDS])
        state.set_scratch(_COMMANDS, None)
        if not commands and self._complete(payload):
            return self._land(proposal, record)
        self._check_ceilings(payload)
        if commands:
            self.runtime[Ismp].dispatch_post(
                from_=GOVERNOR_MODULE,
                dest=Site.Tangerine.state_machine,
                to=EXECUTOR_MODULE,
                body=encode(Order(proposal, commands)),
                timeout_s=self.procedure.get().order_timeout_s,
            )
            record.ordered = True
        self._schedule(record, 0)
        return Stage.Landing

    def _land(self, proposal: int, record: Proposal) -> Stage:
        payload = self.payloads[proposal]
        for observer in self._observers():
            observer.on_landing(proposal)
        self._run(payload.follow_up)
        self._check_ceilings(payload)
        return Stage.Executed

    def _run(self, calls: Sequence[RuntimeCall]) -> None:
        for each in calls:
            self.runtime.dispatch(each, Origin(TIMELOCK))

    def _check_ceilings(self, payload: Payload) -> None:
        # A proposal that loosens nothing may run even when root has since lowered a ceiling.
        if needs_delay(payload.every_call):
            self.runtime[Registry].ensure_within_ceilings()

    def _complete(self, payload: Payload) -> bool:
        condition = payload.completion
        return condition is None or condition.bounds.hold(evaluate(self.runtime, condition.view))

    def _settle(self, proposal: int, setback: Setback | None) -> None:
        record = self._get(proposal)
        if not record.ordered:
            raise self.WrongStage(record.stage.name)
        record.ordered = False
        self._schedule(record, 0)
        for observer in self._observers():
            observer.on_order_settled(proposal, setback is None)
        if setback:
            self._set_back(proposal, record, setback)
        self._move(proposal, record, Stage.Failed if setback else Stage.Landing)

    def _move(self, proposal: int, record: Proposal, stage: Stage) -> None:
        moved, record.stage = stage is not record.stage, stage
        self.proposals.put(proposal, record)
        if moved:
            self.emit(self.Moved(proposal, stage))
        if stage > Stage.Landing:
            self.open.put([each for each in self.open.get() if each != proposal])
            for observer in self._observers():
                observer.on_closed(proposal)

    def _set_back(self, proposal: int, record: Proposal, setback: Setback) -> None:
        record.setback = setback
        self.emit(self.SetBack(proposal, setback))

    def _schedule(self, record: Proposal, wait_s: int) -> None:
        record.due_s = self.runtime[Timestamp].now_s() + wait_s
        record.deadline_s = record.due_s + self.grace_s.value

    def _due(self, proposal: int, stage: Stage) -> Proposal:
        record = self._get(proposal)
        if record.stage is not stage:
            raise self.WrongStage(record.stage.name)
        if self.runtime[Timestamp].now_s() < record.due_s:
            raise self.NotDue()
        return record

    def _get(self, proposal: int) -> Proposal:
        record = self.proposals.get(proposal)
        if record is None:
            raise self.Unknown()
        return record

    def _observers(self) -> list[ProposalObserver]:
        return self.runtime.implementing(ProposalObserver)
