"""The modules whose methods the node serves."""

from satsuma_node.node import Node
from satsuma_node.rpc import (
    author,
    chain,
    documents,
    engine,
    eth,
    eth_history,
    ismp,
    rehearsal,
    runtime,
    state,
    system,
)
from satsuma_node.rpc.methods import Methods
from satsuma_node.sealing import Manual

MODULES = [
    author.methods,
    chain.methods,
    documents.methods,
    eth.methods,
    eth_history.methods,
    ismp.methods,
    rehearsal.methods,
    runtime.methods,
    state.methods,
    system.methods,
]


def served_methods(node: Node) -> Methods:
    modules = [*MODULES, engine.methods] if isinstance(node.sealing, Manual) else MODULES
    return Methods({name: entry for methods in modules for name, entry in methods.items()})
