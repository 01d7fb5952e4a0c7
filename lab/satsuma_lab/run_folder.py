"""What a run keeps on disk."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from satsuma_agents.charter import Charter
from satsuma_agents.files import write_whole
from satsuma_agents.minds import MindSettings
from satsuma_lab import mission as missions
from satsuma_lab.commands import Mistake
from satsuma_lab.genesis import chain_specs
from satsuma_lab.keys import KeyFolder
from satsuma_lab.mission import Mission

FORMAT = 1
RECORD = "run.json"

Pace = Literal["warp", "live"]


class Minds(BaseModel):
    """Unlike the rest of a run, these may change when it is resumed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    default: str = MindSettings.default
    roles: dict[str, str] = {}
    prices: dict[str, str] = {}
    max_cost_usd: Decimal = MindSettings.max_cost_usd
    daily: bool = False
    """Set by `--forever`."""

    def settings(self, latency_s: Mapping[str, float] | None = None) -> MindSettings:
        return MindSettings(**dict(self), latency_s=latency_s or {})

    def flags(self) -> list[str]:
        """The same settings, as the options of `satsuma agent`."""
        return [
            f"--mind={self.default}",
            f"--max-cost={self.max_cost_usd}",
            *["--forever"] * self.daily,
            *(f"--role={role}={mind}" for role, mind in self.roles.items()),
            *(f"--price={model}={price}" for model, price in self.prices.items()),
        ]


class RunRecord(BaseModel):
    """What the run was asked to be, and the wall time that it has taken so far."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    scenario: str
    seed: int
    pace: Pace
    blueprints: bool
    minds: Minds
    github: str | None = None
    wall_s: float = 0
    paced_wall_s: float = 0


class _Versioned(BaseModel):
    format: int


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.mission = path / "mission"
        self.keys = KeyFolder(path / "keys")
        self.accounts = path / "accounts.json"
        self.logs = path / "logs"
        self.result = path / "result.json"
        self.report = path / "report.html"

    def spec(self, chain: str) -> Path:
        return self.path / "specs" / f"{chain}.json"

    def database(self, chain: str) -> Path:
        return self.path / "chains" / chain

    @contextmanager
    def alone(self) -> Iterator[None]:
        try:
            lock = FileLock(self.path / "run.lock").acquire(blocking=False)
        except Timeout:
            raise Mistake(f"another process is running {self.path}: stop it first") from None
        with lock:
            yield

    def ensure_unused(self) -> None:
        try:
            names = [each.name for each in self.path.iterdir()]
        except FileNotFoundError:
            return
        except OSError as error:
            raise Mistake(f"cannot use {self.path} ({error.strerror}): give another --out") from None
        if RECORD in names:
            raise Mistake(
                f"{self.path} already holds a run: continue it with --resume, or give another --out"
            )
        if names:
            raise Mistake(f"{self.path} is not an empty folder: give another --out")

    def create(
        self, record: RunRecord, source: Path, mission: Mission, charter: Charter, drills: Iterable[str] = ()
    ) -> None:
        """`run.json` comes last, and a failure before it leaves the folder empty again."""
        self.ensure_unused()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.keys.generate(mission.market, drills)
        except OSError as error:
            raise Mistake(f"cannot write in {self.path} ({error.strerror}): give another --out") from None
        try:
            for name in (missions.FILE_NAME, os.path.relpath(source / mission.brief, source)):
                (self.mission / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, self.mission / name)
            for folder in ("specs", "logs"):
                (self.path / folder).mkdir()
            for chain, spec in chain_specs(mission, charter, self.keys).items():
                spec.write(self.spec(chain))
            self.accounts.write_text(json.dumps(self.keys.accounts(), indent=2) + "\n")
            self.save(record)
        except BaseException:
            self.accounts.unlink(missing_ok=True)
            for folder in ("keys", "mission", "specs", "logs"):
                shutil.rmtree(self.path / folder, ignore_errors=True)
            raise

    def load(self) -> RunRecord:
        try:
            content = (self.path / RECORD).read_bytes()
            found = _Versioned.model_validate_json(content).format
            if found != FORMAT:
                raise Mistake(
                    f"{self.path} has format {found}, and this release reads {FORMAT}: upgrade Satsuma"
                )
            return RunRecord.model_validate_json(content)
        except OSError:
            raise Mistake(f"{self.path} holds no run: name a folder that `satsuma run` wrote") from None
        except ValidationError as error:
            raise Mistake(f"{self.path / RECORD} is damaged: {error.errors()[0]['msg']}") from None

    def save(self, record: RunRecord) -> None:
        write_whole(self.path / RECORD, f"{record.model_dump_json(indent=2)}\n".encode())
