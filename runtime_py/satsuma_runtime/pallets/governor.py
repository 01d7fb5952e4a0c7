"""The Governor pallet: proposals, each seat's vote, and the timelock that runs what passes."""

from collections.abc import Sequence
from dataclasses import replace

from satsuma_runtime.addresses import Address, Hash, blake2_256
from satsuma_runtime.chain import Chain
from satsuma_runtime.errors import BadValue, Unrehearsable
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.pallets.proposals import Payload, Preview, Procedure, Proposal, Setback, Stage
from satsuma_runtime.pallets.registry import Registry, Roles
from satsuma_runtime.rehearsal import Advance, Crossing, Dispatch, Outcome, Rehearsal, Step
from satsuma_runtime.values import Call, Event, Head, convert

REMOTE_GAS = 500_000

_BLOCK_S = 2  # How far a rehearsal moves the time with each block.
_PREVIEW_DOCUMENT = b"A preview."


class Governor(Facade):
    def procedure(self, at: Head | None = None) -> Procedure:
        return self._value(Procedure, "Procedure", at=at)

    def proposal_count(self, at: Head | None = None) -> int:
        """How many there have been, and so the number of the next."""
        return self._value(int, "ProposalCount", at=at)

    def proposal(self, proposal: int, at: Head | None = None) -> Proposal | None:
        return self._optional(Proposal, "Proposals", proposal, at=at)

    def proposals(self, at: Head | None = None) -> dict[int, Proposal]:
        """Every one that there has been."""
        return self._numbered(Proposal, "Proposals", "ProposalCount", at)

    def open_proposals(self, at: Head | None = None) -> dict[int, Proposal]:
        return self._listed(Proposal, "Proposals", "Open", at)

    def on_subject(self, subject: str, at: Head | None = None) -> dict[int, Proposal]:
        """The latest proposals on a subject, oldest first."""
        at = at or self._chain.head()
        return self._each(Proposal, "Proposals", self._value(tuple[int, ...], "Subjects", subject, at=at), at)

    def payload(self, proposal: int, at: Head | None = None) -> Payload | None:
        """What a proposal does, with its calls decoded."""
        return self._optional(Payload, "Payloads", proposal, at=at)

    def payload_hash(self, payload: Payload, at: Head | None = None) -> Hash:
        """What a vote for exactly these calls names."""
        stored = self._chain.metadata(at).storage("Governor", "Payloads")
        return blake2_256(stored.types.encode(stored.value_type, payload))

    def preview(
        self,
        payload: Payload,
        remote: Chain,
        *,
        documents: Sequence[bytes] = (),
        subject: str = "preview",
        then: Sequence[Step] = (),
        at: Head | None = None,
        remote_at: Head | None = None,
    ) -> Preview:
        """Rehearse a proposal's whole path on both chains. `documents` are those that its calls name.

        It is proposed, passed by two seats, executed after the delay, relayed to tangerine and back, and
        finalised. If it lands, the steps in `then` run here on the state that it leaves.
        Preview before submitting: a submitted proposal holds its claims, and would clash with its copy.
        """
        at = at or self._chain.head()
        roles = Registry(self._chain).roles(at)
        if roles is None:
            return Preview(Setback("Registry.NoRoles", b""))
        crossing = Crossing(Rehearsal(self._chain, at), Rehearsal(remote, remote_at))
        try:
            setback = self._pass(crossing, self._ballot(payload, documents, subject, roles, at), at)
            preview = Preview(setback) if setback else self._land(crossing, self.proposal_count(at), roles)
        except (BadValue, Unrehearsable) as error:  # A model may have written any part of it.
            return Preview(Setback("Unrehearsable", str(error).encode()))
        return replace(preview, afterwards=crossing.run(*then)) if then and preview.lands else preview

    def _ballot(
        self, payload: Payload, documents: Sequence[bytes], subject: str, roles: Roles, at: Head
    ) -> list[Dispatch]:
        case = blake2_256(_PREVIEW_DOCUMENT)
        proposing = [
            *map(Registry.publish, (*documents, _PREVIEW_DOCUMENT)),
            self.propose(subject, case, payload),
        ]
        aye = self.vote(self.proposal_count(at), self.payload_hash(payload, at), True, 100, case)
        return [
            *(Dispatch(call, roles.proposer) for call in proposing),
            *(Dispatch(aye, seat) for seat in roles.seats[:2]),
        ]

    def _pass(self, crossing: Crossing, ballot: Sequence[Dispatch], at: Head) -> Setback | None:
        delay = Advance(self.procedure(at).delay_s // _BLOCK_S + 1)
        outcomes = crossing.home.run(*ballot, delay)
        crossing.remote.run(delay)
        for rehearsal in (crossing.home, crossing.remote):
            rehearsal.collect()  # What hooks sent during the delay, such as KPIs, is not the proposal's.
        return _setback(outcomes)

    def _land(self, crossing: Crossing, proposal: int, roles: Roles) -> Preview:
        before, remote_before = len(crossing.home.events), len(crossing.remote.events)
        setback = _setback(crossing.run(Dispatch(self.execute(proposal), roles.proposer)))
        if not setback and _stage(crossing.home.events, proposal) is Stage.LANDING:
            setback = _setback(crossing.run(Dispatch(self.finalise(proposal), roles.proposer)))
        events = crossing.home.events[before:]
        return Preview(setback or _recorded(events), events, crossing.remote.events[remote_before:])

    @classmethod
    def propose(cls, subject: str, document: Hash, payload: Payload) -> Call:
        """By the proposer, with the case for it in a published document."""
        return cls._call("propose", subject=subject, document=document, payload=payload)

    @classmethod
    def vote(cls, proposal: int, payload_hash: Hash, aye: bool, confidence: int, reasoning: Hash) -> Call:
        """By a seat, with its confidence in percent and its reasoning in a published document."""
        return cls._call(
            "vote",
            proposal=proposal,
            payload_hash=payload_hash,
            aye=aye,
            confidence=confidence,
            reasoning=reasoning,
        )

    @classmethod
    def execute(cls, proposal: int) -> Call:
        """By anyone. If the proposal reverts, this call succeeds and records a `Setback`."""
        return cls._call("execute", proposal=proposal)

    @classmethod
    def finalise(cls, proposal: int) -> Call:
        """By anyone: run a landing proposal's follow-up."""
        return cls._call("finalise", proposal=proposal)

    @classmethod
    def cancel(cls, proposal: int) -> Call:
        """By the guardian."""
        return cls._call("cancel", proposal=proposal)

    @classmethod
    def remote(cls, target: Address, input: bytes, gas_limit: int = REMOTE_GAS) -> Call:
        """By vote, among a proposal's first calls: call a contract on tangerine as the remote executor."""
        return cls._call("remote", target=target, input=input, gas_limit=gas_limit)

    @classmethod
    def set_procedure(cls, procedure: Procedure) -> Call:
        """By root."""
        return cls._call("set_procedure", procedure=procedure)


def _setback(outcomes: Sequence[Outcome]) -> Setback | None:
    return next((Setback(each.error, each.detail) for each in outcomes if each.error), None)


def _recorded(events: Sequence[Event]) -> Setback | None:
    return next(
        (convert(Setback, each["setback"]) for each in events if each.label == "Governor.SetBack"), None
    )


def _stage(events: Sequence[Event], proposal: int) -> Stage:
    moves = [each for each in events if each.label == "Governor.Moved" and each["proposal"] == proposal]
    return Stage(moves[-1]["stage"])
