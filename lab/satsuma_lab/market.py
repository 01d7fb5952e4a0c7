"""The scripted market on tangerine: providers who fill the pool, and traders who move its price.

What happens in a block follows from the seed, the block's number and the pool, so a restart changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from random import Random

from satsuma_lab.keys import KeyFolder, provider_names, trader_names
from satsuma_lab.mission import Market as Terms
from satsuma_lab.places import address_of_contract, token_addresses
from satsuma_lab.units import BPS, UNIT
from satsuma_runtime import Address, Chain, Evm, Head, Satsuma, Signer, batch_all
from satsuma_runtime.evm import CALL_GAS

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


class Market:
    """A reconciler. It finds the exchange in Satsuma's ledger, and uses only Uniswap V2's calls.

    A drill may make the same moves with the same keys. The market waits until those have landed.
    """

    def __init__(self, home: Satsuma, remote: Chain, terms: Terms, keys: KeyFolder, seed: int) -> None:
        self._home, self._remote, self._terms, self._seed = home, remote, terms, seed
        self.providers = [Signer(remote, keys[name]) for name in provider_names(terms)]
        self.traders = [Signer(remote, keys[name]) for name in trader_names(terms)]
        self.issuer = self.providers[0]
        """Genesis lets the first provider set a minted token's transfer fee."""
        tokens = token_addresses(home)
        self.quote, self.base = tokens[terms.quote], tokens[terms.base]

    def step(self) -> None:
        head = self._remote.head()
        dice = Random(f"{self._seed}:market:{head.number}")
        trades, rebalances = (dice.randrange(n) == 0 for n in (TRADE_ONE_BLOCK_IN, REBALANCE_ONE_BLOCK_IN))
        if not (trades or rebalances) or self._router() is None or not self.idle(head):
            return
        pool, price = self.pool(head), self.fair_price(head.number)
        if pool is None:
            for provider in self.providers:
                self.provide(provider, self._terms.depth // len(self.providers), price, head)
        elif not rebalances:
            self.trade(dice.choice(self.traders), pool, price, head)
        else:  # Add or remove a little, toward the mission's depth.
            provider, share_bps = dice.choice(self.providers), dice.randint(50, 300)
            if pool.quote_reserve < self._terms.depth:
                self.provide(provider, self._terms.depth * share_bps // BPS, pool.price, head)
            else:
                self.withdraw(provider, pool, share_bps, head)

    def fair_price(self, block: int) -> int:
        """A slow drift and a quick ripple, each a line through seeded points, within `swing_bps` in all."""
        swing_bps, offset_bps = self._terms.swing_bps, 0
        for span, reach_bps in ((DRIFT_BLOCKS, swing_bps * 4 // 5), (RIPPLE_BLOCKS, swing_bps // 5)):
            point, along = divmod(block, span)
            start, end = (
                Random(f"{self._seed}:{span}:{at}").randint(-reach_bps, reach_bps)
                for at in (point, point + 1)
            )
            offset_bps += start + (end - start) * along // span
        return self._terms.price * (BPS + offset_bps) // BPS

    def pool(self, head: Head) -> Pool | None:
        router = self._router()
        return read_pool(self._remote, router, self.quote, self.base, head) if router else None

    def idle(self, head: Head) -> bool:
        """Whether `head` shows every move that has been made."""
        return all(signer.idle(head) for signer in (*self.providers, *self.traders))

    def provide(self, provider: Signer, value: int, price: int, head: Head) -> None:
        """Add up to `value` of the quote token, and its worth at `price` in the base token."""
        tokens, amounts = (self.quote, self.base), (value, value * UNIT // price)
        self._send(provider, tokens, head, _ADD, *tokens, *amounts, 0, 0, gas_limit=OPENING_GAS)

    def withdraw(self, provider: Signer, pool: Pool, share_bps: int, head: Head) -> None:
        """Remove a share of the provider's own liquidity."""
        held = self._remote.evm.view(pool.pair, "balanceOf(address)(uint256)", provider.key.address, at=head)
        self._send(provider, [pool.pair], head, _REMOVE, self.quote, self.base, held * share_bps // BPS, 0, 0)

    def trade(self, trader: Signer, pool: Pool, price: int, head: Head) -> None:
        """Sell whichever token takes the pool to `price`."""
        product = pool.quote_reserve * pool.base_reserve
        if price > pool.price:
            path, amount = [self.quote, self.base], isqrt(product * price // UNIT) - pool.quote_reserve
        else:
            path, amount = [self.base, self.quote], isqrt(product * UNIT // price) - pool.base_reserve
        if amount > 0:
            self._send(trader, path[:1], head, _SWAP, amount, 1, path)

    def _router(self) -> Address | None:
        return address_of_contract(self._home, self._terms.router)

    def _send(
        self,
        signer: Signer,
        spent: Sequence[Address],
        head: Head,
        function: str,
        *arguments: object,
        gas_limit: int = CALL_GAS,
    ) -> None:
        """Each of the router's functions ends with the recipient and a deadline."""
        router, owner = self._router(), signer.key.address
        assert router is not None
        call = Evm.call(router, function, *arguments, owner, UNLIMITED, gas_limit=gas_limit)
        approvals = [
            Evm.call(token, "approve(address,uint256)", router, UNLIMITED)
            for token in spent
            if not self._remote.evm.view(token, "allowance(address,address)(uint256)", owner, router, at=head)
        ]
        signer.submit(batch_all([*approvals, call]) if approvals else call, head)
