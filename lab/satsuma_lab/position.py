"""The position as Satsuma's books record it, and as it really is on tangerine."""

from dataclasses import dataclass
from typing import Any

from satsuma_lab.market import read_pool
from satsuma_lab.mission import Mission
from satsuma_lab.places import address_of_contract, token_addresses
from satsuma_lab.processes import Chains
from satsuma_lab.units import BPS, UNIT
from satsuma_runtime import Address, abi

_REQUESTED = "Requested(uint64 indexed seq,bool,address,uint256,uint256,uint64)"
_SETTLED = "Settled(uint64 indexed seq,bool probe,uint8 outcome,uint256)"
_EXECUTED = 1


@dataclass(frozen=True)
class Balance:
    symbol: str
    token: Address
    recorded: int
    actual: int


@dataclass(frozen=True)
class Settlement:
    seq: int
    time_s: int
    probe: bool
    executed: bool


class Position:
    """Reads one block of each chain. Until the mandate is deployed, it is empty and its counters are zero."""

    def __init__(self, chains: Chains, mission: Mission) -> None:
        self.home, self.remote, self.mission = chains.home, chains.remote, mission
        self.head, self.remote_head = chains.pinned or (self.home.head(), self.remote.head())
        self.tokens = token_addresses(self.home)
        self.books = address_of_contract(self.home, mission.position.books, self.head)
        self.account = address_of_contract(self.home, mission.position.account, self.head)

    def count(self, view: str) -> int:
        return int(self.view(f"{view}()(uint256)")) if self.books else 0

    def balance_of(self, symbol: str, holder: Address) -> int:
        token = self.tokens[symbol]
        return int(self.remote.evm.view(token, "balanceOf(address)(uint256)", holder, at=self.remote_head))

    def balances(self) -> list[Balance]:
        if self.books is None or self.account is None:
            return []
        return [
            Balance(
                symbol,
                token,
                self.view("recorded(address)(uint256)", token),
                self.balance_of(symbol, self.account),
            )
            for symbol, token in self.tokens.items()
        ]

    def real_share_bps(self) -> int | None:
        """The quote token's share by value, from real balances at the pool's own price."""
        market = self.mission.market
        router = address_of_contract(self.home, market.router, self.head)
        if router is None or self.account is None:
            return None
        pool = read_pool(
            self.remote, router, self.tokens[market.quote], self.tokens[market.base], self.remote_head
        )
        quote, base = (self.balance_of(symbol, self.account) for symbol in (market.quote, market.base))
        value = quote + base * pool.price // UNIT if pool else 0
        return quote * BPS // value if value else None

    def settlements(self) -> list[Settlement]:
        """How each of the present mandate's swaps ended, and when Satsuma learned it."""
        logs = self.home.evm.logs_between(self.books, 1, self.head.number) if self.books else []
        return [
            Settlement(
                each["seq"], self.home.head_at(block).time_s, each["probe"], each["outcome"] == _EXECUTED
            )
            for block, log in logs
            if (each := abi.decode_log(_SETTLED, log))
        ]

    def round_trips_ms(self) -> list[int]:
        """For each settled instruction: from the last block before its request, which is the earliest that
        the operator can have submitted it, to the block that settled it.
        """
        if self.books is None:
            return []
        submitted, trips = {}, []
        for block, log in self.home.evm.logs_between(self.books, 1, self.head.number):
            if request := abi.decode_log(_REQUESTED, log):
                submitted[request["seq"]] = self.home.head_at(block - 1).time_ms
            elif (settlement := abi.decode_log(_SETTLED, log)) and settlement["seq"] in submitted:
                trips.append(self.home.head_at(block).time_ms - submitted[settlement["seq"]])
        return trips

    def view(self, signature: str, *arguments: object) -> Any:
        """A view of the mandate, which must be deployed."""
        assert self.books is not None
        return self.home.evm.view(self.books, signature, *arguments, at=self.head)
