"""Real node processes, each on a free port."""

import http.client
import json
import re
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from satsuma_node.spec import ChainSpec

SATSUMA = [sys.executable, "-m", "satsuma_lab"]
TIMEOUT_S = 60


class RpcFailure(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message, self.data = error["code"], error["message"], error.get("data")


class RpcClient:
    """Calls on a node whose `ask(body)` returns the reply as JSON."""

    def batch(self, calls):
        """Send `(method, *params)` tuples as one batch, and return each result or `RpcFailure`."""
        requests = [request(*call, request_id=index) for index, call in enumerate(calls)]
        replies = self.ask(to_json(requests))
        return [RpcFailure(reply["error"]) if "error" in reply else reply["result"] for reply in replies]

    def rpc(self, method, *params):
        """`bytes` go as hex. An error is raised as `RpcFailure`."""
        (result,) = self.batch([(method, *params)])
        if isinstance(result, RpcFailure):
            raise result
        return result

    def seal(self, blocks=1):
        """Make blocks by hand, 2 s apart in chain time, and return the last one's hash as hex."""
        for _ in range(blocks):
            created = self.rpc("engine_createBlock", True, True, None)
        return created["hash"]

    def height(self):
        return int(self.rpc("chain_getHeader")["number"], 16)


class LiveNode(RpcClient):
    """`with LiveNode("tangerine-dev", genesis={"Sudo": {"key": bob}}) as node: node.seal()`

    `chain` is a shipped name or a `ChainSpec`, and `genesis` replaces fields of its pallets' sections.
    With a `base_path`, the chain outlives `stop()`, and `start()` continues it on the same port.
    """

    program = SATSUMA

    def __init__(self, chain="satsuma-dev", *, sealing="manual", genesis=None, base_path=None, flags=()):
        spec = chain if isinstance(chain, ChainSpec) else ChainSpec.load(chain)
        self.spec = spec.with_genesis(**genesis or {})
        self.port = 0
        self._folder = tempfile.TemporaryDirectory(prefix="satsuma-test-")
        spec_file, self._log = Path(self._folder.name, "spec.json"), Path(self._folder.name, "node.log")
        self.spec.write(spec_file)
        self._arguments = [
            *("--chain", spec_file),
            *(("--base-path", base_path) if base_path else ("--tmp",)),
            *(("--sealing", str(sealing)) if sealing else ()),
            *flags,
        ]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        sys.stderr.write(self.log)  # pytest shows it beside a failure.
        self._folder.cleanup()

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}"

    @property
    def http_url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._log.read_text()

    def launch(self):
        """Start the process, and do not wait for it to answer."""
        command = [*self.program, "node", "--rpc-port", str(self.port), *self._arguments]
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)

    def start(self):
        self.launch()
        answered, _, _ = select.select([self.process.stdout], [], [], TIMEOUT_S)
        address = answered and re.search(r"ws://127\.0\.0\.1:(\d+)", self.process.stdout.readline())
        if not address:
            self.stop()
            raise RuntimeError(f"the node did not start:\n{self.log}")
        self.port = int(address[1])
        return self

    def stop(self, how=signal.SIGTERM):
        """Return the exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(TIMEOUT_S)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def post(self, body, headers=None):
        """Send any bytes, and return the HTTP status and the reply's bytes."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_S)) as connection:
            connection.request("POST", "/", body, {"Content-Type": "application/json", **(headers or {})})
            response = connection.getresponse()
            return response.status, response.read()

    def ask(self, body):
        return json.loads(self.post(body)[1])


def refusal_of(*arguments):
    """Run `satsuma` on a user's mistake, and return the one line that it must say."""
    done = subprocess.run(
        [*SATSUMA, *arguments], capture_output=True, text=True, timeout=TIMEOUT_S, check=False
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def request(method, *params, request_id=1):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def to_json(value):
    return json.dumps(value, default=lambda data: "0x" + data.hex())


@pytest.fixture
def start_node():
    """`start_node(...)` takes the arguments of `LiveNode`. Each node stops when the test ends."""
    with ExitStack() as running:
        yield lambda *arguments, **named: running.enter_context(LiveNode(*arguments, **named))


@pytest.fixture
def satsuma_dev(start_node):
    return start_node("satsuma-dev")


@pytest.fixture
def tangerine_dev(start_node):
    return start_node("tangerine-dev")
