"""Times whole runs through the command line: `python bench/scenarios.py [SCENARIO...] [--runs N]`.

One unmeasured run of each scenario warms the build cache. Each measured run then has a fresh random seed.
Memory is the peak of the summed resident sizes of the lab and everything that it started.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

SAMPLE_S = 0.1


@dataclass(frozen=True)
class Measured:
    wall_s: float
    peak_mb: float
    round_trip_s: float
    pace: float


def resident_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def measure(scenario: str, seed: int, pace: str) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--scenario", scenario, "--seed", str(seed), "--pace", pace, "--out", folder]
        began_s, peak = time.monotonic(), 0
        with psutil.Popen(
            [sys.executable, "-m", "satsuma_lab", "run", *options], stdout=subprocess.DEVNULL
        ) as lab:
            while lab.poll() is None:
                peak = max(peak, resident_bytes(lab))
                time.sleep(SAMPLE_S)
        wall_s = time.monotonic() - began_s
        result = json.loads(Path(folder, "result.json").read_text())
    if not result["passed"]:
        sys.exit(f"{scenario} failed on seed {seed}: {result['reason']}")
    pace_ratio = result["chain_seconds"] / result["paced_wall_seconds"]
    return Measured(wall_s, peak / 1e6, result["round_trip_seconds"]["median"], pace_ratio)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["calm", "tour"])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--pace", choices=["warp", "live"], default="warp")
    options = parser.parse_args()
    print("| Scenario | Wall, median | Wall, worst | Peak memory | Round trip | Pace |")
    print("| --- | --- | --- | --- | --- | --- |")
    for scenario in options.scenarios:
        measure(scenario, 0, "warp")
        runs = [measure(scenario, random.randrange(2**32), options.pace) for _ in range(options.runs)]
        walls = [each.wall_s for each in runs]
        print(
            f"| `{scenario}` | {median(walls):.1f} s | {max(walls):.1f} s "
            f"| {max(each.peak_mb for each in runs):.0f} MB "
            f"| {median(each.round_trip_s for each in runs):.1f} s "
            f"| {median(each.pace for each in runs):.0f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
