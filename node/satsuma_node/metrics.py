"""What the node tells Prometheus. The names are Substrate's, so that its dashboards apply."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from satsuma_node.chain import Chain
from satsuma_node.pool import Pool


class Metrics:
    def __init__(self, chain: Chain, pool: Pool) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        height = Gauge("substrate_block_height", "The newest block.", ["status"], registry=registry)
        for status in ("best", "finalized"):
            height.labels(status).set_function(lambda: chain.head.number)
        Gauge(
            "substrate_ready_transactions_number", "Extrinsics that wait for a block.", registry=registry
        ).set_function(lambda: len(pool.ready()))
        Gauge("satsuma_database_bytes", "The size of the database.", registry=registry).set_function(
            chain.database.size
        )
        self.block_seconds = Histogram(
            "substrate_proposer_block_constructed", "Seconds to build and store a block.", registry=registry
        )
        self.calls = Counter(
            "substrate_rpc_calls_finished", "JSON-RPC calls.", ["method", "is_error"], registry=registry
        )
        self.connections = Gauge("satsuma_rpc_connections", "Open connections.", registry=registry)
