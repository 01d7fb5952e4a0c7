"""The modules whose methods the node serves."""

from satsuma_node.node import Node
from satsuma_node.rpc import (
    author,
    chain,
    documents,
    engine,
    eth,
    eth_filters,
    eth_history,
    eth_pending,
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
    pending = eth_pending.Pending()
    modules = [*modules, eth_pending.methods_of(pending), eth_filters.methods_of(node, pending)]
    return Methods({name: entry for methods in modules for name, entry in methods.items()})
