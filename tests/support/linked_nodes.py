"""Two node processes that trust each other, sealed by hand, and a relayer between them."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from satsuma_relayer import Relayer
from satsuma_runtime import Chain, Satsuma
from tests.support.nodes import LiveNode


@dataclass
class LinkedNodes:
    satsuma_node: LiveNode
    tangerine_node: LiveNode
    satsuma: Satsuma
    tangerine: Chain
    relayer: Relayer

    def seal(self, blocks=1):
        """Make blocks on both chains and relay nothing, as in an outage."""
        for _ in range(blocks):
            self.satsuma.seal()
            self.tangerine.seal()

    def tick(self, blocks=1):
        """Seal both chains, then step the relayer: a message crosses in each tick. Gives the shipments."""
        shipments = []
        for _ in range(blocks):
            self.seal()
            shipments += self.relayer.step()
        return shipments


@contextmanager
def linked_nodes(satsuma=None, tangerine=None):
    """Each argument holds keywords for that chain's `LiveNode`, such as `{"genesis": {...}}`."""
    with ExitStack() as running:
        nodes = [
            running.enter_context(LiveNode(name, **options or {}))
            for name, options in (("satsuma-dev", satsuma), ("tangerine-dev", tangerine))
        ]
        home = running.enter_context(Satsuma.connect(nodes[0].url))
        remote = running.enter_context(Chain.connect(nodes[1].url))
        yield LinkedNodes(*nodes, home, remote, Relayer(home, remote))
