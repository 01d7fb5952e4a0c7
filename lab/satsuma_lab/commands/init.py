"""`satsuma init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from satsuma_lab.commands.run import DEFAULT_MISSION


def init(
    out: Annotated[Path, Option("--out", metavar="DIR", help="Where to make a folder for each service.")],
    mission: Annotated[
        str, Argument(metavar="[MISSION]", help="A shipped mission or a folder.")
    ] = DEFAULT_MISSION,
    no_blueprints: Annotated[
        bool, Option("--no-blueprints", help="Build from nothing. Needs a model.")
    ] = False,
) -> None:
    """Make a mission's keys and genesis, once, for services that each run by themselves."""
    from satsuma_lab.mission import find_mission
    from satsuma_lab.stack import deal, is_dealt

    if is_dealt(out):
        print(f"{out} already holds keys and a genesis, and is left as it is.")
        return
    deal(find_mission(mission), out, blueprints=not no_blueprints)
    print(f"Made the keys and the genesis in {out}. Root's and the guardian's are in {out / 'people'}.")
