"""The two ways of moving a run on by one block. The actors are the same code in both."""

import time
from collections import Counter
from collections.abc import Callable, Set
from contextlib import ExitStack
from functools import partial
from random import Random
from typing import Protocol

from satsuma_agents.jobs import Jobs
from satsuma_agents.minds import Adviser
from satsuma_lab.agents import HALTS, make_loop, make_operator
from satsuma_lab.care.daily_cap import resting_at_cap
from satsuma_lab.drills import Actor
from satsuma_lab.processes import Chains, Process
from satsuma_lab.run_folder import RunFolder, RunRecord
from satsuma_lab.scenarios import Scenario
from satsuma_lab.world import World
from satsuma_relayer import Relayer
from satsuma_runtime import Refused

BLOCK_S = 2
MAX_RESTARTS = 3
RESTARTS_LAPSE_S = 600
MAX_GIVING_WAY_BLOCKS = 3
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
    """One process steps the actors in seeded order, and seals both chains by hand.

    The world steps between the two seals. It sees a request in the block that makes it, and what it sends
    to tangerine lands a block before the relayer's delivery.
    """

    def __init__(
        self,
        running: ExitStack,
        folder: RunFolder,
        record: RunRecord,
        scenario: Scenario,
        chains: Chains,
        world: World,
    ) -> None:
        home, remote = self._home, self._remote = chains.home, chains.remote
        self._seed, self._world, self._winding_down, self.held_s = record.seed, world, False, 0.0
        self._jobs = Jobs()
        running.callback(self._jobs.close)
        latency_s = {**scenario.latency_s, **scenario.delay_s}
        adviser = Adviser(folder.path, self._jobs, record.minds.settings(latency_s))
        loop = make_loop(
            home, remote, folder.keys, adviser, folder.path, scenario.gate_latency_s, record.github
        )
        self._steps: dict[Actor, Callable[[], object]] = {
            Actor.RELAYER: Relayer(home, remote).step,
            Actor.LOOP: loop.step,
            Actor.OPERATOR: make_operator(home, remote, folder.keys, adviser).step,
        }
        if record.minds.daily:
            self._steps = {
                actor: resting_at_cap(step, adviser.journal) for actor, step in self._steps.items()
            }
        world.step_drills()  # A resumed drill stops its actors before they first step.
        if remote.head().number < home.head().number:  # The run was stopped between the two seals.
            remote.seal()
        self._block = home.head().number

    def advance(self) -> None:
        if self._winding_down:
            self._steps[Actor.RELAYER]()
            self._home.seal()
        else:
            self._step_actors()
            self._home.seal()
            self._world.step_drills()
            self._world.step_market()
        self._remote.seal()
        self._block += 1

    def wind_down(self) -> None:
        self._winding_down = True

    def _step_actors(self) -> None:
        for actor in Random(f"{self._seed}:order:{self._block}").sample([*self._steps], len(self._steps)):
            try:
                if actor not in self._world.stopped:
                    self._steps[actor]()
            except HALTS as halt:
                raise Stopped(str(halt)) from None
            except Refused as refusal:
                raise Stopped(
                    f"The chain refuses the key of `satsuma {actor}` ({refusal}): root can fund it."
                ) from None
        began_s = time.monotonic()
        self._jobs.wait()
        self.held_s += time.monotonic() - began_s


class Live:
    """Each of Satsuma's actors is a process, and the chains follow the wall clock.

    While a drill races the relayer, the lab relays in its place, and lets the drill's moves land first.
    """

    held_s = 0.0

    def __init__(
        self,
        running: ExitStack,
        folder: RunFolder,
        record: RunRecord,
        scenario: Scenario,
        chains: Chains,
        world: World,
    ) -> None:
        self._chains, self._world, self._winding_down = (chains.home, chains.remote), world, False
        nodes = ["--satsuma", chains.home.url, "--tangerine", chains.remote.url]
        delays = [f"--delay={role}={delay_s}" for role, delay_s in scenario.delay_s.items()]
        thinking = [*nodes, "--keys", folder.keys.path, "--out", folder.path, *record.minds.flags(), *delays]
        self._start = {
            actor: partial(Process, actor, [actor, *arguments], folder.logs / f"{actor}.log")
            for actor, arguments in (
                (Actor.RELAYER, nodes),
                (Actor.LOOP, [*thinking, *[f"--github={record.github}"] * bool(record.github)]),
                (Actor.OPERATOR, thinking),
            )
        }
        self._running: dict[Actor, Process] = {}
        self._restarts = Counter[Actor]()
        self._last_exit_s: dict[Actor, float] = {}
        self._relayer, self._given_way = Relayer(*self._chains), 0
        running.callback(self._run_only, set())
        self._step_world()

    def advance(self) -> None:
        before, deadline_s = (
            [chain.head().number for chain in self._chains],
            time.monotonic() + STALL_TIMEOUT_S,
        )
        while any(chain.head().number == number for chain, number in zip(self._chains, before, strict=True)):
            if time.monotonic() > deadline_s:
                raise Stopped(f"a chain has made no block for {STALL_TIMEOUT_S} s")
            time.sleep(POLL_S)
        self._notice_exits()
        if self._winding_down:
            self._run_only({Actor.RELAYER})
        else:
            self._step_world()

    def wind_down(self) -> None:
        self._winding_down = True
        self._run_only({Actor.RELAYER})

    def _step_world(self) -> None:
        world = self._world
        world.step_drills()
        wanted = self._start.keys() - world.stopped
        racing = Actor.RELAYER in wanted and any(drill.races for drill in world.under_way)
        self._run_only(wanted - {Actor.RELAYER} if racing else wanted)
        if racing:
            landed = world.market.idle(self._chains[1].head()) or self._given_way == MAX_GIVING_WAY_BLOCKS
            self._given_way = 0 if landed else self._given_way + 1
            if landed:
                self._relayer.step()
        world.step_market()

    def _run_only(self, wanted: Set[Actor]) -> None:
        for actor in self._running.keys() - wanted:
            self._running.pop(actor).stop()
        for actor in wanted - self._running.keys():
            if self._restarts[actor] <= MAX_RESTARTS:
                self._running[actor] = self._start[actor]()

    def _notice_exits(self) -> None:
        for actor, process in list(self._running.items()):
            if process.status is not None:
                self._running.pop(actor).stop()
                now_s = time.monotonic()
                if now_s - self._last_exit_s.get(actor, now_s) > RESTARTS_LAPSE_S:
                    self._restarts[actor] = 0
                self._last_exit_s[actor] = now_s
                self._restarts[actor] += 1
                if self._restarts[actor] > MAX_RESTARTS:
                    raise Stopped(f"`satsuma {actor}` keeps stopping: {process.last_words}")
