"""Accounts and contracts."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from satsuma_explorer.contracts import Known
from satsuma_explorer.pages import CHAIN, Missing, Moved, Values, Visit, page
from satsuma_runtime import Address, BadValue, Reverted, account_of, address_of, from_hex, from_ss58, to_hex

_MAX_VIEWS = 100


@page(f"/{CHAIN}/accounts/{{account}}")
def account(visit: Visit) -> Values:
    text, chain = visit.parts["account"], visit.chain
    given = from_hex(text) if text.startswith("0x") else from_ss58(text)
    if len(given) not in (20, 32):
        raise Missing("An account has 32 bytes, and an address 20.")
    if len(given) == 20 and chain.evm.code(given, visit.head):
        raise Moved(f"/{visit.parts['chain']}/contracts/{to_hex(given)}")
    holder = given
    if len(given) == 20:
        holder = chain.query("EVM", "OriginalAccount", given, at=visit.head) or account_of(given)
    address = address_of(holder)
    return {
        "account": holder,
        "address": address,
        "balance": chain.balance(holder, visit.head),
        "nonce": chain.nonce(holder, visit.head),
        "symbol": chain.rpc("system_properties").get("tokenSymbol", ""),
        "tokens": dict(_tokens(visit, address)),
        "entries": visit.entries(given),
        "by_address": len(given) == 20,
    }


@page(f"/{CHAIN}/contracts/{{address:0x[0-9a-fA-F]{{40}}}}")
def contract(visit: Visit) -> Values:
    address = from_hex(visit.parts["address"])
    code = visit.chain.evm.code(address, visit.head)
    if not code:
        raise Missing(f"No contract is deployed at {to_hex(address)} on this chain.")
    known = visit.site.directory.contracts.get((visit.parts["chain"], address))
    return {
        "address": address,
        "size": len(code),
        "code_hash": visit.chain.evm.code_hash(address, visit.head),
        "known": known,
        "tokens": dict(_tokens(visit, address)),
        "views": dict(_views(visit, address, known)) if known and "views" in visit.query else None,
        "entries": visit.entries(address),
    }


def _tokens(visit: Visit, holder: Address) -> Iterator[tuple[Address, int]]:
    """The holder's balance of each of the world's tokens, where it has any."""
    for (chain, token), known in visit.site.directory.contracts.items():
        if chain == visit.parts["chain"] and known.build is None:
            with suppress(Reverted):
                if held := visit.chain.evm.view(token, "balanceOf(address)(uint256)", holder, at=visit.head):
                    yield token, held


def _views(visit: Visit, address: Address, known: Known) -> Iterator[tuple[str, Any]]:
    """What each view without arguments returns now."""
    views = [each for each in known.deployment.abi if each.mutability in ("view", "pure") and not each.inputs]
    for view in views[:_MAX_VIEWS]:
        try:
            yield view.name, visit.chain.evm.view(address, view.signature, at=visit.head)
        except Reverted as error:
            yield view.name, f"reverts: {visit.site.directory.revert(error.data)}"
        except BadValue as error:
            yield view.name, str(error)
