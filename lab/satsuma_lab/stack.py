"""A run's keys and genesis, dealt out so that each service can be given its own folder and no other."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from satsuma_lab.commands import Mistake
from satsuma_lab.genesis import CHAINS
from satsuma_lab.keys import AGENTS, PEOPLE, provider_names, trader_names
from satsuma_lab.mission import Market, load_mission
from satsuma_lab.run import prepare
from satsuma_lab.run_folder import Minds, RunFolder, RunRecord

SPEC = "spec.json"


def is_dealt(out: Path) -> bool:
    return all((out / chain / SPEC).exists() for chain in CHAINS)


def deal(source: Path, out: Path, blueprints: bool) -> None:
    """The specs come last, so a stack that has both is whole. No file is ever replaced."""
    mission = load_mission(source)
    holders = _holders(mission.market)
    for holder in holders:
        if any((out / holder).glob("*")):
            raise Mistake(
                f"{out / holder} holds part of a stack, and a chain's spec is missing: "
                "restore a backup, or empty every folder to begin again"
            )
    record = RunRecord(scenario="calm", seed=1, pace="live", blueprints=blueprints, minds=Minds())
    with TemporaryDirectory() as scratch:
        run = RunFolder(Path(scratch))
        prepare(run, record, source, mission)
        try:
            for holder, names in holders.items():
                (out / holder).mkdir(parents=True, exist_ok=True)
                (out / holder).chmod(0o700)
                for name in names:
                    shutil.copy(run.keys.file(name), out / holder)
            shutil.copytree(run.mission, out / "world" / "mission")
            for chain in CHAINS:
                shutil.copy(run.spec(chain), out / chain / SPEC)
        except OSError as error:
            raise Mistake(f"cannot write in {out} ({error.strerror}): give another --out") from None


def _holders(market: Market) -> dict[str, list[str]]:
    return {
        **{chain: [f"{chain}-validator"] for chain in CHAINS},
        "world": [*provider_names(market), *trader_names(market)],
        "loop": [name for name in AGENTS if name != "operator"],
        "operator": ["operator"],
        "people": list(PEOPLE),
    }
