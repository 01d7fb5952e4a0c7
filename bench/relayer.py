"""Times the relayer on a backlog: `python -m bench.relayer [--backlog N]`.

Two nodes are sealed by hand, in turn with the relayer's steps, so nothing overlaps. Each request calls a
contract that accepts it. One new request is sent in every block, to see how long it waits.
"""

import argparse
import time

import psutil

from tests.support.backlog import drain, pile_up
from tests.support.host_calls import RECIPIENTS
from tests.support.linked_nodes import linked_nodes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backlog", type=int, default=10_000)
    count = parser.parse_args().backlog

    with linked_nodes(tangerine={"genesis": RECIPIENTS}) as link:
        backlog = pile_up(link, count)
        pids = None, link.satsuma_node.process.pid, link.tangerine_node.process.pid
        processes = [psutil.Process(pid) for pid in pids]
        cpu_before, began = [sum(each.cpu_times()[:2]) for each in processes], time.perf_counter()
        drained = drain(link, backlog)
        wall_s = time.perf_counter() - began
        cpu_s = [
            sum(each.cpu_times()[:2]) - before for each, before in zip(processes, cpu_before, strict=True)
        ]

    print(
        "| Backlog | Blocks | Delivered | A new request's longest wait | CPU: relayer, source, destination |"
    )
    print("| --- | --- | --- | --- | --- |")
    rate, wait, spent = (
        len(backlog) / wall_s,
        max(drained.fresh_waits),
        ", ".join(f"{s:.1f} s" for s in cpu_s),
    )
    print(f"| {len(backlog):,} | {drained.blocks} | {rate:,.0f}/s | {wait} block(s) | {spent} |")


if __name__ == "__main__":
    main()
