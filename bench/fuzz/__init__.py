"""Seeded fuzzers of what reads other people's bytes.

A target is a context manager that yields `attempt(rng)`. That makes one input and tries it, and returns
whether it was accepted. It raises if the code crashed, or accepted what it must not.
"""

import signal
from collections import Counter
from collections.abc import Iterable
from random import Random

from bench.fuzz import rpc, verifiers

HANG_S = 60
"""Of CPU time for one input: more than any limit of the node."""

TARGETS = {
    "scale": verifiers.scale,
    "proof": verifiers.proof,
    "justification": verifiers.justification,
    "rpc": rpc.entry,
}


class Hang(BaseException):
    pass


def fuzz(target: str, seed: int, cases: Iterable[int]) -> Counter[bool]:
    """Count the inputs that were accepted and refused. The same seed gives the same inputs."""

    def hang(*_: object) -> None:
        raise Hang

    signal.signal(signal.SIGVTALRM, hang)
    rng, verdicts = Random(seed), Counter[bool]()
    with TARGETS[target]() as attempt:
        for case in cases:
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_S)
            try:
                verdicts[attempt(rng)] += 1
            except BaseException as error:
                error.add_note(f"in case {case} of {target} with --seed {seed}")
                raise
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return verdicts
