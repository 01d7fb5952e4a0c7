"""JSON-RPC itself, and what a client may not ask."""

import http.client
import json
import socket
from contextlib import ExitStack, closing

import pytest
import websocket
from hypothesis import given, settings
from hypothesis import strategies as st

from satsuma_node.rpc import limits
from satsuma_pallets.system import System
from tests.support.nodes import LiveNode, RpcFailure, request, to_json
from tests.support.wire import ALICE, Socket, Wire

NAME = to_json(request("system_name"))


@pytest.fixture(scope="module")
def node():
    with LiveNode(flags=["--rpc-cors", "https://wallet.example"]) as node:
        yield node
        assert node.log == ""


def answer(node, body):
    return json.loads(node.post(body)[1])


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("", -32700),
        ('{"jsonrpc": "2.0", "method"', -32700),
        (b'"\xff"', -32700),
        ("[]", -32600),
        ("7", -32600),
        ('{"id": 1, "method": "system_name"}', -32600),
        ('{"jsonrpc": "2.0", "id": [], "method": "system_name"}', -32600),
        (to_json(request("system_nothing")), -32601),
        (to_json(request("chain_subscribeNewHeads")), -32601),
        (to_json(request("system_name", 1)), -32602),
        (to_json(request("state_getStorage")), -32602),
        (to_json(request("state_getStorage", "0x1")), -32602),
        (to_json(request("chain_getHeader", "0x00")), -32602),
        (to_json(request("chain_getBlockHash", -1)), -32602),
        (to_json(request("system_accountNextIndex", "Alice")), -32602),
        (to_json(request("state_getKeysPaged", "0x", limits.MAX_ITEMS + 1)), -32602),
        (to_json(request("state_call", "Core_nothing", "0x")), 4004),
    ],
)
def test_a_bad_request_gets_its_error_code(node, body, code):
    assert answer(node, body)["error"]["code"] == code


def test_a_batch_is_answered_in_order_except_for_its_notifications(node):
    by_name = {"jsonrpc": "2.0", "id": "b", "method": "chain_getBlockHash", "params": {"number": 0}}
    batch = [request("system_chain", request_id="a"), {"jsonrpc": "2.0", "method": "system_name"}, 5, by_name]

    first, invalid, last = answer(node, to_json(batch))

    assert (first["id"], first["result"]) == ("a", "Satsuma Development")
    assert (invalid["id"], invalid["error"]["code"]) == (None, -32600)
    assert (last["id"], last["result"]) == ("b", node.rpc("chain_getBlockHash", 0))


