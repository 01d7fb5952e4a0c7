"""The keys of a run: one file each, which only its owner can read."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from satsuma_agents.roles.seats import SEATS
from satsuma_lab.mission import Market
from satsuma_runtime import Key

SEAT_NAMES = tuple(seat.name.replace("_", "-") for seat in SEATS)
PEOPLE = ("root", "guardian")
AGENTS = ("proposer", "deployer", "operator", *SEAT_NAMES)
VALIDATORS = ("satsuma-validator", "tangerine-validator")


def provider_names(market: Market) -> list[str]:
    return [f"provider-{index}" for index in range(market.providers)]


def trader_names(market: Market) -> list[str]:
    return [f"trader-{index}" for index in range(market.traders)]


def drill_key_name(drill: str) -> str:
    return f"drill-{drill}"


@dataclass(frozen=True)
class KeyFolder:
    """An actor reads only the keys that it asks for, so it can be given a folder that holds no others."""

    path: Path

    def file(self, name: str) -> Path:
        return self.path / f"{name}.key"

    def __getitem__(self, name: str) -> Key:
        return Key.load(self.file(name))

    def of_drills(self) -> list[Key]:
        return [Key.load(path) for path in sorted(self.path.glob(self.file(drill_key_name("*")).name))]

    def accounts(self) -> dict[str, str]:
        """Each key's public address, by name."""
        return {path.stem: Key.load(path).ss58 for path in sorted(self.path.glob("*.key"))}

    def generate(self, market: Market, drills: Iterable[str] = ()) -> None:
        self.path.mkdir(mode=0o700)
        world = (*provider_names(market), *trader_names(market), *map(drill_key_name, drills))
        for name in (*PEOPLE, *AGENTS, *VALIDATORS, *world):
            Key.generate().save(self.file(name))
