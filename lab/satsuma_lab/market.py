"""The scripted market on tangerine: providers who fill the pool, and traders who move its price.

What happens in a block follows from the seed, the block's number and the pool, so a restart changes nothing.
"""

from dataclasses import dataclass
from math import isqrt
from random import Random

from satsuma_lab.keys import KeyFolder, provider_names, trader_names
from satsuma_lab.mission import Market as Terms
from satsuma_lab.places import address_of_contract, token_addresses
from satsuma_lab.units import BPS, UNIT
from satsuma_runtime import Address, Call, Chain, Evm, Head, Satsuma, Signer, batch_all

TRADE_ONE_BLOCK_IN = 5
REBALANCE_ONE_BLOCK_IN = 60
DRIFT_BLOCKS = 150
RIPPLE_BLOCKS = 20
UNLIMITED = 2**256 - 1
OPENING_GAS = 6_000_000

_ADD = "addLiquidity(address,address,uint256,uint256,uint256,uint256,address,uint256)"
_REMOVE = "removeLiquidity(address,address,uint256,uint256,uint256,address,uint256)"
_SWAP = "swapExactTokensForTokens(uint256,uint256,address[],address,uint256)"


@dataclass(frozen=True)
class Pool:
    pair: Address
    quote_reserve: int
    base_reserve: int

    @property
    def price(self) -> int:
        """Of one whole base token, in the quote token's smallest unit."""
        return self.quote_reserve * UNIT // self.base_reserve


def read_pool(remote: Chain, router: Address, quote: Address, base: Address, at: Head) -> Pool | None:
    """None while the pool does not exist, or is empty."""
    factory = remote.evm.view(router, "factory()(address)", at=at)
    pair = remote.evm.view(factory, "getPair(address,address)(address)", quote, base, at=at)
    if not any(pair):
        return None
    first, second, _ = remote.evm.view(pair, "getReserves()(uint112,uint112,uint32)", at=at)
    return Pool(pair, *((first, second) if quote < base else (second, first))) if first and second else None


def fair_price(terms: Terms, seed: int, block: int) -> int:
    """A slow drift and a quick ripple, each a line through seeded points, within `swing_bps` in all."""
    offset_bps = 0
    for span, reach_bps in ((DRIFT_BLOCKS, terms.swing_bps * 4 // 5), (RIPPLE_BLOCKS, terms.swing_bps // 5)):
        point, along = divmod(block, span)
        start, end = (
            Random(f"{seed}:{span}:{at}").randint(-reach_bps, reach_bps) for at in (point, point + 1)
        )
        offset_bps += start + (end - start) * along // span
    return terms.price * (BPS + offset_bps) // BPS


class Market:
    """A reconciler. It finds the exchange in Satsuma's ledger, and uses only Uniswap V2's calls."""

    def __init__(self, home: Satsuma, remote: Chain, terms: Terms, keys: KeyFolder, seed: int) -> None:
        self._home, self._remote, self._terms, self._seed = home, remote, terms, seed
        self._providers = [Signer(remote, keys[name]) for name in provider_names(terms)]
        self._traders = [Signer(remote, keys[name]) for name in trader_names(terms)]
        tokens = token_addresses(home)
        self._quote, self._base = tokens[terms.quote], tokens[terms.base]

    def step(self) -> None:
        head = self._remote.head()
        dice = Random(f"{self._seed}:market:{head.number}")
        trades, rebalances = (dice.randrange(n) == 0 for n in (TRADE_ONE_BLOCK_IN, REBALANCE_ONE_BLOCK_IN))
        router = address_of_contract(self._home, self._terms.router) if trades or rebalances else None
        if router is None:
            return
        pool = read_pool(self._remote, router, self._quote, self._base, head)
        price = fair_price(self._terms, self._seed, head.number)
        if pool is None:
            for provider in self._providers:
                self._provide(provider, router, self._terms.depth // len(self._providers), price, head)
        elif rebalances:
            self._rebalance(dice.choice(self._providers), router, pool, dice.randint(50, 300), head)
        else:
            self._trade(dice.choice(self._traders), router, pool, price, head)

    def _provide(self, provider: Signer, router: Address, value: int, price: int, head: Head) -> None:
        amounts, to = (value, value * UNIT // price), provider.key.address
        add = Evm.call(
            router, _ADD, self._quote, self._base, *amounts, 0, 0, to, UNLIMITED, gas_limit=OPENING_GAS
        )
        self._send(provider, router, [self._quote, self._base], add, head)

    def _rebalance(self, provider: Signer, router: Address, pool: Pool, share_bps: int, head: Head) -> None:
        """Add or remove a little, toward the mission's depth."""
        if pool.quote_reserve < self._terms.depth:
            self._provide(provider, router, self._terms.depth * share_bps // BPS, pool.price, head)
            return
        to = provider.key.address
        shares = (
            self._remote.evm.view(pool.pair, "balanceOf(address)(uint256)", to, at=head) * share_bps // BPS
        )
        remove = Evm.call(router, _REMOVE, self._quote, self._base, shares, 0, 0, to, UNLIMITED)
        self._send(provider, router, [pool.pair], remove, head)

    def _trade(self, trader: Signer, router: Address, pool: Pool, price: int, head: Head) -> None:
        """Sell whichever token takes the pool to the fair price."""
        product = pool.quote_reserve * pool.base_reserve
        if price > pool.price:
            path, amount = [self._quote, self._base], isqrt(product * price // UNIT) - pool.quote_reserve
        else:
            path, amount = [self._base, self._quote], isqrt(product * UNIT // price) - pool.base_reserve
        if amount > 0:
            swap = Evm.call(router, _SWAP, amount, 1, path, trader.key.address, UNLIMITED)
            self._send(trader, router, path[:1], swap, head)

    def _send(self, signer: Signer, router: Address, spent: list[Address], call: Call, head: Head) -> None:
        if not signer.idle(head):
            return
        allowance = "allowance(address,address)(uint256)"
        approvals = [
            Evm.call(token, "approve(address,uint256)", router, UNLIMITED)
            for token in spent
            if not self._remote.evm.view(token, allowance, signer.key.address, router, at=head)
        ]
        signer.submit(batch_all([*approvals, call]) if approvals else call, head)
