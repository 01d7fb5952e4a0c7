"""The runtime in force at a block: its version, its metadata and its APIs."""

from typing import Annotated

from satsuma_node.deadline import time_limit
from satsuma_node.node import Node
from satsuma_node.releases import api_at
from satsuma_node.rpc.limits import MAX_CALL_S
from satsuma_node.rpc.methods import Cancel, Methods, Sink
from satsuma_node.rpc.params import Hash, parse_bytes
from satsuma_pallets.frame.api import FeeDetails, FeeInfo
from satsuma_pallets.primitives.codec import uint
from satsuma_pallets.primitives.scale import decode

methods = Methods()

# polkadot-api sends "" to a function that has no parameters.
Arguments = Annotated[bytes, lambda value: b"" if value == "" else parse_bytes(value)]


@methods.add("state_getMetadata")
def metadata(node: Node, at: Hash | None = None) -> bytes:
    """V14, since substrate-interface reads no other. The `Metadata` runtime API has the rest."""
    return api_at(node.chain, node.chain.number_of(at)).formats[14]


@methods.add("state_getRuntimeVersion", "chain_getRuntimeVersion")
def runtime_version(node: Node, at: Hash | None = None) -> object:
    version = api_at(node.chain, node.chain.number_of(at)).runtime_version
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
    """A release runs one version, so a client hears of the next only after it has reconnected."""
    sink.send(runtime_version(node))
    return lambda: None


@methods.add("state_call", "state_callAt")
def call(node: Node, name: str, data: Arguments, at: Hash | None = None) -> bytes:
    number = node.chain.number_of(at)
    with time_limit(MAX_CALL_S, "a runtime call"):
        return api_at(node.chain, number).call(
            name, data, node.chain.header(number), node.chain.state(number)
        )


@methods.add("system_dryRun", "system_dryRunAt")
def dry_run(node: Node, extrinsic: bytes, at: Hash | None = None) -> bytes:
    return call(node, "BlockBuilder_apply_extrinsic", extrinsic, at)


@methods.add("payment_queryInfo")
def fee_info(node: Node, extrinsic: bytes, at: Hash | None = None) -> object:
    """The weight is one number: @polkadot/api reads no other form from this method."""
    info = decode(FeeInfo, _quote(node, "info", extrinsic, at))
    return {
        "weight": info.weight.ref_time,
        "class": info.class_.name.lower(),
        "partialFee": str(info.partial_fee),
    }


@methods.add("payment_queryFeeDetails")
def fee_details(node: Node, extrinsic: bytes, at: Hash | None = None) -> object:
    fee = decode(FeeDetails, _quote(node, "fee_details", extrinsic, at)).inclusion_fee
    return {
        "inclusionFee": fee
        and {
            "baseFee": hex(fee.base_fee),
            "lenFee": hex(fee.len_fee),
            "adjustedWeightFee": hex(fee.adjusted_weight_fee),
        }
    }


def _quote(node: Node, kind: str, extrinsic: bytes, at: bytes | None) -> bytes:
    return call(node, f"TransactionPaymentApi_query_{kind}", extrinsic + uint(32).encode(len(extrinsic)), at)
