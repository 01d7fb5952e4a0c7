"""The runtime in force at a block: its version, its metadata and its APIs."""

from satsuma_node.database import Table
from satsuma_node.deadline import time_limit
from satsuma_node.node import Node
from satsuma_node.rpc.errors import EXECUTION_FAILED, RpcError
from satsuma_node.rpc.limits import MAX_CALL_S
from satsuma_node.rpc.methods import Cancel, Methods, Sink
from satsuma_node.rpc.params import Hash
from satsuma_pallets.frame.version import CODE_KEY, RuntimeVersion
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.scale import decode

methods = Methods()


def _code(node: Node, at: bytes | None) -> bytes:
    return node.chain.state(node.chain.number_of(at)).get(CODE_KEY) or b""


def _stored(node: Node, table: Table, at: bytes | None) -> bytes:
    code = _code(node, at)
    row = node.chain.database.get(table, code)
    if row is None:
        raise RpcError(EXECUTION_FAILED, f"this node has never run {code.decode()}")
    return row


@methods.add("state_getMetadata")
def metadata(node: Node, at: Hash | None = None) -> bytes:
    return _stored(node, Table.METADATA, at)


@methods.add("state_getRuntimeVersion", "chain_getRuntimeVersion")
def runtime_version(node: Node, at: Hash | None = None) -> object:
    version = decode(RuntimeVersion, _stored(node, Table.VERSIONS, at))
    return {
        "specName": version.spec_name,
        "implName": version.impl_name,
        "authoringVersion": version.authoring_version,
        "specVersion": version.spec_version,
        "implVersion": version.impl_version,
        "apis": version.apis,
        "transactionVersion": version.transaction_version,
        "systemVersion": version.system_version,
        "stateVersion": version.system_version,
    }


@methods.subscription(
    "state_subscribeRuntimeVersion",
    "chain_subscribeRuntimeVersion",
    notification="state_runtimeVersion",
    unsubscribe=["state_unsubscribeRuntimeVersion", "chain_unsubscribeRuntimeVersion"],
)
def subscribe_runtime_version(node: Node, sink: Sink) -> Cancel:
    sent = None

    def report(head: Header) -> None:
        nonlocal sent
        if sent != (code := _code(node, head.hash)):
            sent = code
            sink.send(runtime_version(node, head.hash))

    report(node.chain.head)
    return node.chain.listen(report)


@methods.add("state_call", "state_callAt")
def call(node: Node, name: str, data: bytes, at: Hash | None = None) -> bytes:
    number = node.chain.number_of(at)
    with time_limit(MAX_CALL_S, "a runtime call"):
        return node.api.call(name, data, node.chain.header(number), node.chain.state(number))
