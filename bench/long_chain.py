"""Memory and block time as a chain grows: `python -m bench.long_chain [--blocks N] [--keep DIR]`.

Each block pays a new account, so the state grows too. Memory is the node's own, without the pages of the
database that the kernel maps in and can drop. With `--keep`, the chain stays for other benchmarks to open.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import psutil

from satsuma_pallets.primitives.hashing import blake2_256
from tests.support.nodes import LiveNode, RpcClient, RpcFailure
from tests.support.wire import ALICE, Wire

BLOCKS_A_BATCH = 100
ROWS = 10
FLAT = 1.1
"""The caches fill and empty, so the peak of the second half is compared with that of the first."""


def grow(node: RpcClient, blocks: int) -> None:
    """Add blocks of one transfer each to a development chain under manual sealing."""
    wire = Wire(node)
    first = wire.next_nonce(ALICE)
    for start in range(first, first + blocks, BLOCKS_A_BATCH):
        calls = []
        for nonce in range(start, min(start + BLOCKS_A_BATCH, first + blocks)):
            transfer = wire.transfer(ALICE, nonce, to=payee(nonce))
            calls += [("author_submitExtrinsic", transfer), ("engine_createBlock", False)]
        for result in node.batch(calls):
            if isinstance(result, RpcFailure):
                raise result


def payee(nonce: int) -> bytes:
    return blake2_256(nonce.to_bytes(4))


def measure(node: LiveNode, database: Path, blocks: int) -> list[int]:
    """Print a row for each tenth of the blocks, and return the peak memory of each."""
    process, peaks = psutil.Process(node.process.pid), []
    print("| Blocks | Peak memory MB | CPU ms a block | Database MB |\n| --- | --- | --- | --- |")
    for _ in range(ROWS):
        peak, began_s, batches = 0, sum(process.cpu_times()[:2]), blocks // ROWS // BLOCKS_A_BATCH
        for _ in range(batches):
            grow(node, BLOCKS_A_BATCH)
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        block_ms = (sum(process.cpu_times()[:2]) - began_s) * 1000 / batches / BLOCKS_A_BATCH
        size = database.stat().st_size
        print(f"| {node.height():,} | {peak / 1e6:.0f} | {block_ms:.2f} | {size / 1e6:.0f} |", flush=True)
        peaks.append(peak)
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=100_000, help="rounded down to thousands")
    parser.add_argument("--chain", default="satsuma-dev")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--pruning", metavar="N")
    options = parser.parse_args()
    flags = ["--pruning", options.pruning] if options.pruning else []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        with LiveNode(options.chain, base_path=folder, flags=flags) as node:
            peaks = measure(node, folder / "data.mdb", max(options.blocks, ROWS * BLOCKS_A_BATCH))
    if max(peaks[ROWS // 2 :]) > FLAT * max(peaks[: ROWS // 2]):
        sys.exit("Memory was still growing in the second half.")


if __name__ == "__main__":
    main()
