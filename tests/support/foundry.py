"""anvil, to compare with, and cast."""

import subprocess
import tempfile
import time

import psutil

from tests.support.javascript import PROJECTS, install
from tests.support.nodes import TIMEOUT_S, LiveNode, RpcClient


class Anvil(RpcClient):
    """`with Anvil(chain_id, "--no-mining") as anvil:` is called like a `LiveNode`."""

    post, ask = LiveNode.post, LiveNode.ask

    def __init__(self, chain_id, *flags):
        self._flags = ["--chain-id", str(chain_id), "--hardfork", "cancun", "--order", "fifo", *flags]

    def __enter__(self):
        self._home = tempfile.TemporaryDirectory(prefix="anvil-")
        command = [_binary("anvil"), "--port", "0", "--quiet", *self._flags]
        self.process = subprocess.Popen(command, env={"HOME": self._home.name})
        deadline = time.monotonic() + TIMEOUT_S
        while self.process.poll() is None and time.monotonic() < deadline:
            for each in psutil.Process(self.process.pid).net_connections():  # Quiet, it names no port.
                if each.status == psutil.CONN_LISTEN:
                    self.port = each.laddr.port
                    return self
            time.sleep(0.02)
        self.__exit__()
        raise RuntimeError("anvil did not start")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._home.cleanup()


def cast(url, *arguments):
    """The finished process. It sees none of the user's settings."""
    with tempfile.TemporaryDirectory() as home:
        return subprocess.run(
            [_binary("cast"), *map(str, arguments)],
            cwd=home,
            env={"HOME": home, "ETH_RPC_URL": url},
            capture_output=True,
            text=True,
            timeout=2 * TIMEOUT_S,
            check=False,
        )


def _binary(name):
    install(PROJECTS / "ethereum")
    return next(PROJECTS.glob(f"ethereum/node_modules/@foundry-rs/{name}-*/bin/{name}"))
