"""The loop's one step: land what has passed, then take up the first piece of new work."""

from collections.abc import Iterator, Sequence

from satsuma_agents.loop.council import MAJORITY, Council
from satsuma_agents.loop.dossier import Matter
from satsuma_agents.loop.history import History
from satsuma_agents.loop.records import Case, Report
from satsuma_agents.loop.work import Blocked, Busy, Draft, Remark, Submit, Work, Workstream
from satsuma_runtime import (
    BadValue,
    Call,
    Dispatch,
    Governor,
    Head,
    Key,
    Registry,
    Satsuma,
    Signer,
    Stage,
    Standing,
    batch_all,
    blake2_256,
)

MAX_REFUSALS = 6
MAX_LAPSES = 3


class Loop:
    """A reconciler. All that it knows is on chain or in the journal, so a restart is just another step."""

    def __init__(self, chain: Satsuma, key: Key, council: Council, workstreams: Sequence[Workstream]) -> None:
        self._chain, self._council, self._workstreams = chain, council, workstreams
        self._signer = Signer(chain, key)
        self._history = History(chain)

    def step(self) -> None:
        head = self._chain.head()
        self._council.step(head)
        if not self._signer.idle(head):
            return
        waits: list[Busy | Blocked | Remark] = []
        for wanted in self._work(head):
            work = self._deliberated(wanted, head) if isinstance(wanted, Draft) else wanted
            if isinstance(work, Submit):
                work = self._submit(work, head)
                if work is None:
                    return
            if work:
                waits.append(work)
        self._report(waits, head)

    def _work(self, head: Head) -> Iterator[Work]:
        for index, proposal in self._chain.governor.open_proposals(head).items():
            due = head.time_s >= proposal.due_s
            if proposal.stage is Stage.PASSED and due:
                yield Submit(Governor.execute(index))
            elif (
                proposal.stage is Stage.LANDING
                and due
                and not proposal.ordered
                and self._complete(index, head)
            ):
                yield Submit(Governor.finalise(index))
            else:
                yield Busy(f"Proposal {index} is open.")
        for workstream in self._workstreams:
            yield workstream.next(head)

    def _complete(self, proposal: int, head: Head) -> bool:
        return self._refusal(Governor.finalise(proposal), head) is None

    def _deliberated(self, draft: Draft, head: Head) -> Submit | Busy | Blocked:
        """A draft that the seats reject is submitted too, so that the chain records why."""
        refusals = self._history.refusals(draft.subject, head)
        if len(refusals) >= MAX_REFUSALS:
            return Blocked(f"{draft.title}: refused {len(refusals)} times. {refusals[-1].reason}")
        if self._history.lapses(draft.subject, head) >= MAX_LAPSES:
            return Blocked(f"{draft.title}: expired {MAX_LAPSES} times with no majority.")
        case = Case(title=draft.title, description=draft.description, attempt=len(refusals) + 1).encode()
        payload = draft.payload
        try:
            deliberation = self._council.deliberate(
                Matter(draft.subject, case, payload, draft.documents), head
            )
        except BadValue as error:
            return Blocked(f"{draft.title}: it does not fit the chain's limits: {error}")
        if not deliberation.over:
            return Busy(f"The council is deliberating: {draft.title}")
        if len(deliberation.ballots) < MAJORITY:
            return Blocked(f"{draft.title}: too few seats answered. {' '.join(deliberation.silences)}")
        return Submit(Governor.propose(draft.subject, blake2_256(case), payload), (*draft.documents, case))

    def _submit(self, work: Submit, head: Head) -> Blocked | None:
        """A call that the chain would refuse is not sent, since it would be sent again on every step."""
        unpublished = [d for d in work.documents if not self._chain.registry.publication(blake2_256(d), head)]
        call = batch_all([*map(Registry.publish, unpublished), work.call]) if unpublished else work.call
        if refusal := self._refusal(call, head):
            return Blocked(f"The chain refuses {work.call.label}: {refusal}")
        self._signer.submit(call, head)
        return None

    def _refusal(self, call: Call, head: Head) -> str | None:
        (outcome,) = self._chain.rehearse([Dispatch(call, self._signer.key.account)], head)
        return outcome.reason or None

    def _report(self, waits: list[Busy | Blocked | Remark], head: Head) -> None:
        doing = [_sentence(each.doing) for each in waits if isinstance(each, Busy)]
        blocks = [_sentence(each.reason) for each in waits if isinstance(each, Blocked)]
        remarks = [each.text for each in waits if isinstance(each, Remark)]
        standing = Standing.BLOCKED if blocks and not doing else Standing.WORKING if waits else Standing.IDLE
        report = Report(reason=" ".join(doing + blocks + remarks) or "Every key result is met.").encode()
        last, document = self._chain.registry.loop_report(head), blake2_256(report)
        if last is None or (last.standing, last.document) != (standing, document):
            self._submit(Submit(Registry.report(standing, document), (report,)), head)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:].removesuffix(".") + "."
