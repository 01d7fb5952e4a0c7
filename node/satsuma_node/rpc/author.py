"""`author_*`: submitting extrinsics."""

import asyncio

from satsuma_node.node import Node
from satsuma_node.pool import LAST_STATUSES, Status
from satsuma_node.rpc.methods import Cancel, Methods, Sink

FINALIZED_DELAY_S = 0.5
"""@polkadot/api fetches the block on `inBlock`, and drops that status if another comes meanwhile, which
hangs a script that waits for it. So its kind of client, known by following the runtime version, hears of
finality late. Others hear at once."""

methods = Methods()


@methods.add("author_submitExtrinsic")
def submit(node: Node, extrinsic: bytes) -> bytes:
    return node.pool.submit(extrinsic)


@methods.add("author_pendingExtrinsics")
def pending(node: Node) -> list[bytes]:
    return [transaction.raw for transaction in node.pool.ready()]


@methods.subscription(
    "author_submitAndWatchExtrinsic",
    notification="author_extrinsicUpdate",
    unsubscribe=["author_unwatchExtrinsic"],
)
def submit_and_watch(node: Node, sink: Sink, extrinsic: bytes) -> Cancel:
    held: asyncio.TimerHandle | None = None

    def send(status: Status, subject: bytes | None) -> None:
        sink.send(status if subject is None else {status: subject})
        if status in LAST_STATUSES:
            sink.close()

    def report(status: Status, subject: bytes | None) -> None:
        nonlocal held
        if status == "finalized" and sink.client_follows("state_runtimeVersion"):
            held = asyncio.get_running_loop().call_later(FINALIZED_DELAY_S, send, status, subject)
        else:
            send(status, subject)

    extrinsic_hash = node.pool.submit(extrinsic, report)
    return lambda: held.cancel() if held else node.pool.unwatch(extrinsic_hash)
