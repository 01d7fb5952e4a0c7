"""A node inside this process, with no socket."""

import json
from contextlib import contextmanager

from satsuma_node.node import Settings, open_node
from satsuma_node.rpc.dispatch import Dispatcher
from satsuma_node.rpc.modules import served_methods
from satsuma_node.sealing import Manual
from satsuma_node.spec import ChainSpec
from tests.support.nodes import RpcClient


class InnerNode(RpcClient):
    def __init__(self, node):
        self.spec, self.runtime, self.pool, self.chain = node.spec, node.runtime, node.pool, node.chain
        self.dispatcher = Dispatcher(node, served_methods(node), allow_unsafe=True)

    def ask(self, body):
        return json.loads(self.dispatcher.answer(body))


@contextmanager
def inner_node(chain="tangerine-dev", base_path=None, **settings):
    with open_node(Settings(ChainSpec.load(chain), base_path, Manual(), **settings)) as node:
        yield InnerNode(node)
