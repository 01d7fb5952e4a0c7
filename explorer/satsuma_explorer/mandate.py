"""What the explorer knows of `IMandate.sol`: its events, and the names of its outcomes and refusals."""

from contextlib import suppress

from satsuma_explorer.contracts import Decoded
from satsuma_runtime import BadValue, Event, Log, abi, convert

OUTCOMES = (
    *("None", "Executed", "TimedOut", "OutputTooLow", "PoolTooShallow", "TooLargeForPool", "PriceMoved"),
    *("BalanceTooLow", "SwapReverted"),
)
REFUSALS = (
    *("None", "WrongRequestId", "OutsideOperation", "Stopped", "Busy", "BreakerOpen", "StalePrice"),
    *("ReportTooSoon", "UnknownToken", "TooSmall", "TooLarge", "ExceedsBalance", "BelowFloor"),
    *("TurnoverCap", "LossCap", "ProbeCap"),
)
RESULTS = ("executed", "failed", "timed out", "refused")
"""The mandate's four counters of how a request ended."""

_FIRST_BROKEN_LIMIT = REFUSALS.index("UnknownToken")
_EVENTS = (
    "Requested(uint64 indexed seq,bool probe,address tokenIn,uint amountIn,uint minOut,uint64 deadline)",
    "Refused(uint8 code,bool probe)",
    "Settled(uint64 indexed seq,bool probe,uint8 outcome,uint256 amountOut)",
    "Recorded(uint64 height,uint256 quoteBalance,uint256 baseBalance)",
)


def read_log(event: Event) -> Decoded | None:
    log = convert(Log, event.fields)
    for signature in _EVENTS:
        with suppress(BadValue):
            if fields := abi.decode_log(signature, log):
                return Decoded(abi.parse(signature).name, dict(fields))
    return None


def result_of(log: Decoded) -> str | None:
    """One of `RESULTS`, or "deferred" for a refusal that broke no limit. None if the log ends no request."""
    if log.name == "Refused":
        return "refused" if log.arguments["code"] >= _FIRST_BROKEN_LIMIT else "deferred"
    if log.name == "Settled":
        return {"Executed": "executed", "TimedOut": "timed out"}.get(cause_of(log), "failed")
    return None


def cause_of(log: Decoded) -> str:
    """The name of a `Refused` log's code, or of a `Settled` log's outcome."""
    names, code = (REFUSALS, "code") if log.name == "Refused" else (OUTCOMES, "outcome")
    number = log.arguments[code]
    return str(names[number] if number < len(names) else number)
