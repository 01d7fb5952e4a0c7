"""`author_*`: submitting extrinsics."""

from satsuma_node.node import Node
from satsuma_node.pool import LAST_STATUSES, Status
from satsuma_node.rpc.methods import Cancel, Methods, Sink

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
    def report(status: Status, subject: bytes | None) -> None:
        sink.send(status if subject is None else {status: subject})
        if status in LAST_STATUSES:
            sink.close()

    extrinsic_hash = node.pool.submit(extrinsic, report)
    return lambda: node.pool.unwatch(extrinsic_hash)
