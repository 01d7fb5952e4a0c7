"""`engine_*`: sealing by hand. Served under manual sealing alone."""

from satsuma_node.node import Node
from satsuma_node.rpc.errors import InvalidParams, RpcError
from satsuma_node.rpc.methods import Methods
from satsuma_node.rpc.params import Hash
from satsuma_node.sealing import Manual

EMPTY_POOL = 12_000

methods = Methods()


@methods.add("engine_createBlock", unsafe=True)
def create_block(
    node: Node, create_empty: bool = True, finalize: bool = True, parent_hash: Hash | None = None
) -> object:
    """The block is final whatever `finalize` says."""
    assert isinstance(node.sealing, Manual)
    assert node.author is not None
    if parent_hash not in (None, node.chain.head.hash):
        raise InvalidParams("parent_hash: this chain has no forks, so the parent must be its head")
    header = node.sealing.create_block(node.author, create_empty)
    if header is None:
        raise RpcError(EMPTY_POOL, "No extrinsic is ready: set create_empty to make an empty block")
    return {"hash": header.hash, "aux": {"is_new_best": True}, "proof_size": 0}


@methods.add("engine_finalizeBlock", unsafe=True)
def finalize_block(node: Node, block_hash: Hash, justification: bytes | None = None) -> bool:
    """Any block that exists is final already."""
    node.chain.number_of(block_hash)
    return True
