"""`system_*`: what this node is."""

from typing import Annotated

from satsuma_node.node import Node
from satsuma_node.rpc.methods import Methods
from satsuma_node.rpc.params import parser_of
from satsuma_pallets.primitives.ss58 import parse_account

methods = Methods()

_parse_text = parser_of(str)

Account = Annotated[bytes, lambda value: parse_account(_parse_text(value))]


@methods.add("system_name")
def name(node: Node) -> str:
    return "Satsuma Node"


@methods.add("system_version")
def version(node: Node) -> str:
    from importlib import metadata

    return metadata.version("satsuma")


@methods.add("system_chain")
def chain(node: Node) -> str:
    return node.spec.name


@methods.add("system_chainType")
def chain_type(node: Node) -> str:
    return node.spec.chain_type


@methods.add("system_properties")
def properties(node: Node) -> object:
    return dict(node.spec.properties)


@methods.add("system_health")
def health(node: Node) -> object:
    return {"peers": 0, "isSyncing": False, "shouldHavePeers": False}


@methods.add("system_syncState")
def sync_state(node: Node) -> object:
    number = node.chain.head.number
    return {"startingBlock": 0, "currentBlock": number, "highestBlock": number}


@methods.add("system_nodeRoles")
def roles(node: Node) -> list[str]:
    return ["Authority" if node.author else "Full"]


@methods.add("system_accountNextIndex", "account_nextIndex")
def next_nonce(node: Node, account: Account) -> int:
    """Counts what is ready in the pool."""
    return node.pool.next_nonce(account)
