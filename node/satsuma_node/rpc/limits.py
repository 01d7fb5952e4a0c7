"""What one client may ask of the node."""

from collections.abc import Iterable

from satsuma_node.rpc.errors import RESPONSE_TOO_LARGE, RpcError

MAX_REQUEST_BYTES = 15 << 20
MAX_RESPONSE_BYTES = 32 << 20
MAX_NESTING = 16
MAX_BATCH = 1000
MAX_BATCH_S = 10
"""Calls of a batch that have not begun by then are refused, since no block is sealed meanwhile."""
MAX_CALL_S = 10
"""Of CPU time, for a call that runs the runtime."""
MAX_CONNECTIONS = 256
MAX_SUBSCRIPTIONS = 1024
MAX_WATCHED_KEYS = 16_384
"""For each connection, like the last: every block costs the node a read of each."""
MAX_BACKLOG_BYTES = 8 << 20
"""A connection that leaves more notifications than this unread is closed."""
MAX_ITEMS = 1000
"""In a list that is a parameter, and in a page of keys."""
REQUEST_TIMEOUT_S = 30
"""For an HTTP request to begin on an idle connection, and again for its body to arrive."""


def within_reply(values: Iterable[bytes | None]) -> list[bytes | None]:
    """A short request can name a long value many times, so this does not wait for the reply's own check."""
    taken, size = [], 0
    for value in values:
        if (size := size + 2 * len(value or b"")) > MAX_RESPONSE_BYTES:
            raise RpcError(RESPONSE_TOO_LARGE, f"a reply may hold {MAX_RESPONSE_BYTES} bytes")
        taken.append(value)
    return taken
