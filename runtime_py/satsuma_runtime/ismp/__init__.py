"""ISMP on a live chain: its requests, its light clients, and the proofs that another chain asks for.

`reader` reads, `records` is what it returns, and `messages` builds what a relayer submits.
"""

from satsuma_runtime.ismp import messages
from satsuma_runtime.ismp.reader import MAX_REQUESTS, Ismp
from satsuma_runtime.ismp.records import (
    Client,
    Finality,
    GetRequest,
    Outstanding,
    PostRequest,
    Progress,
    Proof,
    Request,
    Status,
)

__all__ = [
    "MAX_REQUESTS",
    "Client",
    "Finality",
    "GetRequest",
    "Ismp",
    "Outstanding",
    "PostRequest",
    "Progress",
    "Proof",
    "Request",
    "Status",
    "messages",
]
