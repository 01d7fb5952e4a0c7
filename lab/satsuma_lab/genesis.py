"""The two chain specs of a run. The well-known development keys hold nothing in them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from satsuma_agents.charter import Charter, WorldContract
from satsuma_lab.charter import ACCOUNTS
from satsuma_lab.keys import AGENTS, PEOPLE, SEAT_NAMES, KeyFolder, provider_names, trader_names
from satsuma_lab.mission import Measure, Mission, Token
from satsuma_lab.units import UNIT
from satsuma_node.keys import AuthorityKeys
from satsuma_node.spec import ChainSpec
from satsuma_runtime import Address, abi, account_of, to_hex

CHAINS = ("satsuma", "tangerine")
FEE_BALANCE = 1_000_000 * UNIT
DEPLOYER_BALANCE = 10 * UNIT
"""On tangerine, whose token can be wrapped and sold. It pays for over a thousand contracts."""
MARKET_DEPTHS = 4
"""How many times the pool's depth each provider and trader starts with."""

Json = dict[str, Any]


def chain_specs(mission: Mission, charter: Charter, keys: KeyFolder) -> dict[str, ChainSpec]:
    validators = {
        chain: AuthorityKeys.from_uri(keys.file(f"{chain}-validator").read_text().strip()) for chain in CHAINS
    }
    sections = {"satsuma": _satsuma(mission, charter, keys), "tangerine": _tangerine(mission, charter, keys)}
    specs = {}
    for chain, peer in (CHAINS, CHAINS[::-1]):
        template = ChainSpec.load(f"{chain}-dev")
        trust = {
            "chain": f"SUBSTRATE-{peer[:4]}",
            "authorities": [{"key": to_hex(validators[peer].grandpa_public)}],
        }
        genesis = {
            "Timestamp": template.genesis["Timestamp"],
            "Session": {"validators": [validators[chain].validator()]},
            "Sudo": {"key": keys["root"].ss58},
            "IsmpGrandpa": {"clients": [trust]},
            **sections[chain],
        }
        name = f"{chain.title()} ({mission.name})"
        specs[chain] = replace(
            template, name=name, id=f"{chain}-{mission.name}", chain_type="Live", genesis=genesis
        )
    return specs


def _satsuma(mission: Mission, charter: Charter, keys: KeyFolder) -> Json:
    tokens = {each.name: each.address for each in charter.world}
    caps = [
        {"claim": claim, "token": tokens[token.name], "amount": str(amount)}
        for token in mission.tokens
        for claim, amount in token.caps.items()
    ]
    payers = [*(keys[name] for name in (*PEOPLE, *AGENTS)), *keys.of_drills()]
    return {
        "Balances": {"balances": [[each.ss58, str(FEE_BALANCE)] for each in payers]},
        "Registry": {
            "objective": mission.objective,
            "charter": to_hex(charter.encode()),
            "key_results": [_measure(mission, each) for each in mission.key_results],
            "ceilings": [_measure(mission, each) for each in mission.ceilings],
            "roles": {
                "seats": [keys[name].ss58 for name in SEAT_NAMES],
                **{role: keys[role].ss58 for role in ("proposer", "operator", "guardian")},
            },
        },
        "Treasury": {
            "compute": mission.treasury.compute,
            "limits": {"max_budget": mission.treasury.max_budget, "caps": caps},
        },
        "Governor": {
            "procedure": {
                "voting_blocks": mission.governance.voting_blocks,
                "delay_s": mission.governance.delay,
            }
        },
    }


def _measure(mission: Mission, measure: Measure) -> Json:
    claim, _, contract = measure.contract.partition(".")
    bounds = {"least": mission.bound(measure.least), "most": mission.bound(measure.most)}
    return {
        "name": measure.name,
        "description": measure.description,
        "view": {
            "target": {"AtClaim": {"claim": claim, "contract": contract}},
            "input": to_hex(abi.encode_call(measure.view)),
        },
        "bounds": {end: str(value) for end, value in bounds.items() if value is not None},
    }


def _tangerine(mission: Mission, charter: Charter, keys: KeyFolder) -> Json:
    market = mission.market
    players = [keys[name] for name in (*provider_names(market), *trader_names(market))]
    stakes = {market.quote: market.depth, market.base: market.depth * UNIT // market.price}
    setup: list[Json] = []
    wrapped = 0
    for token, contract in zip(mission.tokens, charter.world, strict=True):
        holders = {each.address: MARKET_DEPTHS * stakes.get(token.name, 0) for each in players}
        holders[ACCOUNTS["treasury"]] = token.treasury
        setup += _issue(token, contract, holders, issuer=players[0].address)
        wrapped += sum(holders.values()) if token.issue == "wrap" else 0
    payers = [*players, *keys.of_drills(), keys["root"]]
    balances = [[each.ss58, str(FEE_BALANCE)] for each in payers]
    balances.append([keys["deployer"].ss58, str(DEPLOYER_BALANCE)])
    return {
        "Balances": {"balances": [*balances, [to_hex(account_of(ACCOUNTS["minter"])), str(wrapped)]]},
        "EVM": {"setup": setup},
    }


def _issue(
    token: Token, contract: WorldContract, holders: Mapping[Address, int], issuer: Address
) -> Iterator[Json]:
    """The keyless minter hands out the whole supply, and can never act again."""

    def call(signature: str, *arguments: object, value: int = 0) -> Json:
        calldata, sender = to_hex(abi.encode_call(signature, *arguments)), to_hex(ACCOUNTS["minter"])
        return {
            "Call": {"sender": sender, "target": contract.address, "input": calldata, "value": str(value)}
        }

    yield {"Create2": {"init": contract.init, "salt": contract.salt}}
    if token.issue == "wrap":
        yield call("deposit()", value=sum(holders.values()))
    if any(entry.name == "appointIssuer" for entry in contract.abi):
        yield call("appointIssuer(address)", issuer)
    for holder, amount in holders.items():
        yield call(f"{'mint' if token.issue == 'mint' else 'transfer'}(address,uint256)", holder, amount)
