"""`satsuma node generate-key` and `satsuma node build-spec`: a chain of one's own."""

import json
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from satsuma_lab.commands import Mistake

ENDOWMENT = 10**24
KEYLESS_SECTIONS = "Timestamp", "EVM"
"""All that is taken from a template: its other sections trust keys that everyone knows."""


def generate_key(file: Annotated[Path, Argument(metavar="FILE", help="Where to write the secret.")]) -> None:
    """Write a new key that only you can read, and print its public parts."""
    from satsuma_node.keys import AuthorityKeys
    from satsuma_runtime import Key

    key = Key.generate()
    try:
        key.save(file)
    except OSError as error:
        raise Mistake(f"cannot write {file} ({error.strerror}): name a new file") from None
    print(json.dumps({"account": key.ss58, **AuthorityKeys.load(file).validator()}, indent=2))


def build_spec(
    chain: Annotated[
        str, Option(metavar="NAME|FILE", help="The spec to start from. Alone, it is printed as it is.")
    ] = "satsuma-dev",
    name: Annotated[str | None, Option(metavar="TEXT", help="The name of a new chain.")] = None,
    key_file: Annotated[
        list[Path] | None, Option(metavar="FILE", help="The key of one of its validators.")
    ] = None,
    root: Annotated[
        str | None, Option(metavar="ACCOUNT", help="Its root. By default, the first validator.")
    ] = None,
    fund: Annotated[
        list[str] | None, Option(metavar="ACCOUNT", help="An account that starts with tokens, beside root.")
    ] = None,
) -> None:
    """Print a chain spec."""
    from dataclasses import replace

    from satsuma_node.errors import SetupError
    from satsuma_node.keys import AuthorityKeys
    from satsuma_node.spec import ChainSpec

    try:
        spec = ChainSpec.load(chain)
        validators = [AuthorityKeys.load(path).validator() for path in key_file or ()]
    except SetupError as error:
        raise Mistake(str(error)) from None
    if name or validators or root or fund:
        chain_id = "-".join(re.findall(r"\w+", (name or "").lower()))
        if not (name and chain_id and validators):
            raise Mistake("a new chain needs a name and a validator: give --name and --key-file")
        accounts = [_account(each) for each in (root or validators[0]["aura"], *(fund or ()))]
        genesis = {
            **{section: spec.genesis[section] for section in KEYLESS_SECTIONS if section in spec.genesis},
            "Session": {"validators": validators},
            "Balances": {"balances": [[account, str(ENDOWMENT)] for account in dict.fromkeys(accounts)]},
            "Sudo": {"key": accounts[0]},
        }
        spec = replace(spec, name=name, id=chain_id, chain_type="Live", genesis=genesis)
    print(spec.to_json())


def _account(text: str) -> str:
    from satsuma_pallets.primitives.ss58 import parse_account
    from satsuma_runtime.addresses import to_ss58

    try:
        return to_ss58(parse_account(text))
    except ValueError:
        raise Mistake(f"{text[:12]}... is not an account: give an SS58 address, or 0x and 32 bytes") from None
