"""Calls of the standard pallets, which both chains have."""

from collections.abc import Sequence

from satsuma_runtime.addresses import AccountId
from satsuma_runtime.values import Call


def transfer(recipient: AccountId, amount: int) -> Call:
    """Send the chain's own token. `amount` is in its smallest unit."""
    return Call("Balances", "transfer_keep_alive", {"dest": recipient, "value": amount})


def batch_all(calls: Sequence[Call]) -> Call:
    """Make several calls in one extrinsic, all or nothing."""
    return Call("Utility", "batch_all", {"calls": calls})


def sudo(call: Call) -> Call:
    """Make a call as root, with the sudo key."""
    return Call("Sudo", "sudo", {"call": call})
