"""The two chains, as a policy reads them."""

from dataclasses import dataclass
from functools import cached_property

from satsuma_agents.loop.situation import read_charter
from satsuma_agents.policy.expression import PolicyError
from satsuma_agents.policy.words import Function
from satsuma_runtime import Address, Chain, Head, Measure, Reverted, Satsuma, Site, from_hex

PUSH0 = 0x5F
MAX_REASON_CHARS = 200


@dataclass(frozen=True)
class Place:
    site: Site
    address: Address
    logic: Address
    """Where the code is, which for a proxy is elsewhere."""


class ChainReadings:
    """Satsuma at `head`, and tangerine at the block that it has when first read."""

    def __init__(self, satsuma: Satsuma, tangerine: Chain, head: Head) -> None:
        self._satsuma, self._tangerine, self._head = satsuma, tangerine, head

    @property
    def now_s(self) -> int:
        return self._head.time_s

    def view(self, contract: str, calldata: bytes) -> bytes:
        place = self.place(contract)
        chain, at = self._pinned(place.site)
        try:
            return chain.evm.view_raw(place.address, calldata, at=at)
        except Reverted as revert:
            raise PolicyError(f"{contract} reverted: {revert.reason[:MAX_REASON_CHARS]!r}") from None

    def look_up(self, function: str, name: str) -> int:
        if function == "address":
            return int.from_bytes(self.place(name).address)
        value = self._satsuma.kpi.value(name, self._head)
        if function == "met":
            if name not in self._key_results:
                raise PolicyError(f"there is no key result named {name!r}")
            return self._key_results[name].bounds.hold(value)
        if value is None:
            raise PolicyError(f"the KPI {name!r} cannot be read")
        return value

    def place(self, contract: str) -> Place:
        """Finds `world.NAME` in the charter and `CLAIM.NAME` in the ledger."""
        group, _, name = contract.partition(".")
        if group == "world":
            for each in read_charter(self._satsuma, self._head).world:
                if each.name == name:
                    return Place(Site[each.chain.upper()], from_hex(each.address), from_hex(each.address))
        elif found := self._satsuma.ledger.contract(group, name, self._head):
            logic = found.fingerprint.implementation or found.fingerprint.code
            return Place(found.site, found.address, logic.address)
        raise PolicyError(f"there is no contract named {contract!r}")

    def has(self, contract: str, function: Function) -> bool:
        """Whether the code pushes the function's selector, as a dispatcher does for each of its functions."""
        place, selector = self.place(contract), function.selector.lstrip(b"\0")
        chain, at = self._pinned(place.site)
        return bytes([PUSH0 + len(selector)]) + selector in chain.evm.code(place.logic, at)

    def _pinned(self, site: Site) -> tuple[Chain, Head]:
        return (self._satsuma, self._head) if site is Site.SATSUMA else (self._tangerine, self._remote_head)

    @cached_property
    def _remote_head(self) -> Head:
        return self._tangerine.head()

    @cached_property
    def _key_results(self) -> dict[str, Measure]:
        return {each.name: each for each in self._satsuma.registry.key_results(self._head)}
