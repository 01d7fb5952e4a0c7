"""`chain_*`: headers and blocks. Every block is final at once, so the best head is the finalised one."""

from typing import Annotated

from satsuma_node.chain import UnknownBlock
from satsuma_node.node import Node
from satsuma_node.rpc.methods import Cancel, Methods, Sink
from satsuma_node.rpc.params import Hash, parse_quantity, parser_of
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.justification import GRANDPA_ENGINE
from satsuma_pallets.primitives.scale import encode

methods = Methods()

_parse_numbers = parser_of(list[int])

Numbers = Annotated[
    int | list[int], lambda value: _parse_numbers(value) if isinstance(value, list) else parse_quantity(value)
]


def header_json(header: Header) -> dict[str, object]:
    return {
        "parentHash": header.parent_hash,
        "number": hex(header.number),
        "stateRoot": header.state_root,
        "extrinsicsRoot": header.extrinsics_root,
        "digest": {"logs": [encode(item) for item in header.digest]},
    }


@methods.add("chain_getBlockHash", "chain_getHead")
def block_hash(node: Node, number: Numbers | None = None) -> object:
    if isinstance(number, list):
        return [node.chain.hash_of(each) for each in number]
    return node.chain.head.hash if number is None else node.chain.hash_of(number)


@methods.add("chain_getFinalizedHead", "chain_getFinalisedHead")
def finalized_head(node: Node) -> bytes:
    return node.chain.head.hash


@methods.add("chain_getHeader")
def header(node: Node, at: Hash | None = None) -> object:
    try:
        return header_json(node.chain.header(node.chain.number_of(at)))
    except UnknownBlock:
        return None


@methods.add("chain_getBlock")
def block(node: Node, at: Hash | None = None) -> object:
    chain = node.chain
    try:
        number = chain.number_of(at)
    except UnknownBlock:
        return None
    justification = chain.justification(number)
    return {
        "block": {"header": header_json(chain.header(number)), "extrinsics": chain.body(number)},
        # Substrate gives these as arrays of numbers, not as hex.
        "justifications": [[list(GRANDPA_ENGINE), list(justification)]] if justification else None,
    }


@methods.subscription(
    "chain_subscribeNewHeads",
    "chain_subscribeNewHead",
    notification="chain_newHead",
    unsubscribe=["chain_unsubscribeNewHeads", "chain_unsubscribeNewHead"],
)
@methods.subscription(
    "chain_subscribeAllHeads", notification="chain_allHead", unsubscribe=["chain_unsubscribeAllHeads"]
)
@methods.subscription(
    "chain_subscribeFinalizedHeads",
    "chain_subscribeFinalisedHeads",
    notification="chain_finalizedHead",
    unsubscribe=["chain_unsubscribeFinalizedHeads", "chain_unsubscribeFinalisedHeads"],
)
def heads(node: Node, sink: Sink) -> Cancel:
    sink.send(header_json(node.chain.head))
    return node.chain.listen(lambda head: sink.send(header_json(head)))
