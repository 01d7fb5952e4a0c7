"""Prometheus metrics at `/metrics`, and a health check at `/health`."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest

from satsuma_relayer.lane import Reading, Shipment

MAX_SILENCE_S = 30
"""While both nodes answer, a step is taken at least every second."""
REQUEST_TIMEOUT_S = 10


class Metrics:
    """Written by the relayer's thread and read by the server's, so a scrape never waits for a node."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._stepped_at: float | None = None
        self._faults: list[str] = []

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "satsuma_relayer", registry=self.registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "satsuma_relayer", registry=self.registry)

        self._batches = counter("batches", "Batches offered to a chain's pool.", "chain", "outcome")
        self._messages = counter("messages", "What the batches that a pool took held.", "chain", "kind")
        self._waiting = gauge("waiting_requests", "Requests that a chain has not received.", "chain")
        self._set_aside = gauge("set_aside_requests", "Waiting requests that have failed before.", "chain")
        self._lag = gauge("client_lag_blocks", "Blocks of its peer that a chain has not verified.", "chain")
        gauge("healthy", "1 while /health answers 200.").set_function(lambda: self.trouble() is None)

    def record(self, shipments: Iterable[Shipment], readings: list[Reading]) -> None:
        """Note a step that has finished."""
        for shipment in shipments:
            self._batches.labels(shipment.chain, "refused" if shipment.refusal else "taken").inc()
            if not shipment.refusal:
                for kind, count in shipment.counts.items():
                    self._messages.labels(shipment.chain, kind).inc(count)
        for reading in readings:
            self._waiting.labels(reading.chain).set(reading.waiting)
            self._set_aside.labels(reading.chain).set(reading.set_aside)
            self._lag.labels(reading.chain).set(reading.lag_blocks)
        self._faults = [f"{each.chain} {each.fault}" for each in readings if each.fault]
        self._stepped_at = monotonic()

    def trouble(self) -> str | None:
        """Why requests cannot cross."""
        if self._stepped_at is None:
            return "no step has finished yet"
        if monotonic() - self._stepped_at > MAX_SILENCE_S:
            return f"no step has finished for {MAX_SILENCE_S} s: a node is not answering"
        return "; ".join(self._faults) or None


@contextmanager
def serving(metrics: Metrics, host: str, port: int) -> Iterator[int]:
    """Answer on a thread, and give the port. Raises `OSError` if it is taken."""

    class Handler(BaseHTTPRequestHandler):
        timeout = REQUEST_TIMEOUT_S

        def do_GET(self) -> None:
            match self.path.partition("?")[0], metrics.trouble():
                case "/metrics", _:
                    self._reply(HTTPStatus.OK, generate_latest(metrics.registry), CONTENT_TYPE_LATEST)
                case "/health", None:
                    self._reply(HTTPStatus.OK, b"ok\n")
                case "/health", trouble:
                    self._reply(HTTPStatus.SERVICE_UNAVAILABLE, f"{trouble}\n".encode())
                case _:
                    self._reply(HTTPStatus.NOT_FOUND, b"try /metrics or /health\n")

        def _reply(self, status: HTTPStatus, body: bytes, kind: str = "text/plain; charset=utf-8") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Scrapes would drown the relayer's log."""

    with ThreadingHTTPServer((host, port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
