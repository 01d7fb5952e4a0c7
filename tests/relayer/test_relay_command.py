"""`satsuma relay` as a process, and the loop that runs any reconciler as one."""

import signal
import subprocess
import threading

import pytest

from satsuma_lab.actor import run_actor
from satsuma_runtime import Chain, LinkDown
from satsuma_runtime.ismp import Ismp
from tests.support.host_calls import RECIPIENTS, post, submit
from tests.support.linked_nodes import linked_nodes
from tests.support.nodes import SATSUMA, TIMEOUT_S


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    stored = {"genesis": RECIPIENTS, "sealing": "instant", "base_path": tmp_path_factory.mktemp("tangerine")}
    with linked_nodes({"sealing": "instant"}, stored) as linked:
        yield linked


def relay(satsuma_url, tangerine_url):
    return [*SATSUMA, "relay", "--satsuma", satsuma_url, "--tangerine", tangerine_url]


def send_and_await_delivery(link):
    commitment = submit(link.satsuma, post()).wait().event("Ismp.Request")["commitment"]
    delivered = threading.Event()
    deadline = threading.Timer(TIMEOUT_S, delivered.set)
    deadline.start()
    tangerine = Ismp(link.tangerine)
    run_actor(
        lambda: tangerine.progress([commitment])[0].received and delivered.set(), [link.tangerine], delivered
    )
    deadline.cancel()
    assert tangerine.progress([commitment])[0].received


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_the_command_relays_across_a_node_restart_and_stops_cleanly(link, how):
    command = relay(link.satsuma.url, link.tangerine.url)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            send_and_await_delivery(link)
            if how is signal.SIGTERM:
                link.tangerine_node.stop()
                link.tangerine_node.start()
                send_and_await_delivery(link)
            process.send_signal(how)
            _, log = process.communicate(timeout=TIMEOUT_S)
        finally:
            process.kill()
    assert process.returncode == 0
    assert "deliveries 1" in log
    assert "Traceback" not in log


def test_a_mistake_is_one_line(link):
    url = link.satsuma.url
    for other, cause in ((url, "two different chains"), ("tangerine", "not a node's address")):
        result = subprocess.run(
            relay(url, other), capture_output=True, text=True, timeout=TIMEOUT_S, check=False
        )
        assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
        assert cause in result.stderr


def test_an_actor_gives_up_on_a_link_that_stays_down(start_node):
    node = start_node()
    with Chain.connect(node.url) as chain, pytest.raises(LinkDown):
        run_actor(node.stop, [chain], threading.Event(), patience_s=0.2)
