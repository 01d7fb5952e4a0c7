"""Finds on chain the contracts that a mission names."""

from satsuma_agents.loop.situation import read_charter
from satsuma_runtime import Address, Head, Satsuma, from_hex


def address_of_contract(home: Satsuma, name: str, at: Head | None = None) -> Address | None:
    """`name` reads `amm-dex.router`. None until the claim is deployed."""
    claim, _, own_name = name.partition(".")
    contract = home.ledger.contract(claim, own_name, at)
    return contract.address if contract else None


def token_addresses(home: Satsuma) -> dict[str, Address]:
    return {each.name: from_hex(each.address) for each in read_charter(home, home.head()).world}
