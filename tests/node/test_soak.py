"""Short forms of the fuzzers and the soaks in bench/."""

import gc
import random
import resource
import sys

import pytest

from bench import kills, long_chain
from bench.fuzz import TARGETS, fuzz
from satsuma_node import state
from tests.support.inner_node import inner_node
from tests.support.nodes import TIMEOUT_S, RpcFailure
from tests.support.wire import Wire


@pytest.mark.parametrize("target", TARGETS)
def test_mangled_input_neither_crashes_nor_fools(target):
    verdicts = fuzz(target, seed=0, cases=range(2000))
    assert min(verdicts[True], verdicts[False]) > 50


def test_a_node_that_is_killed_at_random_moments_keeps_each_block_that_it_reported(tmp_path):
    assert kills.survive(tmp_path, 3, random.Random(2), ["--pruning", "4"]) >= 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_node_whose_disk_fills_stops_by_name_and_keeps_each_block_that_it_reported(start_node, tmp_path):
    node, reported = start_node("tangerine-dev", base_path=tmp_path), {}
    wire, limit = Wire(node), (tmp_path / "data.mdb").stat().st_size + 500_000
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (limit, limit))

    def seal_on():
        for number in range(1, 1000):
            reported[number] = kills.seal_one(wire, number)

    with pytest.raises(RpcFailure, match="the node stops"):
        seal_on()

    assert node.process.wait(TIMEOUT_S) == 2
    assert f"cannot write to {tmp_path}" in node.log
    node.stop()
    kills.check(node.start(), reported)
    assert node.height() == len(reported) > 0
    kills.seal_one(wire, len(reported) + 1)


def test_a_block_leaves_nothing_in_memory_beyond_the_caches(monkeypatch):
    monkeypatch.setattr(state, "CACHED_BYTES", 0)
    with inner_node("satsuma-dev") as node:

        def allocations_after(blocks):
            long_chain.grow(node, blocks)
            node.chain.head_state.main.cache.clear()
            gc.collect()
            return sys.getallocatedblocks()

        warm = allocations_after(300)
        assert allocations_after(1000) - warm < 500
