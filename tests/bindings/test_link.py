import socket

import pytest
from websocket import WebSocket

from satsuma_runtime import BadValue, Chain, Key, LinkDown, RpcError, Signer, transfer


@pytest.fixture
def lose_answer(monkeypatch):
    """`lose_answer(method)` drops the link once, after the node has run that method."""
    send = WebSocket.send

    def arm(method, meanwhile=lambda: None):
        def send_and_drop(link, payload):
            send(link, payload)
            if method.encode() in payload:
                monkeypatch.setattr(WebSocket, "send", send)
                link.recv()
                meanwhile()
                raise ConnectionResetError

        monkeypatch.setattr(WebSocket, "send", send_and_drop)

    return arm


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:9944", "ftp://127.0.0.1", "ws://", "ws://127.0.0.1:port", "ws://[::1"]
)
def test_a_malformed_address_is_refused(url):
    with pytest.raises(BadValue, match="not a node's address"):
        Chain(url)


def test_a_port_that_is_closed_or_silent_is_a_link_that_is_down():
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(LinkDown, match="cannot reach a node"):
            Chain.connect(url)
        port.listen()
        with pytest.raises(LinkDown, match=r"did not answer chain_getFinalizedHead within 0\.05 s"):
            Chain.connect(url, timeout_s=0.05)


def test_the_link_comes_back_with_the_node(start_node, tmp_path):
    node = start_node("tangerine-dev", base_path=tmp_path)
    with Chain.connect(node.http_url) as chain:
        head = chain.seal()
        node.stop()
        with pytest.raises(LinkDown):
            chain.head()
        node.start()
        assert chain.head() == head


def test_an_rpc_error_keeps_its_code_and_the_link(tangerine):
    with pytest.raises(RpcError, match="no_suchMethod") as error:
        tangerine.rpc("no_suchMethod")
    assert error.value.code == -32601
    assert tangerine.rpc("system_chainType") == "Development"


@pytest.mark.parametrize("sealed_meanwhile", [False, True])
def test_a_submission_whose_answer_was_lost_runs_once(manual_node, tangerine, lose_answer, sealed_meanwhile):
    recipient = Key.generate().account
    lose_answer("author_submitExtrinsic", lambda: sealed_meanwhile and manual_node.seal())

    submission = Signer(tangerine, Key.from_uri("//Alice")).submit(transfer(recipient, 3))

    assert submission.poll(tangerine.seal()).ok
    assert tangerine.balance(recipient) == 3


def test_sealing_is_not_repeated_when_its_answer_is_lost(tangerine, lose_answer):
    before = tangerine.head()
    lose_answer("engine_createBlock")
    with pytest.raises(LinkDown):
        tangerine.seal()
    assert tangerine.head().number == before.number + 1
