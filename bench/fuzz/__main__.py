"""`python -m bench.fuzz [TARGET...] [--seconds N] [--seed N]`. A finding ends it with a traceback."""

import argparse
import random
import time
from itertools import count, takewhile

from bench.fuzz import TARGETS, fuzz


def row(target: str, seed: int, seconds: float) -> str:
    began, cpu_began = time.monotonic(), time.process_time()
    verdicts = fuzz(target, seed, takewhile(lambda _: time.monotonic() - began < seconds, count()))
    wall_s, cpu_s = time.monotonic() - began, time.process_time() - cpu_began
    return f"| {target} | {seed} | {wall_s:.0f} | {cpu_s:.0f} | {verdicts.total():,} | {verdicts[True]:,} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=600, help="for each target")
    parser.add_argument("--seed", type=int, default=random.randrange(2**32))
    options = parser.parse_args()
    if unknown := set(options.targets) - TARGETS.keys():
        parser.error(f"{min(unknown)} is not one of {', '.join(TARGETS)}")
    print("| Target | Seed | Wall s | CPU s | Inputs | Accepted |\n| --- | --- | --- | --- | --- | --- |")
    for target in options.targets or TARGETS:
        print(row(target, options.seed, options.seconds), flush=True)


main()
