"""Contracts of a few instructions, for tests that need the EVM and no compiler."""

from tests.support.evm import init_code

ECHO = init_code("600436038060045f375ff3")
"""Returns its arguments."""

REVERTER = init_code("365f5f37365ffd")
"""Reverts with its whole calldata, so that calling `Error(string)` reverts with that reason."""

SPINNER = init_code("5b5f56")
"""Runs out of gas."""

WHO_CALLS = init_code("335f5260205ff3")
"""Returns `msg.sender`."""

KEEPER = init_code("6004355f55" + "6024355f525f3560e01c60205fa1")
"""Stores its first argument in slot 0, and logs its second with the selector as the one topic."""

CHATTY = init_code("6004355b5f5fa0600190038060035700")
"""Emits as many empty logs as its argument says."""
