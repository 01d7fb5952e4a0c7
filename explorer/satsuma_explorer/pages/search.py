"""Finds a number, a hash or an address on either chain."""

import re
from collections.abc import Iterator
from contextlib import suppress

from satsuma_explorer.follower import SUBJECTS
from satsuma_explorer.messages import read_message
from satsuma_explorer.pages import Moved, Values, Visit, page
from satsuma_explorer.site import Site
from satsuma_runtime import BadValue, from_hex, from_ss58, to_hex, to_ss58

Match = tuple[str, str]
"""What was found, and its page."""


@page("/search")
def search(visit: Visit) -> Values:
    text = visit.query.get("q", "").strip()[:200]
    matches = list(_matches(visit.site, text))
    if len(matches) == 1:
        raise Moved(matches[0][1])
    return {"text": text, "matches": matches}


def _matches(site: Site, text: str) -> Iterator[Match]:
    if found := re.fullmatch(r"#?([0-9]{1,9})", text.replace(",", "")):
        yield from _numbered(site, int(found[1]))
    elif re.fullmatch(r"(0x)?[0-9a-f]{64}", text.lower()):
        yield from _hashed(site, from_hex(text.lower()))
    elif re.fullmatch(r"(0x)?[0-9a-f]{40}", text.lower()):
        address = from_hex(text.lower())
        hosts = [name for name, chain in site.chains.items() if chain.evm.code(address, site.heads[name])]
        for name in hosts or site.chains:
            yield f"Address on {name}", f"/{name}/accounts/{to_hex(address)}"
    else:
        for (name, address), known in site.directory.contracts.items():
            if known.deployment.name.lower() == text.lower():
                yield f"Contract on {name}, {to_hex(address)}", f"/{name}/contracts/{to_hex(address)}"
        with suppress(BadValue):
            account = to_ss58(from_ss58(text))
            yield from ((f"Account on {name}", f"/{name}/accounts/{account}") for name in site.chains)


def _numbered(site: Site, number: int) -> Iterator[Match]:
    for name, head in site.heads.items():
        if number <= head.number:
            yield f"Block {number} of {name}", f"/{name}/blocks/{number}"
    for subject in ("swap", *SUBJECTS):
        if site.index.first(f"{subject} {number}"):
            yield f"{subject.capitalize()} {number}", f"/{subject}s/{number}"


def _hashed(site: Site, digest: bytes) -> Iterator[Match]:
    for name, chain in site.chains.items():
        if header := chain.rpc("chain_getHeader", to_hex(digest)):
            yield f"Block of {name}", f"/{name}/blocks/{int(header['number'], 16)}"
        if chain.nonce(digest, site.heads[name]) or chain.balance(digest, site.heads[name]):
            yield f"Account on {name}", f"/{name}/accounts/{to_ss58(digest)}"
    if path := site.index.extrinsic_path(digest):
        yield "Extrinsic", path
    if (entry := site.index.first(digest)) and entry.event.label == "Ethereum.Executed":
        yield "Ethereum transaction", entry.path
    if read_message(site.index, digest):
        yield "Message", f"/messages/{to_hex(digest)}"
    if site.document(digest).content is not None:
        yield "Document", f"/documents/{to_hex(digest)}"
