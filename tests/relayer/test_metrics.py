"""What the relayer tells Prometheus and a health check."""

import http.client
import re
import subprocess
import time
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from satsuma_relayer import Reading, Shipment, metrics
from tests.support.host_calls import RECIPIENTS, REVERTING, TANGERINE, post, submit
from tests.support.linked_nodes import linked_nodes
from tests.support.nodes import SATSUMA, TIMEOUT_S, refusal_of


def fetch(port, path):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_S)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def scrape(port):
    """Tangerine's samples, each by its name and its other label."""
    samples = (
        each
        for family in text_string_to_metric_families(fetch(port, "/metrics")[1])
        for each in family.samples
    )
    return {
        (name.removeprefix("satsuma_relayer_"), labels.get("kind") or labels.get("outcome")): value
        for name, labels, value, *_ in samples
        if labels.get("chain") == TANGERINE
    }


@pytest.fixture
def served():
    reported = metrics.Metrics()
    with metrics.serving(reported, "127.0.0.1", 0) as port:
        yield reported, port


def test_the_command_reports_what_it_carried_and_what_it_set_aside():
    with linked_nodes({"sealing": "instant"}, {"sealing": "instant", "genesis": RECIPIENTS}) as link:
        submit(link.satsuma, post(), post(to=REVERTING)).wait()
        nodes = ["--satsuma", link.satsuma.url, "--tangerine", link.tangerine.url]
        command = [*SATSUMA, "relay", *nodes, "--metrics-port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                port = int(re.search(r"http://127\.0\.0\.1:(\d+)/metrics", process.stdout.readline())[1])
                deadline = time.monotonic() + TIMEOUT_S
                while not scrape(port).get(("set_aside_requests", None)) and time.monotonic() < deadline:
                    time.sleep(0.05)
                samples, health = scrape(port), fetch(port, "/health")
            finally:
                process.kill()

    assert health == (200, "ok\n")
    assert samples["waiting_requests", None] == samples["set_aside_requests", None] == 1
    assert samples["messages_total", "deliveries"] >= 2
    assert samples["client_lag_blocks", None] == 0


def test_a_refused_batch_counts_none_of_its_messages(served):
    reported, port = served
    reported.record(
        [Shipment(TANGERINE, {"deliveries": 3}), Shipment(TANGERINE, {"deliveries": 4}, "late")], []
    )

    samples = scrape(port)

    assert samples["batches_total", "taken"] == samples["batches_total", "refused"] == 1
    assert samples["messages_total", "deliveries"] == 3


def test_it_is_healthy_only_while_steps_finish_and_both_clients_work(served, monkeypatch):
    reported, port = served
    assert fetch(port, "/health") == (503, "no step has finished yet\n")
    reported.record([], [Reading(TANGERINE, 0, 0, 0, "has frozen its light client")])
    assert fetch(port, "/health") == (503, f"{TANGERINE} has frozen its light client\n")
    reported.record([], [Reading(TANGERINE, 0, 0, 0, None)])
    assert fetch(port, "/health")[0] == 200

    monkeypatch.setattr(metrics, "monotonic", lambda: time.monotonic() + metrics.MAX_SILENCE_S + 1)

    assert fetch(port, "/health")[0] == 503
    assert "satsuma_relayer_healthy 0.0" in fetch(port, "/metrics")[1]
    assert fetch(port, "/")[0] == 404


def test_a_port_that_is_taken_is_a_mistake(served):
    assert "give another --metrics-port" in refusal_of("relay", "--metrics-port", str(served[1]))
