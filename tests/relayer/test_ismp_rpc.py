"""The node's `ismp_*` methods, called in process so that a test can alter the runtime and the limits."""

import pytest

from satsuma_node.node import Settings, open_node
from satsuma_node.rpc import ismp as rpc
from satsuma_node.rpc.errors import InvalidParams
from satsuma_node.sealing import parse_sealing
from satsuma_node.spec import ChainSpec
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.ismp.light_client import IsmpGrandpa
from satsuma_pallets.ismp.messages import MAX_HEADERS
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.primitives.block import Consensus
from satsuma_pallets.primitives.justification import GRANDPA_ENGINE, Authority, ScheduledChange
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.runtimes import tangerine
from satsuma_pallets.system import System
from tests.support.mailbox import SATSUMA, TANGERINE
from tests.support.memory_chain import MemoryChain


@pytest.fixture
def node():
    with open_node(Settings(ChainSpec.load("satsuma-dev"), None, parse_sealing("manual"))) as opened:
        yield opened


def seal(node, blocks=1):
    for _ in range(blocks):
        node.author.seal(node.chain.executive.time_ms(node.chain.head_state) + 2000, create_empty=True)


def test_consensus_proofs_stop_at_each_handover_so_a_client_can_follow(node, monkeypatch):
    def hand_over(grandpa):
        system = grandpa.runtime[System]
        if system.number.get() in (3, 4):
            change = ScheduledChange([Authority(*each) for each in grandpa.authorities.get()], delay=0)
            system.deposit_log(Consensus(GRANDPA_ENGINE, encode(change)))
            grandpa.current_set_id.put(grandpa.current_set_id.get() + 1)

    with monkeypatch.context() as patched:
        patched.setattr(Grandpa, "on_finalize", hand_over)
        seal(node, 7)
    trust = ChainSpec.load("tangerine-dev").genesis["IsmpGrandpa"]
    follower = MemoryChain(tangerine(), {"IsmpGrandpa": trust})
    light_client = follower[IsmpGrandpa]
    heights = [0]
    while heights[-1] < 7:
        answer = rpc.consensus_proof(node, heights[-1])
        assert light_client.update(SATSUMA.id, answer["proof"])
        heights.append(answer["height"])
    assert heights == [0, 3, 4, 7]
    assert light_client.clients[SATSUMA.id].trusted.set_id == 2


def test_outstanding_requests_come_in_pages(node, monkeypatch):
    def send(grandpa):
        for _ in range(5):
            grandpa.runtime[Ismp].dispatch_post(
                from_=b"sender!!", dest=TANGERINE, to=b"", body=b"", timeout_s=0
            )

    monkeypatch.setattr(Grandpa, "on_finalize", send)
    monkeypatch.setattr(rpc, "MAX_ITEMS", 2)
    seal(node)
    pages = [rpc.outstanding(node, TANGERINE)]
    while after := pages[-1]["next"]:
        pages.append(rpc.outstanding(node, TANGERINE, after))
    assert [len(page["requests"]) for page in pages] == [2, 2, 1]
    assert sorted(each["nonce"] for page in pages for each in page["requests"]) == [0, 1, 2, 3, 4]
    assert rpc.outstanding(node, SATSUMA)["requests"] == []


def test_what_cannot_be_answered_is_refused_or_null(node):
    with pytest.raises(InvalidParams, match="no block after 0"):
        rpc.consensus_proof(node, 0)
    with pytest.raises(InvalidParams, match="1 to 512"):
        rpc.headers(node, 0, MAX_HEADERS)
    assert rpc.requests(node, [bytes(32)]) == [None]
    assert rpc.status(node, SATSUMA)["client"] is None
