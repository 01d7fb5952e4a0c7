"""Runs calls from any origin, and messages with no proof, on an overlay that is then discarded.

The steps run as if in the next block. No fee is paid and no nonce is used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from satsuma_pallets.aura import Aura
from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.events import EventRecord
from satsuma_pallets.frame.limits import MAX_BLOCK_WEIGHT, MAX_CALL_WEIGHT
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.state import Backend, State
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import PostRequest
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp

MAX_STEPS = 128
MAX_WEIGHT = 2 * MAX_BLOCK_WEIGHT
MAX_ADVANCE_BLOCKS = 2**24
ADVANCE_WEIGHT = 10_000_000


class RehearsalError(ValueError):
    """The steps are malformed, or over a limit. Nothing was run."""


@dataclass(frozen=True)
class Dispatch:
    origin: Origin
    call: bytes


@dataclass(frozen=True)
class Deliver:
    request: bytes


@dataclass(frozen=True)
class Advance:
    """End the block, and begin one that is this many blocks later."""

    blocks: int


Step = Dispatch | Deliver | Advance


@dataclass(frozen=True)
class Outcome:
    """`events` is a SCALE list of event records, and each of `messages` a POST request that was sent."""

    ok: bool
    error: str | None
    detail: bytes
    output: bytes
    events: bytes
    messages: list[bytes]


def rehearse(runtime: Runtime, parent: Header, backend: Backend, steps: Sequence[Step]) -> list[Outcome]:
    """`backend` is the state that `parent` left. A step that fails changes nothing, and the rest run."""
    if len(steps) > MAX_STEPS:
        raise RehearsalError(f"there are {len(steps)} steps, and the limit is {MAX_STEPS}")
    with runtime.on(State(backend)):
        prepared = [_prepare(runtime, index, step) for index, step in enumerate(steps)]
        if (weight := sum(weight for weight, _ in prepared)) > MAX_WEIGHT:
            raise RehearsalError(f"together they weigh {weight} gas, and the limit is {MAX_WEIGHT}")
        runtime[System].follow(parent.number, parent.hash)
        _begin_block(runtime, 1)
        return [_run(runtime, action) for _, action in prepared]


def _prepare(runtime: Runtime, index: int, step: Step) -> tuple[int, Callable[[], bytes | None]]:
    try:
        match step:
            case Dispatch(origin, encoded):
                call = runtime.call_codec.decode(encoded)
                if call.weight > MAX_CALL_WEIGHT:
                    raise RehearsalError(
                        f"step {index} weighs more than a call's limit of {MAX_CALL_WEIGHT} gas"
                    )
                return call.weight, partial(runtime.dispatch, call, origin)
            case Deliver(request):
                ismp, post = runtime[Ismp], decode(PostRequest, request)
                return ismp.router.weight(post.to, post), partial(ismp.deliver, post)
            case Advance(blocks):
                if not 1 <= blocks <= MAX_ADVANCE_BLOCKS:
                    raise RehearsalError(f"step {index} must advance from 1 to {MAX_ADVANCE_BLOCKS} blocks")
                return ADVANCE_WEIGHT, partial(_advance, runtime, blocks)
    except DecodeError as error:
        raise RehearsalError(f"step {index} does not decode: {error}") from None
    except RehearsalError:
        raise
    except Exception as bug:  # In a pallet's weight function. It fails this step, not the rehearsal.
        return 0, partial(_raise, bug)


def _raise(error: Exception) -> None:
    raise error


def _run(runtime: Runtime, action: Callable[[], bytes | None]) -> Outcome:
    state, ismp = runtime.state, runtime[Ismp]
    events_before, sent_before = len(state.events), len(ismp.dispatched())
    encode_events = runtime.codecs.of(list[EventRecord]).encode
    try:
        with state.transaction():
            output = action() or b""
            events = encode_events(state.events[events_before:])
            messages = [encode(post) for post in ismp.dispatched()[sent_before:]]
    except DispatchError as failure:
        error, detail = failure.name, failure.detail
    except Exception as failure:  # In a block, this would drop the extrinsic.
        error, detail = "Invalid", f"{failure!r:.200}".encode()
    else:
        return Outcome(True, None, b"", output, events, messages)
    return Outcome(False, error, detail, b"", encode_events([]), [])


def _advance(runtime: Runtime, blocks: int) -> None:
    runtime.finalize()
    number = runtime[System].number
    number.put(number.get() + blocks)
    _begin_block(runtime, blocks)


def _begin_block(runtime: Runtime, blocks: int) -> None:
    runtime.initialize()
    now = runtime[Timestamp].now
    now.put(now.get() + blocks * runtime[Aura].slot_duration.value)
