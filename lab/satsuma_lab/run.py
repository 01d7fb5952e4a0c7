"""A run from start to end: check, start both chains, keep the pace, and read the result."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from satsuma_agents.files import write_whole
from satsuma_agents.fixing.memory import remember
from satsuma_agents.journal import FILE_NAME, Journal
from satsuma_lab.agents import preflight
from satsuma_lab.care.alarm import Alarm, Bell
from satsuma_lab.care.concerns import Concern, read_concerns
from satsuma_lab.charter import write_charter
from satsuma_lab.commands import Mistake
from satsuma_lab.exploring import exploring
from satsuma_lab.genesis import CHAINS
from satsuma_lab.lessons import load_lessons, with_lessons
from satsuma_lab.mission import Mission, load_brief, load_mission
from satsuma_lab.paces import BLOCK_S, Live, Pace, Stopped, Warp
from satsuma_lab.processes import Chains, start_nodes
from satsuma_lab.referee import Ending, Referee
from satsuma_lab.result import Result, read_result
from satsuma_lab.run_folder import RunFolder, RunRecord
from satsuma_lab.scenarios import scenario_named
from satsuma_lab.scene import Scene
from satsuma_lab.view import watching
from satsuma_lab.world import World
from satsuma_runtime import Head, LinkDown

MAX_SETTLING_BLOCKS = 60


def prepare(
    folder: RunFolder, record: RunRecord, source: Path, mission: Mission, lessons: Sequence[Path] = ()
) -> None:
    """Make a new run's keys and genesis. Whatever would stop the run is found before anything is written."""
    folder.ensure_unused()
    scenario = scenario_named(record.scenario)
    mission = scenario.adapt(mission)
    brief = "\n".join(filter(None, (load_brief(source, mission), scenario.note)))
    learnt = load_lessons(lessons)
    preflight(record.minds, github=record.github)
    charter = write_charter(source, mission, brief, record.blueprints)
    charter = with_lessons(scenario.hand_over(charter, mission), learnt)
    folder.create(record, source, mission, charter, [drill.name for drill in scenario.drills])
    for lesson in learnt:
        remember(folder.path, lesson)


def carry_out(folder: RunFolder, record: RunRecord, began_s: float, bell: Bell | None = None) -> Result:
    """Take a run from wherever its chains stand to its end. `began_s` is on the monotonic clock."""
    scenario = scenario_named(record.scenario)
    mission = scenario.adapt(load_mission(folder.mission))
    sealing = "manual" if record.pace == "warp" else BLOCK_S * 1000
    flags = {
        chain: ["--rpc-port", 0, "--sealing", sealing, "--key-file", folder.keys.file(f"{chain}-validator")]
        for chain in CHAINS
    }
    with ExitStack() as running:
        running.enter_context(folder.alone())
        chains = running.enter_context(start_nodes(folder, flags, folder.logs))
        print(f"Satsuma is on {chains.home.url} and tangerine on {chains.remote.url}", flush=True)
        explorer = running.enter_context(exploring(chains.home.url, chains.remote.url, folder.path))
        print(f"Watch it in the explorer, on {explorer.url}", flush=True)
        world = World(chains, mission, folder.keys, record.seed, scenario.drills)
        kind = Warp if record.pace == "warp" else Live
        pace: Pace = kind(running, folder, record, scenario, chains, world)
        referee = Referee(chains.home, world, scenario, mission.deadline, BLOCK_S)
        paced_from_s = time.monotonic()
        try:
            with watching(chains, f"{mission.name} / {record.scenario} / seed {record.seed}") as show:
                read = partial(read_concerns, chains.home, chains.remote, Journal(folder.path / FILE_NAME))
                alarm = Alarm(read, bell) if bell else None
                ending = _keep_pace(pace, chains, None if record.minds.daily else referee, alarm, show)
                scene = _settle(pace, world)
        except LinkDown as error:
            logs = "; ".join(
                f"{node.name}: {node.last_words}" for node in chains.nodes if node.status is not None
            )
            raise Mistake(f"a node stopped answering ({logs or error}): continue with --resume") from None
        finally:
            now_s = time.monotonic()
            times = {
                "wall_s": record.wall_s + now_s - began_s,
                "paced_wall_s": record.paced_wall_s + now_s - paced_from_s - pace.held_s,
            }
            folder.save(record := record.model_copy(update=times))
        costs = Journal(folder.path / FILE_NAME).spending()
        result = read_result(record, scene, world.reports(scene), ending, BLOCK_S, costs)
        write_whole(folder.result, f"{result.model_dump_json(indent=2)}\n".encode())
        write_whole(folder.report, explorer.report(result).encode())
        return result


def _keep_pace(
    pace: Pace, chains: Chains, referee: Referee | None, alarm: Alarm | None, show: Callable[[Head], None]
) -> Ending:
    """With no referee, it goes on for ever."""
    while True:
        head = chains.home.head()
        show(head)
        if alarm:
            alarm.step()
        if referee and (ending := referee.ending(head)):
            return ending
        try:
            pace.advance()
        except Stopped as stop:
            if alarm:
                alarm.tell(Concern("stalled actor", f"{stop}.", "Mend the cause, and resume the run.", True))
            return Ending(False, str(stop))


def _settle(pace: Pace, world: World) -> Scene:
    """A run that is cut short may have a swap or an order in flight, and the books would lag behind it."""
    pace.wind_down()
    for _ in range(MAX_SETTLING_BLOCKS):
        with suppress(Stopped):
            pace.advance()
        scene = world.scene()
        ordered = any(each.ordered for each in scene.home.governor.open_proposals(scene.head).values())
        if not ordered and scene.count("pendingSeq") == 0:
            break
    return scene
