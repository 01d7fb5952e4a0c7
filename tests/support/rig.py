"""The shipped mission on two live nodes, with the actors stepped by a test and minds that it may script."""

from contextlib import ExitStack

import pytest

from satsuma_agents.loop.records import field_of
from satsuma_lab.agents import make_loop, make_operator
from satsuma_lab.charter import write_charter
from satsuma_lab.drills import Actor
from satsuma_lab.genesis import CHAINS
from satsuma_lab.mission import find_mission, load_brief, load_mission
from satsuma_lab.position import Position
from satsuma_lab.processes import start_nodes
from satsuma_lab.run_folder import Minds, RunFolder, RunRecord
from satsuma_lab.scenarios import scenario_named
from satsuma_lab.world import World
from satsuma_relayer import Relayer
from satsuma_runtime import Signer, Standing
from tests.support.minds import scripted_adviser


class Rig:
    """`scripts` and `settings` go to `scripted_adviser`. Roles without a script have the rules mind."""

    def __init__(self, running, path, scripts=None, scenario="calm", **settings):
        source, self.scenario = find_mission("rebalance"), scenario_named(scenario)
        self.mission, self.folder = self.scenario.adapt(load_mission(source)), RunFolder(path)
        record = RunRecord(scenario=scenario, seed=1, pace="warp", blueprints=True, minds=Minds())
        charter = write_charter(source, self.mission, load_brief(source, self.mission), blueprints=True)
        charter = self.scenario.hand_over(charter, self.mission)
        self.folder.create(
            record, source, self.mission, charter, [each.name for each in self.scenario.drills]
        )
        self.keys = self.folder.keys
        flags = {
            chain: [
                "--rpc-port",
                0,
                "--sealing",
                "manual",
                "--key-file",
                self.keys.file(f"{chain}-validator"),
            ]
            for chain in CHAINS
        }
        self.chains = running.enter_context(start_nodes(self.folder, flags, self.folder.logs))
        self.home, self.remote = self.chains.home, self.chains.remote
        self._running = running
        self.restart(scripts, **settings)

    def restart(self, scripts=None, **settings):
        """Replace every actor with a new one, which knows only the chains and the journal."""
        home, remote = self.home, self.remote
        self.adviser = scripted_adviser(self.folder.path, scripts or {}, **settings)
        self._running.callback(self.adviser.jobs.close)
        self.world = World(self.chains, self.mission, self.keys, 1, self.scenario.drills)
        self.actors = {
            "loop": make_loop(home, remote, self.keys, self.adviser, self.folder.path),
            "operator": make_operator(home, remote, self.keys, self.adviser),
            "market": self.world.market,
            "relayer": Relayer(home, remote),
        }

    def tick(self, blocks=1, without=()):
        for _ in range(blocks):
            for name, actor in self.actors.items():
                if name not in without and Actor[name.upper()] not in self.world.stopped:
                    actor.step()
            self.adviser.jobs.wait()
            self.home.seal()
            self.world.step_drills()
            self.remote.seal()

    def until(self, condition, blocks=200, without=()):
        for _ in range(blocks):
            if found := condition():
                return found
            self.tick(without=without)
        raise AssertionError(f"it did not happen in {blocks} blocks; the loop says: {self.report()}")

    def send(self, key, call):
        """Sign a call with one of the run's keys, seal it in, and return its receipt."""
        submission = Signer(self.home, self.keys[key]).submit(call)
        self.home.seal()
        self.remote.seal()
        return submission.poll()

    def report(self):
        report = self.home.registry.loop_report()
        return field_of(self.home, report.document, "reason") if report else ""

    def blocked(self):
        report = self.home.registry.loop_report()
        return self.report() if report and report.standing is Standing.BLOCKED else None

    def stages(self, subject):
        return [each.stage for each in self.home.governor.on_subject(subject).values()]

    def calls(self, role):
        return sum(each.calls for each in self.adviser.journal.spending() if each.role == role)

    def position(self):
        return Position(self.chains, self.mission)


@pytest.fixture
def start_rig(tmp_path):
    with ExitStack() as running:
        yield lambda scripts=None, **settings: Rig(running, tmp_path / "run", scripts, **settings)
