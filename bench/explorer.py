"""Times the explorer's pages on a long chain: `python -m bench.explorer [--blocks N]`.

It runs the `calm` scenario, then lengthens Satsuma's chain with a transfer in every tenth block. Once the
explorer has indexed it all, each kind of page is found by following links, and asked for several times.
A block is sealed before each request, so that no answer comes from what was read for the last.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

from satsuma_lab.genesis import CHAINS
from satsuma_lab.processes import start_nodes
from satsuma_lab.run_folder import RunFolder
from satsuma_runtime import Satsuma, Signer, transfer
from tests.support.explorer import Visitor, explored
from tests.support.runs import run

BUSY_EVERY = 10
REQUESTS = 5
TARGET_MS = 200
INDEXING_TIMEOUT_S = 7_200


def lengthen(home: Satsuma, signer: Signer, blocks: int) -> None:
    for number in range(home.head().number, blocks):
        if number % BUSY_EVERY == 0:
            signer.submit(transfer(bytes([7]) * 32, 1))
        home.rpc("engine_createBlock", True, True, None)


def time_ms(home: Satsuma, visitor: Visitor, path: str) -> float:
    home.seal()
    began_s = time.perf_counter()
    status = visitor.get(path).status
    assert status in (200, 303), f"{path} answered {status}"
    return 1000 * (time.perf_counter() - began_s)


def measure(folder: RunFolder, blocks: int) -> None:
    flags = {
        chain: ["--rpc-port", 0, "--sealing", "manual", "--key-file", folder.keys.file(f"{chain}-validator")]
        for chain in CHAINS
    }
    with start_nodes(folder, flags, folder.logs) as chains:
        home = chains.home
        lengthen(home, Signer(home, folder.keys["proposer"]), blocks)
        began_s = time.monotonic()
        with explored(home.url, chains.remote.url, timeout_s=INDEXING_TIMEOUT_S) as visitor:
            print(f"Indexed {home.head().number:,} blocks in {time.monotonic() - began_s:.0f} s.\n")
            paths = {kind: path for kind, path, _ in visitor.crawl(each_kind=2)}
            paths["/search"] = f"/search?q={home.head_at(blocks // 2).hash.hex()}"
            times = {
                kind: [time_ms(home, visitor, path) for _ in range(REQUESTS)] for kind, path in paths.items()
            }
    print("| Page | Median, ms | Slowest, ms |\n| --- | --- | --- |")
    for kind, each in sorted(times.items(), key=lambda item: -median(item[1])):
        print(f"| `{kind}` | {median(each):.0f} | {max(each):.0f} |")
    if slow := [kind for kind, each in times.items() if median(each) > TARGET_MS]:
        raise SystemExit(f"Over {TARGET_MS} ms: {', '.join(slow)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=100_000)
    blocks = parser.parse_args().blocks
    with tempfile.TemporaryDirectory() as scratch:
        finished = run(Path(scratch, "run"))
        assert finished.status == 0, finished.stdout + finished.stderr
        measure(RunFolder(finished.folder), blocks)


if __name__ == "__main__":
    main()
