"""Kills a node at random moments: `python -m bench.kills [--kills N] [--seed N]`.

A client has it seal without pause, and notes each block that it reports. After each `kill -9`, the node must
reopen with all of those, and with a state that is whole. Some kills come while it starts.
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from threading import Timer

from bench.long_chain import payee
from satsuma_pallets.primitives.trie import root_of
from tests.support.nodes import LiveNode
from tests.support.wire import ALICE, Wire, unhex

MAX_LIFE_S = 0.1
PAGE = 1000


def survive(folder: Path, kills: int, rng: random.Random, flags: Sequence[str] = ()) -> int:
    """Return how many blocks the node reported, none of which it lost."""
    reported: dict[int, str] = {}
    with LiveNode("tangerine-dev", base_path=folder, flags=flags) as node:
        for _ in range(kills):
            _seal_until_killed(node, rng.uniform(0, MAX_LIFE_S), reported)
            if rng.random() < 0.2:
                node.launch()
                time.sleep(rng.uniform(0, 1))
                node.stop(signal.SIGKILL)
            check(node.start(), reported)
        assert node.log == "", node.log
    return len(reported)


def seal_one(wire: Wire, number: int) -> str:
    """Block n holds Alice's n-th transfer."""
    wire.node.rpc("author_submitExtrinsic", wire.transfer(ALICE, number - 1, to=payee(number % 100)))
    return wire.node.seal()


def check(node: LiveNode, reported: dict[int, str]) -> None:
    """Every reported block is there. The head has its body, its justification and all of its state."""
    wire, numbers = Wire(node), list(reported)
    for start in range(0, len(numbers), PAGE):
        page = numbers[start : start + PAGE]
        assert node.rpc("chain_getBlockHash", page) == [reported[number] for number in page]
    head = wire.header()
    assert wire.next_nonce(ALICE) == head.number
    assert head.number == 0 or (wire.body() and node.rpc("chain_getBlock")["justifications"])
    state, keys = {}, [None]
    while keys := node.rpc("state_getKeysPaged", None, PAGE, keys[-1]):
        (found,) = node.rpc("state_queryStorageAt", keys)
        state |= {unhex(key): unhex(value) for key, value in found["changes"]}
    assert root_of(state) == head.state_root


def _seal_until_killed(node: LiveNode, life_s: float, reported: dict[int, str]) -> None:
    wire, number = Wire(node), node.height() + 1
    reported[number] = seal_one(wire, number)
    Timer(life_s, node.process.kill).start()
    with suppress(ConnectionError, HTTPException):
        while True:
            number += 1
            reported[number] = seal_one(wire, number)
    assert node.stop(signal.SIGKILL) == -signal.SIGKILL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="while it seals")
    parser.add_argument("--seed", type=int, default=random.randrange(2**32))
    parser.add_argument("--pruning", metavar="N")
    options = parser.parse_args()
    began, flags = time.monotonic(), ["--pruning", options.pruning] if options.pruning else []
    with tempfile.TemporaryDirectory() as folder:
        blocks = survive(Path(folder), options.kills, random.Random(options.seed), flags)
    wall_s, cpu_s = time.monotonic() - began, sum(os.times()[:4])
    print("| Kills | Seed | Wall s | CPU s | Blocks reported and kept |\n| --- | --- | --- | --- | --- |")
    print(f"| {options.kills} | {options.seed} | {wall_s:.0f} | {cpu_s:.0f} | {blocks:,} |")


if __name__ == "__main__":
    main()
