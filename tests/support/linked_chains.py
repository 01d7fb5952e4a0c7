"""Two memory chains that trust each other, and real proofs between them.

link = LinkedChains()
link.satsuma[Ismp].dispatch_post(...)
link.relay()  # The request is delivered, and so is each reply.
"""

from satsuma_pallets.frame.errors import DispatchError
from satsuma_pallets.frame.origin import NONE
from satsuma_pallets.ismp.finality import ChainKind, FinalityProof
from satsuma_pallets.ismp.light_client import IsmpGrandpa
from satsuma_pallets.ismp.messages import (
    MAX_HEADERS,
    AcknowledgementMessage,
    ConsensusMessage,
    EarlierResponseMessage,
    GetTimeout,
    PostTimeout,
    Proof,
    RequestMessage,
    ResponseMessage,
    StateMachineHeight,
    StateMachineId,
    TimeoutMessage,
    TrieHasher,
    TrieProof,
)
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.records import CHILD_TRIE, INDEX_PREFIX, Table
from satsuma_pallets.ismp.types import GetRequest, PostRequest, Request, expired
from satsuma_pallets.primitives.justification import justify
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.trie import prove
from satsuma_pallets.runtimes import satsuma, tangerine
from tests.support.memory_chain import BLOCK_MS, MemoryChain, grandpa_key

LABEL = b"tests"


def authorities(*keys):
    return [{"key": "0x" + bytes(key.verify_key).hex()} for key in keys]


def trusting(name, **terms):
    """The genesis section by which a chain follows the memory chain with this runtime name."""
    trust = {"chain": f"SUBSTRATE-{name[:4]}", "authorities": authorities(grandpa_key(name))}
    return {"IsmpGrandpa": {"clients": [trust | terms]}}


def finality_proof(headers, keys, set_id=0):
    target = headers[-1]
    justification = encode(justify(target.hash, target.number, set_id, keys))
    return FinalityProof(ChainKind.Standalone, target.hash, justification, list(headers))


def sent(chain, commitment):
    """A request that the chain has dispatched."""
    return decode(Request, chain.indexed(INDEX_PREFIX + commitment)).request


def outstanding(chain):
    """The requests whose commitments are in the chain's last finished block, oldest first."""
    keys = chain.state_at().trie(CHILD_TRIE).keys(Table.COMMITMENTS.value)
    return sorted((sent(chain, key[-32:]) for key in keys), key=lambda request: request.nonce)


class Courier:
    """Makes messages for `chain` about the finished blocks of `peer`. Heights default to its head."""

    def __init__(self, chain, peer):
        self.chain, self.peer = chain, peer
        self.peer_host = peer[Ismp].host.get()

    @property
    def client(self):
        return self.chain[IsmpGrandpa].clients[self.peer_host.id]

    def headers(self, first, last):
        return [block.header for block in self.peer.blocks[first : last + 1]]

    def consensus(self, height=None, first=None):
        headers = self.headers(first or self.client.trusted.number + 1, height or self.peer.head.number)
        return self.consensus_from(finality_proof(headers, [grandpa_key(self.peer.runtime.name)]))

    def consensus_from(self, proof):
        return ConsensusMessage(encode(proof), self.peer_host.id, LABEL)

    def proof(self, keys, child=CHILD_TRIE, height=None, state=None):
        """`state` is the block that is read, where that is not the one that the proof names."""
        height = height or self.peer.head.number
        nodes = prove(self.peer.state_at(state or height).trie(child), keys)
        at = StateMachineHeight(StateMachineId(self.peer_host, self.peer_host.id), height)
        return Proof(at, encode(TrieProof(TrieHasher.Blake2, nodes)))

    def delivery(self, *posts, height=None):
        return RequestMessage(list(posts), self._entries(Table.COMMITMENTS, posts, height), LABEL)

    def timeout(self, *posts, height=None):
        return TimeoutMessage(PostTimeout(list(posts), self._entries(Table.RECEIPTS, posts, height)))

    def acknowledgement(self, *posts):
        return AcknowledgementMessage(
            [post.commitment() for post in posts], self._entries(Table.RECEIPTS, posts)
        )

    def response(self, get):
        return ResponseMessage([get], self.proof(get.keys, b"", get.height), LABEL)

    def earlier_response(self, get):
        ancestry = self.headers(get.height, self.peer.head.number)
        return EarlierResponseMessage([get], ancestry, self.proof(get.keys, b"", state=get.height), LABEL)

    def handle(self, *messages):
        """Dispatch a batch in the open block. It may raise `DispatchError`."""
        self.chain.dispatch(NONE, Ismp.handle_unsigned, list(messages))

    def extrinsic(self, *messages):
        return self.chain.unsigned(self.chain.call(Ismp.handle_unsigned, list(messages)))

    def catch_up(self):
        while (known := self.client.trusted.number) < self.peer.head.number:
            self.handle(self.consensus(min(known + MAX_HEADERS, self.peer.head.number)))

    def carry(self):
        """Hand over all that is due, and say whether there was anything."""
        messages = self._due()
        for message in messages:
            self.catch_up()
            try:
                self.handle(message)
            except DispatchError as error:
                if error.name != "Ismp.NothingToDo":
                    raise
        return bool(messages)

    def _due(self):
        peer_state = self.peer.state_at()
        now_s, peer_s = (each.executive.time_ms(each.state_at()) // 1000 for each in (self.chain, self.peer))
        messages = [
            self.delivery(request)
            for request in outstanding(self.peer)
            if isinstance(request, PostRequest)
            and not (expired(request, now_s) or self.chain[Ismp].holds(Table.RECEIPTS, request.commitment()))
        ]
        for request in outstanding(self.chain):
            if isinstance(request, GetRequest):
                if expired(request, now_s):
                    messages.append(TimeoutMessage(GetTimeout([request])))
                elif request.height <= self.peer.head.number:
                    messages.append(self.earlier_response(request))
            elif expired(request, peer_s) and not peer_state.get(
                Table.RECEIPTS.key(request.commitment()), CHILD_TRIE
            ):
                messages.append(self.timeout(request))
        return messages

    def _entries(self, table, posts, height=None):
        return self.proof([table.key(post.commitment()) for post in posts], height=height)


class LinkedChains:
    """`runtimes` replaces Satsuma's and tangerine's. Each genesis is merged over the trust in the other."""

    def __init__(self, satsuma_genesis=None, tangerine_genesis=None, runtimes=None):
        home, remote = runtimes or (satsuma(), tangerine())
        self.satsuma = MemoryChain(home, trusting(remote.name) | (satsuma_genesis or {}))
        self.tangerine = MemoryChain(remote, trusting(home.name) | (tangerine_genesis or {}))
        self.to_satsuma = Courier(self.satsuma, self.tangerine)
        self.to_tangerine = Courier(self.tangerine, self.satsuma)

    def seal(self, after_ms=BLOCK_MS):
        """Finish a block on both chains and carry nothing, as in an outage."""
        self.satsuma.next_block(after_ms)
        self.tangerine.next_block(after_ms)

    def tick(self):
        """Finish a block on both chains, then carry what is due into their open blocks."""
        self.seal()
        return any([self.to_tangerine.carry(), self.to_satsuma.carry()])

    def relay(self, max_blocks=8):
        """Tick until nothing is due. A request whose callback keeps failing uses up `max_blocks`."""
        for _ in range(max_blocks):
            if not self.tick():
                return
