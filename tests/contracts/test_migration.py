"""A migration on the real EVM and ISMP pallets, whose gas and proofs the stand-in host cannot vouch for."""

from satsuma_agents.building import gates
from satsuma_agents.building.deployment import Succession
from satsuma_pallets.evm.pallet import EVM
from satsuma_runtime import from_hex, keyless
from tests.support.charter import blueprint_site, shipped_charter
from tests.support.evm import GAS, calldata
from tests.support.linked_chains import LinkedChains
from tests.support.memory_chain import ALICE

CREATION_GAS = 8_000_000
POSITION = 10_000 * 10**18
TIMELOCK = keyless("timelock")


def create(chain, made):
    return chain.dispatch(ALICE, EVM.create2, from_hex(made.init), from_hex(made.salt), CREATION_GAS)


def deploy(link, deployment):
    for contract in deployment.contracts:
        for creation in contract.creations:
            create(getattr(link, contract.step.chain), creation)
    for setup in deployment.setup:
        link.satsuma.dispatch(TIMELOCK, EVM.call, from_hex(setup.target), from_hex(setup.input), 0, GAS)
    return [from_hex(address) for address in deployment.addresses.values()]


def call(chain, sender, target, *function):
    return int.from_bytes(chain.dispatch(sender, EVM.call, target, calldata(*function), 0, GAS))


def test_a_keeper_carries_a_migration_through_an_outage():
    link, site = LinkedChains(), blueprint_site(shipped_charter(), "mandate")
    home, remote, built = link.satsuma, link.tangerine, gates.build(site, site.component.blueprint)
    live = built.deployment.addresses
    quote, _ = [create(remote, token) for token in site.charter.world]
    deploy(link, site.prerequisites[0])
    mandate, account = deploy(link, built.deployment)
    heir, heir_account = deploy(
        link, gates.place(site, built, {}, Succession("next", "migration", live, live))
    )
    call(remote, keyless("minter"), quote, "mint(address,uint256)", account, POSITION)

    call(home, TIMELOCK, mandate, "migrate(address)", heir)
    link.seal(after_ms=200_000)
    link.relay()
    assert call(remote, ALICE, quote, "balanceOf(address)", account) == POSITION
    call(home, ALICE, mandate, "advanceMigration()")
    link.relay()
    call(home, TIMELOCK, mandate, "finaliseMigration()")

    assert call(remote, ALICE, quote, "balanceOf(address)", account) == 0
    assert call(remote, ALICE, quote, "balanceOf(address)", heir_account) == POSITION
    assert call(home, ALICE, heir, "recorded(address)", quote) == POSITION
