"""Trying calls out on one chain or across two, with no key, no fee and no effect."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Final, Literal

from satsuma_runtime import abi
from satsuma_runtime.addresses import AccountId, from_hex, to_hex
from satsuma_runtime.errors import RpcError, Unrehearsable
from satsuma_runtime.metadata import Metadata
from satsuma_runtime.values import Call, Event, Head

if TYPE_CHECKING:
    from satsuma_runtime.chain import Chain

ROOT: Final = "root"
MAX_CROSSINGS = 8

_INVALID_PARAMS = -32602


@dataclass(frozen=True, slots=True)
class Dispatch:
    """Run a call as an account, as `ROOT`, or unsigned (None)."""

    call: Call
    origin: AccountId | Literal["root"] | None


@dataclass(frozen=True, slots=True)
class Deliver:
    """Hand an encoded ISMP POST request to its module, with no proof."""

    message: bytes


@dataclass(frozen=True, slots=True)
class Advance:
    """Move the block number and the time on. Hooks run once."""

    blocks: int = 1


Step = Dispatch | Deliver | Advance


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a step did. `detail` is an error's revert data or sentence; `messages` are the POSTs it sent."""

    error: str | None
    detail: bytes
    output: bytes
    events: tuple[Event, ...]
    messages: tuple[bytes, ...]

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def reason(self) -> str:
        """The error and its detail in words, or nothing if the step succeeded. A contract chooses them."""
        return explain_failure(self.error, self.detail) if self.error else ""


def explain_failure(error: str, detail: bytes, errors: Iterable[str] = ()) -> str:
    """A pallet's error and its detail in words. `errors` are signatures of contracts' custom errors."""
    revert_data = error.endswith(".Reverted") and len(detail) % 32 == 4
    words = abi.explain_revert(detail, errors) if revert_data else detail.decode(errors="backslashreplace")
    return f"{error}: {words}" if words else error


def rehearse(chain: "Chain", steps: Sequence[Step], at: Head) -> tuple[Outcome, ...]:
    metadata = chain.metadata(at)
    events = metadata.storage("System", "Events")
    try:
        outcomes = chain.rpc("rehearsal_run", [_json(step, metadata) for step in steps], to_hex(at.hash))
    except RpcError as error:
        if error.code != _INVALID_PARAMS:
            raise
        raise Unrehearsable(error.message) from None
    return tuple(
        Outcome(
            outcome["error"],
            from_hex(outcome["detail"]),
            from_hex(outcome["output"]),
            events.value(from_hex(outcome["events"])),
            tuple(map(from_hex, outcome["messages"])),
        )
        for outcome in outcomes
    )


def _json(step: Step, metadata: Metadata) -> dict[str, Any]:
    match step:
        case Dispatch(call, origin):
            sender = to_hex(origin) if isinstance(origin, bytes) else origin or "none"
            return {"dispatch": {"origin": sender, "call": to_hex(metadata.encode_call(call))}}
        case Deliver(message):
            return {"deliver": to_hex(message)}
        case Advance(blocks):
            return {"advance": {"blocks": blocks}}


class Rehearsal:
    """A rehearsal on one chain that can be continued. The node keeps nothing, so each run replays it all."""

    def __init__(self, chain: "Chain", at: Head | None = None) -> None:
        self._chain, self._at = chain, at or chain.head()
        self._collected = 0
        self.steps: tuple[Step, ...] = ()
        self.outcomes: tuple[Outcome, ...] = ()

    @property
    def events(self) -> tuple[Event, ...]:
        return tuple(event for outcome in self.outcomes for event in outcome.events)

    def run(self, *steps: Step) -> tuple[Outcome, ...]:
        """Go on with more steps, and return their outcomes."""
        done = len(self.steps)
        self.outcomes = self._chain.rehearse((*self.steps, *steps), self._at)
        self.steps += steps
        return self.outcomes[done:]

    def collect(self) -> list[Deliver]:
        """The messages sent since the last collection."""
        fresh, self._collected = self.outcomes[self._collected :], len(self.outcomes)
        return [Deliver(message) for outcome in fresh for message in outcome.messages]


@dataclass(frozen=True, slots=True)
class Crossing:
    """A rehearsal on two chains, with the messages between them carried as a relayer would."""

    home: Rehearsal
    remote: Rehearsal

    @property
    def failure(self) -> Outcome | None:
        """The first step that failed at home, or else on the remote chain."""
        return next((each for each in (*self.home.outcomes, *self.remote.outcomes) if not each.ok), None)

    def run(self, *steps: Step) -> tuple[Outcome, ...]:
        """Run steps at home, then carry messages to and fro until there are none. Returns their outcomes."""
        outcomes = self.home.run(*steps)
        self.relay()
        return outcomes

    def relay(self) -> None:
        for _ in range(MAX_CROSSINGS):
            if outbound := self.home.collect():
                self.remote.run(*outbound)
            if not (inbound := self.remote.collect()):
                return
            self.home.run(*inbound)
        raise Unrehearsable(f"the two chains still answer each other after {MAX_CROSSINGS} round trips")


def rehearse_across(
    home: "Chain",
    remote: "Chain",
    steps: Sequence[Step],
    at: Head | None = None,
    remote_at: Head | None = None,
) -> Crossing:
    """Run `steps` at home, their messages on `remote`, the replies at home, and so on."""
    crossing = Crossing(Rehearsal(home, at), Rehearsal(remote, remote_at))
    crossing.run(*steps)
    return crossing