scalars = (
    st.none() | st.booleans() | st.integers(-1, 2**70) | st.floats(allow_nan=False, allow_infinity=False)
)
hexes = st.sampled_from([0, 1, 20, 32, 600]).flatmap(lambda size: st.binary(min_size=size, max_size=size))
words = st.sampled_from(["latest", "Core_version", "dispatch", "origin", "call", "to", "data", "é"])
anything = st.recursive(
    scalars | hexes | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(params=st.lists(anything, max_size=4))
def test_no_parameters_cause_an_internal_error(node, params):
    methods = [name for name in node.rpc("rpc_methods")["methods"] if name != "state_getMetadata"]
    for method, result in zip(methods, node.batch([(method, *params) for method in methods]), strict=True):
        assert not (isinstance(result, RpcFailure) and result.code == -32603), method


@pytest.mark.parametrize("depth", [limits.MAX_NESTING, 1_000_000])
def test_deep_nesting_is_refused_even_after_the_evm_has_run(node, depth):
    node.rpc("eth_call", {"data": "0x60006000f3"})  # Loading py-evm lifts Python's recursion limit.
    body = f'{{"jsonrpc": "2.0", "id": 1, "method": "system_name", "params": {"[" * depth}{"]" * depth}}}'
    assert answer(node, body)["error"]["code"] in (-32600, -32700)


def test_a_batch_has_a_limit(node):
    assert node.batch([("system_name",)] * limits.MAX_BATCH) == ["Satsuma Node"] * limits.MAX_BATCH
    assert answer(node, to_json([request("system_name")] * (limits.MAX_BATCH + 1)))["error"]["code"] == -32010


def test_an_oversized_request_is_refused_before_it_is_read(node):
    with closing(http.client.HTTPConnection("127.0.0.1", node.port)) as connection:
        connection.request("POST", "/", headers={"Content-Length": limits.MAX_REQUEST_BYTES + 1})
        assert connection.getresponse().status == 413

    with Socket(node) as client:
        client.raw.sock.sendall(b"\x81\xff" + (limits.MAX_REQUEST_BYTES + 1).to_bytes(8, "big") + bytes(4))
        opcode, reason = client.raw.recv_data()
        assert (opcode, int.from_bytes(reason[:2], "big")) == (websocket.ABNF.OPCODE_CLOSE, 1009)


def test_the_replies_to_a_batch_share_one_size_limit(node):
    wire = Wire(node)
    wire.submit(wire.sign(ALICE, wire.call(System.remark, bytes(3 << 20))))
    *served, refused = node.batch([("chain_getBlock", node.seal())] * 6)
    assert not any(isinstance(block, RpcFailure) for block in served)
    assert refused.code == -32008


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9944"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 200),
        ({"Origin": "https://polkadot.js.org"}, 200),
        ({"Origin": "https://wallet.example"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1.other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(node, headers, status):
    assert node.post(NAME, headers)[0] == status


def test_an_external_node_answers_to_any_name_but_not_to_any_page(start_node):
    node = start_node(sealing="instant", flags=["--rpc-external"])
    assert node.post(NAME, {"Host": "satsuma:9944", "Origin": "http://satsuma:9944"})[0] == 200
    assert node.post(NAME, {"Host": "satsuma:9944", "Origin": "https://other.example"})[0] == 403


def test_a_websocket_from_a_strange_page_is_refused(node):
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        Socket(node, origin="https://other.example")


def test_subscriptions_have_a_limit_and_a_cancelled_one_frees_its_place(node):
    with Socket(node) as client:
        held = [client.rpc("chain_subscribeNewHeads") for _ in range(limits.MAX_SUBSCRIPTIONS)]
        with pytest.raises(RpcFailure, match="may hold 1024 subscriptions"):
            client.rpc("chain_subscribeNewHeads")
        client.rpc("chain_unsubscribeNewHeads", held[0])
        assert client.rpc("chain_subscribeNewHeads") not in held


def test_the_keys_that_a_connection_watches_have_a_limit(node):
    keys = [index.to_bytes(2) for index in range(limits.MAX_ITEMS)]
    with Socket(node) as client:
        held = [
            client.rpc("state_subscribeStorage", keys) for _ in range(limits.MAX_WATCHED_KEYS // len(keys))
        ]
        with pytest.raises(RpcFailure, match="may watch 16384 storage keys"):
            client.rpc("state_subscribeStorage", keys)
        client.rpc("state_unsubscribeStorage", held[0])
        assert client.rpc("state_subscribeStorage", keys) not in held


def test_a_reader_that_falls_behind_is_dropped_and_delays_nobody(node):
    blocks = 80
    with Socket(node, sockopt=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)]) as slow:
        for _ in range(limits.MAX_SUBSCRIPTIONS):
            slow.rpc("chain_subscribeNewHeads")
        height = node.height()
        node.seal(blocks)
        assert node.height() == height + blocks
        with pytest.raises((ConnectionError, websocket.WebSocketConnectionClosedException)):
            slow.drain()


def test_connections_have_a_limit(satsuma_dev):
    with ExitStack() as held:
        clients = [held.enter_context(Socket(satsuma_dev)) for _ in range(limits.MAX_CONNECTIONS)]
        with socket.create_connection(("127.0.0.1", satsuma_dev.port)) as surplus:
            assert surplus.recv(12) == b"HTTP/1.1 429"
        assert clients[0].rpc("system_name") == "Satsuma Node"
        assert satsuma_dev.stop() == 0  # Open connections do not hold it up.
    assert satsuma_dev.log == ""
