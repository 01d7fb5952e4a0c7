"""The pages of plain development chains, and the server that guards them."""

import json
import socket
import subprocess
from dataclasses import dataclass
from urllib.parse import quote, urljoin

import pytest

from satsuma_explorer.documents import Document
from satsuma_explorer.index import Index, Point
from satsuma_runtime import Key, Receipt, Satsuma, Signer, blake2_256, to_hex, to_ss58, transfer
from tests.support.explorer import TIMEOUT_S, Visitor, explored
from tests.support.nodes import SATSUMA, LiveNode

ALICE, STRANGER = Key.from_uri("//Alice"), Key.from_uri("//Stranger")
TRANSFERS = 30


@dataclass
class Scene:
    urls: tuple[str, str]
    visitor: Visitor
    paid: Receipt
    failed: Receipt


@pytest.fixture(scope="module")
def scene():
    with LiveNode() as home, LiveNode("tangerine-dev") as remote, Satsuma.connect(home.url) as chain:
        amounts = [*(n * 10**18 for n in range(1, TRANSFERS + 1)), 2**120]
        receipts = [
            Signer(chain, ALICE).submit(transfer(STRANGER.account, n)).poll(chain.seal()) for n in amounts
        ]
        with explored(home.url, remote.url, "--allow-host", "Satsuma.example") as visitor:
            yield Scene((home.url, remote.url), visitor, receipts[0], receipts[-1])


def test_every_link_of_a_chain_without_a_mission_leads_to_a_page(scene):
    statuses = {path: reply.status for _, path, reply in scene.visitor.crawl(each_kind=2)}
    assert {"/satsuma/state", "/tangerine/blocks/0"} <= statuses.keys()
    assert set(statuses.values()) == {200}


def test_an_extrinsic_shows_its_call_its_events_and_its_error(scene):
    paid, failed = (
        scene.visitor.read(f"/satsuma/blocks/{r.block.number}/{r.index}") for r in (scene.paid, scene.failed)
    )
    assert "Balances.transfer_keep_alive succeeded" in paid
    assert "amount 1,000,000,000,000,000,000" in paid
    assert f"Error {scene.failed.error}" in failed


def test_search_finds_a_block_an_extrinsic_and_an_account(scene):
    def found(text):
        return scene.visitor.get(f"/search?q={quote(text)}").headers["Location"]

    assert found(" #7 ") == "/satsuma/blocks/7"
    assert found(to_hex(scene.paid.block.hash).upper()) == "/satsuma/blocks/1"
    assert found(to_hex(scene.paid.hash)) == "/satsuma/blocks/1/1"
    assert found(to_hex(STRANGER.account)) == f"/satsuma/accounts/{to_ss58(STRANGER.account)}"
    assert "Account on tangerine" in scene.visitor.read(f"/search?q={to_ss58(STRANGER.account)}")
    assert "Nothing matches" in scene.visitor.read("/search?q=%00%ff")


def test_a_long_list_is_paged_without_a_gap_or_a_repeat(scene):
    path = f"/satsuma/accounts/{to_ss58(STRANGER.account)}"
    first = scene.visitor.get(path)
    (older,) = (link for link in first.links if "before=" in link)
    second = scene.visitor.get(urljoin(path, older))
    blocks = [link for reply in (first, second) for link in reply.links if "/blocks/" in link]
    assert blocks == [f"/satsuma/blocks/{number}/1" for number in range(TRANSFERS, 0, -1)]
    assert "Older" not in second.text


def test_state_is_queried_by_key_at_any_block(scene):
    path = f"/satsuma/state/System/Account?key0={to_ss58(STRANGER.account)}"
    assert "free 3,000,000,000,000,000,000" in scene.visitor.read(f"{path}&at=2")
    assert "Value Build 0 0" in scene.visitor.read("/satsuma/state/Treasury/Budgets?key0=Build+0")


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/nowhere", "no page at this address"),
        ("/satsuma/blocks/999", "no block 999 yet"),
        ("/satsuma/blocks/1/9", "has no extrinsic 9"),
        ("/satsuma/accounts/nobody", "not the SS58 address"),
        ("/satsuma/state/System/Nothing", "has no storage item Nothing"),
        ("/satsuma/state/System/Account?key0=12", "is not a key of type"),
        ("/satsuma?before=-1", "not a whole number"),
        ("/proposals/0", "no proposal 0"),
        ("/reviews/0", "no review 0"),
    ],
)
def test_a_wrong_address_says_what_is_wrong(scene, path, reason):
    reply = scene.visitor.get(path)
    assert reply.status == 404
    assert reason in reply.text


def test_only_known_hosts_are_answered_and_no_inline_script_may_run(scene):
    hosts = ("localhost:1", "satsuma.example", "localhost.other.example")
    assert [scene.visitor.get("/", Host=host).status for host in hosts] == [200, 200, 403]
    policy = scene.visitor.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_a_pruned_node_is_shown_from_its_oldest_state_and_a_stopped_one_is_unhealthy(scene):
    with LiveNode(flags=["--pruning", "256"]) as node:
        node.seal(300)
        with explored(node.url, scene.urls[1]) as visitor:
            assert "pruned its state up to block 44," in visitor.read("/satsuma")
            assert visitor.get("/satsuma/blocks/44").status == 410
            assert json.loads(visitor.get("/health").body)["blocks"] == {"satsuma": 300, "tangerine": 0}
            node.stop()
            assert [visitor.get(path).status for path in ("/health", "/")] == [503, 503]


def test_a_port_that_is_taken_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*SATSUMA, "explorer", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "give another --port" in done.stderr


def test_only_content_with_the_chains_hash_matches():
    digest = blake2_256(b"aye")
    assert [Document(digest, each).matches for each in (b"aye", b"nay", None)] == [True, False, False]


def test_a_sample_of_a_long_series_keeps_both_ends():
    index = Index()
    for n in range(1001):
        index.add_point("price", Point(n, n))
    assert [point.value for point in index.sample("price", 5)] == [0, 250, 500, 750, 1000]
    assert index.sample("other", 5) == []
    index.close()
