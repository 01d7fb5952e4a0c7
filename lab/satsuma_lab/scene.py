"""What drills and scenarios see: one block of each chain, the run's keys, and the market."""

from dataclasses import dataclass

from satsuma_lab.keys import KeyFolder
from satsuma_lab.market import Market
from satsuma_lab.mission import Mission
from satsuma_lab.position import Position
from satsuma_lab.processes import Chains
from satsuma_runtime import Address


@dataclass(frozen=True)
class Instruction:
    """A swap that the mandate has sent, and whose outcome is not yet proven."""

    seq: int
    deadline_s: int
    probe: bool
    token_in: Address
    amount_in: int
    min_out: int


class Scene(Position):
    def __init__(self, chains: Chains, mission: Mission, keys: KeyFolder, market: Market, seed: int) -> None:
        super().__init__(chains, mission)
        self.keys, self.market, self.seed = keys, market, seed

    def pending(self) -> Instruction | None:
        if not self.count("pendingSeq"):
            return None
        return Instruction(*self.view("pending()(uint64,uint64,bool,address,uint256,uint256)"))
