"""`rehearsal_run`: what some calls would do, on a state that is then discarded."""

from typing import Annotated

from satsuma_node.deadline import time_limit
from satsuma_node.node import Node
from satsuma_node.rpc.errors import InvalidParams
from satsuma_node.rpc.limits import MAX_CALL_S
from satsuma_node.rpc.methods import Methods
from satsuma_node.rpc.params import Hash, parse_bytes, parse_quantity
from satsuma_pallets.frame.origin import NONE, ROOT, Origin
from satsuma_pallets.frame.rehearsal import Advance, Deliver, Dispatch, RehearsalError, Step, rehearse
from satsuma_pallets.primitives.ss58 import parse_account

methods = Methods()

_KEYLESS_ORIGINS = {"root": ROOT, "none": NONE}


def _parse_step(value: object) -> Step:
    if isinstance(value, dict) and len(value) == 1:
        match value:
            case {"dispatch": {"origin": str(origin), "call": call}}:
                return Dispatch(
                    _KEYLESS_ORIGINS.get(origin) or Origin(parse_account(origin)), parse_bytes(call)
                )
            case {"deliver": request}:
                return Deliver(parse_bytes(request))
            case {"advance": {"blocks": blocks}}:
                return Advance(parse_quantity(blocks))
    raise ValueError("a step is {dispatch: {origin, call}}, {deliver: request} or {advance: {blocks}}")


@methods.add("rehearsal_run")
def run(node: Node, steps: list[Annotated[Step, _parse_step]], at: Hash | None = None) -> object:
    number = node.chain.number_of(at)
    try:
        with time_limit(MAX_CALL_S, "a rehearsal"):
            return rehearse(node.runtime, node.chain.header(number), node.chain.state(number), steps)
    except RehearsalError as error:
        raise InvalidParams(f"steps: {error}") from None
