import json
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from tests.support.nodes import TIMEOUT_S
from tests.support.wire import ALICE, Wire


def test_the_health_check_and_the_metrics_follow_the_chain(satsuma_dev):
    node, wire = satsuma_dev, Wire(satsuma_dev)
    node.seal(3)
    wire.submit(wire.transfer(ALICE), b"junk")
    node.batch([("made_up",)])

    def get(path):
        with build_opener(ProxyHandler({})).open(node.http_url + path, timeout=TIMEOUT_S) as response:
            return response.read().decode()

    page = get("/metrics")
    shown = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
    }

    assert json.loads(get("/health")) == {"chain": "satsuma-dev", "block": 3}
    assert shown["substrate_block_height", "finalized"] == 3
    assert shown["substrate_proposer_block_constructed_count",] == 3
    assert shown["substrate_ready_transactions_number",] == 1
    assert shown["substrate_rpc_calls_finished_total", "true", "author_submitExtrinsic"] == 1
    assert shown["substrate_rpc_calls_finished_total", "false", "author_submitExtrinsic"] == 1
    assert shown["satsuma_database_bytes",] > 0
    assert "made_up" not in page
