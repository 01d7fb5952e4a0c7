"""`satsuma status`, `backup` and `restore`."""

import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from satsuma_lab.commands import Mistake, options
from satsuma_lab.commands.options import SATSUMA_URL, TANGERINE_URL

WATCH_S = 2

Run = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
File = Annotated[Path, Argument(metavar="FILE", help="A .tar.gz.")]


def status(
    satsuma: options.SatsumaUrl = SATSUMA_URL,
    tangerine: options.TangerineUrl = TANGERINE_URL,
    journal: Annotated[
        Path | None, Option(metavar="DIR", help="The agents' folder, to see a spent cap.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    notify_command: options.NotifyCommand = None,
    notify_webhook: options.NotifyWebhook = None,
) -> None:
    """Say what is blocked, why, and the remedy. Exit with 1 if a person is needed.

    With a command or webhook to notify, keep watching instead.
    """
    from satsuma_agents.journal import FILE_NAME, Journal, JournalError
    from satsuma_lab.actor import stop_on_signals
    from satsuma_lab.care.alarm import Alarm, Bell
    from satsuma_lab.care.concerns import Concern, read_concerns
    from satsuma_lab.result import read_key_results
    from satsuma_lab.view import one_line
    from satsuma_runtime import BadValue, Chain, ChainError, Satsuma

    bell = Bell.of(notify_command, notify_webhook)
    with ExitStack() as links:
        try:
            home, remote = links.enter_context(Satsuma(satsuma)), links.enter_context(Chain(tangerine))
            notes = Journal(journal / FILE_NAME, read_only=True) if journal else None
        except (BadValue, JournalError) as error:
            raise Mistake(str(error)) from None

        def read() -> list[Concern]:
            try:
                return read_concerns(home, remote, notes)
            except (ChainError, BadValue) as error:
                return [
                    Concern(
                        "stalled node", f"{error}.", "Start it, or correct --satsuma and --tangerine.", True
                    )
                ]

        if bell:
            alarm = Alarm(read, bell)
            with stop_on_signals() as stop:
                alarm.step()
                while not stop.wait(WATCH_S):
                    alarm.step()
            return
        concerns = read()
        results = (
            [] if concerns and concerns[0].subject == "stalled node" else read_key_results(home, home.head())
        )
    needed = any(each.needs_person for each in concerns)
    if as_json:
        shown = {
            "key_results": [each.model_dump() for each in results],
            "concerns": list(map(asdict, concerns)),
        }
        print(json.dumps({"needs_person": needed, **shown}, indent=2))
    else:
        for result in results:
            mark = "met" if result.met else "unmet"
            print(f"{mark:<6} {one_line(result.name)}: {result.value} ({result.target})")
        for each in concerns:
            mark = "ACT" if each.needs_person else "note"
            print(f"{mark:<6} {each.subject}: {one_line(each.cause, 1_000)} {each.remedy}")
        print("A person is needed." if needed else "Nothing needs a person.")
    raise Exit(needed)


def backup(run: Run, file: File) -> None:
    """Copy a stopped run into one file: both chains, the journal, the repositories and the keys."""
    from satsuma_lab.care.backup import back_up
    from satsuma_lab.run_folder import RunFolder

    back_up(RunFolder(run), file)
    print(f"Wrote {file}. It holds the run's keys: keep it private.")


def restore(file: File, run: Run) -> None:
    """Unpack a backup into a new folder, from which the run can be resumed."""
    from satsuma_lab.care import backup
    from satsuma_lab.run_folder import RunFolder

    backup.restore(file, RunFolder(run))
    print(f"Restored {run}. Never run it beside the original: two copies would finalise different blocks.")
