"""A charter of the shipped contracts, and the way to put a blueprint through its gates."""

from functools import cache
from pathlib import Path

from satsuma_agents.building import gates
from satsuma_agents.building.world import WorldStep, compile_world
from satsuma_agents.charter import Account, Charter, Claim, ClaimContract, load_component, load_library
from satsuma_runtime import address_of, keyless, to_hex

CONTRACTS = Path(__file__).parents[2] / "contracts"
ACCOUNTS = [
    Account(name=name, address=to_hex(address_of(keyless(name))))
    for name in ("timelock", "executor", "treasury", "minter")
]


def claim(name, *contracts):
    """Each contract is (name, chain, interface[, custody])."""
    fields = list(ClaimContract.model_fields)
    return Claim(
        name=name, contracts=[ClaimContract(**dict(zip(fields, c, strict=False))) for c in contracts]
    )


@cache
def shipped_charter():
    library = load_library(CONTRACTS)
    world = [
        WorldStep("tUSD", "tangerine", "TUSD", "The test dollar.", ["@minter"]),
        WorldStep("WTANG", "tangerine", "WTANG", "Wrapped TANG."),
    ]
    exchange = load_component(
        CONTRACTS,
        "exchange",
        summary="A constant-product exchange.",
        provides=[
            claim(
                "amm-dex",
                ("factory", "tangerine", "IUniswapV2Factory"),
                ("router", "tangerine", "IUniswapV2Router"),
            )
        ],
        interface_file="IUniswapV2.sol",
    )
    mandate = load_component(
        CONTRACTS,
        "mandate",
        summary="A mandate and its remote account.",
        provides=[
            claim("mandate-account", ("mandate", "satsuma", "IMandate")),
            claim("cross-chain-account", ("account", "tangerine", "IRemoteAccount", True)),
        ],
        requires=["amm-dex"],
        interface_file="IMandate.sol",
    )
    return Charter(
        brief="Keep a position balanced.",
        accounts=ACCOUNTS,
        world=compile_world(world, library, ACCOUNTS),
        library=library,
        components=[exchange, mandate],
    )


def blueprint_site(charter, name):
    """Where the component `name` is built, once the blueprints that it requires are."""
    component = charter.component(name)
    prerequisites = [
        gates.build(blueprint_site(charter, needed.name), needed.blueprint).deployment
        for needed in charter.prerequisites(component)
    ]
    return gates.Site(charter, component, prerequisites=prerequisites)
