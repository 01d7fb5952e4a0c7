"""The two ways of moving a run on by one block. The actors are the same code in both."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from random import Random
from typing import Protocol

from satsuma_agents.jobs import Jobs
from satsuma_agents.minds import Adviser
from satsuma_lab.agents import HALTS, make_loop, make_operator
from satsuma_lab.market import Market
from satsuma_lab.mission import Mission
from satsuma_lab.processes import Chains, Process
from satsuma_lab.run_folder import RunFolder, RunRecord
from satsuma_lab.scenarios import Scenario
from satsuma_relayer import Relayer

BLOCK_S = 2
MAX_RESTARTS = 3
STALL_TIMEOUT_S = 60
POLL_S = 0.1


class Stopped(Exception):
    """The run cannot go on. The message says why."""


class Pace(Protocol):
    held_s: float
    """The wall time for which the clock has stood still, waiting for minds and gates."""

    def advance(self) -> None:
        """Return once both chains have a new block."""

    def wind_down(self) -> None:
        """Stop every actor but the relayer, so that what is in flight can settle."""


class Warp:
    """One process steps the actors in seeded order, and seals both chains by hand."""

    def __init__(
        self,
        running: ExitStack,
        folder: RunFolder,
        record: RunRecord,
        mission: Mission,
        scenario: Scenario,
        chains: Chains,
    ) -> None:
        home, remote = self._chains = chains.home, chains.remote
        self._seed, self.held_s = record.seed, 0.0
        self._jobs = Jobs()
        running.callback(self._jobs.close)
        adviser = Adviser(folder.path, self._jobs, record.minds.settings(scenario.latency_s))
        self._relay = Relayer(home, remote).step
        self._steps: list[Callable[[], object]] = [
            self._relay,
            make_loop(home, remote, folder.keys, adviser, folder.path, scenario.gate_latency_s).step,
            make_operator(home, remote, folder.keys, adviser).step,
            Market(home, remote, mission.market, folder.keys, record.seed).step,
        ]
        if remote.head().number < home.head().number:  # The run was stopped between the two seals.
            remote.seal()
        self._block = home.head().number

    def advance(self) -> None:
        try:
            for step in Random(f"{self._seed}:order:{self._block}").sample(self._steps, len(self._steps)):
                step()
        except HALTS as halt:
            raise Stopped(str(halt)) from None
        if len(self._steps) > 1:
            began_s = time.monotonic()
            self._jobs.wait()
            self.held_s += time.monotonic() - began_s
        for chain in self._chains:
            chain.seal()
        self._block += 1

    def wind_down(self) -> None:
        self._steps = [self._relay]


class Live:
    """Each actor is a process, and the chains follow the wall clock."""

    held_s = 0.0

    def __init__(self, running: ExitStack, folder: RunFolder, record: RunRecord, chains: Chains) -> None:
        self._chains = chains.home, chains.remote
        nodes = ["--satsuma", chains.home.url, "--tangerine", chains.remote.url]
        keyed = [*nodes, "--keys", folder.keys.path]
        thinking = [*keyed, "--out", folder.path, *record.minds.flags()]
        commands: dict[str, list[object]] = {
            "relay": [*nodes],
            "agent": thinking,
            "operate": thinking,
            "world": [folder.mission.absolute(), *keyed, "--seed", record.seed],
        }
        self._actors = [
            running.enter_context(Process(name, [name, *arguments], folder.logs / f"{name}.log"))
            for name, arguments in commands.items()
        ]
        self._restarts = dict.fromkeys(self._actors, 0)

    def advance(self) -> None:
        before, deadline_s = (
            [chain.head().number for chain in self._chains],
            time.monotonic() + STALL_TIMEOUT_S,
        )
        while any(chain.head().number == number for chain, number in zip(self._chains, before, strict=True)):
            if time.monotonic() > deadline_s:
                raise Stopped(f"a chain has made no block for {STALL_TIMEOUT_S} s")
            time.sleep(POLL_S)
        for actor in self._actors:
            if actor.status is not None:
                self._restart(actor)

    def wind_down(self) -> None:
        for actor in self._actors:
            if actor.name != "relay":
                actor.stop()
        self._actors = [actor for actor in self._actors if actor.name == "relay"]

    def _restart(self, actor: Process) -> None:
        actor.stop()
        self._restarts[actor] += 1
        if self._restarts[actor] > MAX_RESTARTS:
            self._actors.remove(actor)
            raise Stopped(f"`satsuma {actor.name}` keeps stopping: {actor.last_words}")
        actor.start()
