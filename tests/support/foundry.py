"""anvil, to compare with, and cast."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.javascript import PROJECTS, install
from tests.support.nodes import TIMEOUT_S, LiveNode


class Anvil:
    """`with Anvil(chain_id, "--no-mining") as anvil:` is called like a `LiveNode`."""

    http_url, url, post, batch, rpc = (
        LiveNode.http_url,
        LiveNode.url,
        LiveNode.post,
        LiveNode.batch,
        LiveNode.rpc,
    )

    def __init__(self, chain_id, *flags):
        self._flags = ["--chain-id", str(chain_id), "--hardfork", "cancun", "--order", "fifo", *flags]

    def __enter__(self):
        self._home = tempfile.TemporaryDirectory(prefix="anvil-")
        log = Path(self._home.name, "log")
        with log.open("wb") as output:
            command = [_binary("anvil"), "--port", "0", *self._flags]
            self.process = subprocess.Popen(command, stdout=output, env={"HOME": self._home.name})
        deadline = time.monotonic() + TIMEOUT_S
        while not (address := re.search(r"Listening on 127\.0\.0\.1:(\d+)\n", log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError("anvil did not start")
            time.sleep(0.02)
        self.port = int(address[1])
        return self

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
