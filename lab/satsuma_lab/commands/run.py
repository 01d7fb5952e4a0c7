"""`satsuma run`."""

import shlex
import signal
import sys
import time
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Exit, Option

from satsuma_lab.commands import Mistake, options

if TYPE_CHECKING:
    from satsuma_lab.result import Result
    from satsuma_lab.run_folder import RunFolder, RunRecord

RUNS = Path("runs")
DEFAULT_MISSION = "rebalance"
DEFAULT_SEED = 1


class Pace(StrEnum):
    warp = "warp"
    live = "live"


def run(
    mission: Annotated[
        str | None,
        Argument(metavar="[MISSION]", help="A shipped mission or a folder. By default, rebalance."),
    ] = None,
    scenario: Annotated[str | None, Option(metavar="NAME", help="By default, the mission's own.")] = None,
    mind: options.Mind = None,
    roles: options.Roles = None,
    no_blueprints: Annotated[
        bool, Option("--no-blueprints", help="Build from nothing. Needs a model.")
    ] = False,
    seed: Annotated[
        int | None,
        Option(metavar="N", min=0, max=2**63, help="Of the market and the actors' order. By default, 1."),
    ] = None,
    pace: Annotated[
        Pace | None, Option(help="warp (the default) seals blocks at full speed; live follows the clock.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="RUN", help="The folder to write. By default, a new one under runs/.")
    ] = None,
    max_cost: options.MaxCost = None,
    prices: options.Prices = None,
    lessons: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Lessons of an earlier run, which then gate every build. Repeatable."),
    ] = None,
    github: options.Github = None,
    forever: options.Forever = False,
    notify_command: options.NotifyCommand = None,
    notify_webhook: options.NotifyWebhook = None,
    resume: Annotated[
        bool, Option("--resume", help="Continue the run in --out, or else the latest under runs/.")
    ] = False,
) -> None:
    """Start both chains, run a mission to its end, and write the result."""
    began_s = time.monotonic()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # nohup keeps its meaning.
            signal.signal(number, signal.default_int_handler)

    from satsuma_lab.agents import preflight
    from satsuma_lab.care.alarm import Bell
    from satsuma_lab.mission import find_mission, load_mission
    from satsuma_lab.result import Result
    from satsuma_lab.run import carry_out, prepare
    from satsuma_lab.run_folder import Minds, RunFolder, RunRecord

    if resume and lessons:
        raise Mistake("a run's lessons are fixed when it starts: leave --lessons out to resume it")
    bell = Bell.of(notify_command, notify_webhook)
    if resume:
        folder = RunFolder(out or _latest_run())
        record = folder.load()
        forever = forever or record.minds.daily
        asked = {
            "scenario": scenario,
            "seed": seed,
            "pace": pace,
            "blueprints": False if no_blueprints else None,
        }
        _ensure_same_run(folder, record, mission, asked)
        if (
            not forever
            and folder.result.exists()
            and (earlier := Result.model_validate_json(folder.result.read_bytes())).passed
        ):
            _conclude(folder, earlier)
        minds = options.choose_minds(
            record.minds.model_copy(update={"daily": forever}), mind, roles, max_cost, prices
        )
        record = record.model_copy(update={"minds": minds, "github": github or record.github})
        preflight(minds, github=record.github)
    else:
        source = find_mission(mission or DEFAULT_MISSION)
        loaded = load_mission(source)
        record = RunRecord(
            scenario=scenario or loaded.scenario,
            seed=DEFAULT_SEED if seed is None else seed,
            pace=(pace or (Pace.live if forever else Pace.warp)).value,
            blueprints=not no_blueprints,
            github=github,
            minds=options.choose_minds(Minds(daily=forever), mind, roles, max_cost, prices),
        )
        folder = RunFolder(out or _new_run(f"{loaded.name}-{record.scenario}"))
        prepare(folder, record, source, loaded, lessons or ())

    try:
        result = carry_out(folder, record, began_s, bell)
    except KeyboardInterrupt:
        again = f"satsuma run{' --forever' * forever} --resume --out {_quoted(folder)}"
        print(f"\nInterrupted. Continue with: {again}", file=sys.stderr)
        raise
    _conclude(folder, result)


def _conclude(folder: "RunFolder", result: "Result") -> NoReturn:
    from satsuma_lab.view import show_result

    show_result(result)
    print(f"\nThe report is in {folder.report}, and the result in {folder.result}")
    print(f"Explore both chains with: satsuma open {_quoted(folder)}")
    raise Exit(0 if result.passed else 1)


def _quoted(folder: "RunFolder") -> str:
    return shlex.quote(str(folder.path))


def _new_run(name: str) -> Path:
    taken = [each.name.removeprefix(f"{name}-") for each in RUNS.glob(f"{name}-*")]
    return RUNS / f"{name}-{max((int(each) for each in taken if each.isdecimal()), default=0) + 1}"


def _latest_run() -> Path:
    records = sorted(RUNS.glob("*/run.json"), key=lambda each: each.stat().st_mtime)
    if not records:
        raise Mistake(f"there is no run under {RUNS}/ to resume: name one with --out")
    return records[-1].parent


def _ensure_same_run(
    folder: "RunFolder", record: "RunRecord", mission: str | None, asked: Mapping[str, object]
) -> None:
    from satsuma_lab.mission import find_mission, load_mission

    if mission and load_mission(find_mission(mission)) != load_mission(folder.mission):
        raise Mistake(
            f"{folder.path} runs another mission than {mission}: leave the mission out to resume it"
        )
    for name, value in asked.items():
        if value is not None and value != getattr(record, name):
            raise Mistake(
                f"{folder.path} was started with {name} {getattr(record, name)}, and that cannot change: "
                "leave the option out to resume it"
            )
