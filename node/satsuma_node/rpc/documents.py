"""`documents_*`: the contents behind the hashes that the chain holds."""

from satsuma_node.node import Node
from satsuma_node.rpc.methods import Methods
from satsuma_node.rpc.params import Hash

methods = Methods()


@methods.add("documents_get")
def document(node: Node, digest: Hash) -> bytes | None:
    return node.chain.indexed(b"document:" + digest)
