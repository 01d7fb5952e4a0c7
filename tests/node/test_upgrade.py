"""A chain moves from one release to the next."""

import sys

import pytest
from substrateinterface import SubstrateInterface

from satsuma_pallets.frame.executive import Executive, WrongRuntime
from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.version import SPEC_VERSION
from satsuma_pallets.runtimes import BASE
from satsuma_pallets.sudo import Sudo
from satsuma_pallets.upgrade import MigrationFailed, Upgrade
from satsuma_runtime import Call, Chain, Key, Signer
from tests.support.memory_chain import MemoryChain, base_runtime, fails
from tests.support.nodes import SATSUMA, TIMEOUT_S, RpcFailure
from tests.support.wire import ALICE, Wire

NEXT = SPEC_VERSION + 1
NEXT_RELEASE = [sys.executable, "-m", "tests.support.next_release"]


def shelf(version):
    class Shelf(Pallet):
        storage_version = version

        def migrate_to(self, version):
            if version == 9:
                super().migrate_to(version)

    return Shelf


def first_block_of_next_version(stored, wanted):
    chain = MemoryChain(base_runtime(shelf(stored)))
    chain.dispatch(ROOT, Upgrade.schedule, NEXT, 2)
    chain.next_block()
    with pytest.raises(WrongRuntime):
        chain.next_block()
    executive = Executive(Runtime("test", [*BASE, (100, shelf(wanted))], NEXT))
    return executive.begin(chain.head, chain.state_at(), 2**50).finish()


def test_only_root_plans_an_upgrade_and_a_cancelled_one_does_not_happen():
    chain = MemoryChain(base_runtime())
    for error, origin, call in [
        ("BadOrigin", ALICE.aura_public, (Upgrade.schedule, NEXT, 2)),
        ("BadOrigin", ALICE.aura_public, (Upgrade.cancel,)),
        ("Upgrade.NotNewer", ROOT, (Upgrade.schedule, SPEC_VERSION, 2)),
        ("Upgrade.TooSoon", ROOT, (Upgrade.schedule, NEXT, 1)),
        ("Upgrade.NotScheduled", ROOT, (Upgrade.cancel,)),
    ]:
        with fails(error):
            chain.dispatch(origin, *call)
    chain.dispatch(ROOT, Upgrade.schedule, NEXT, 2)
    chain.dispatch(ROOT, Upgrade.cancel)
    assert not [chain.events(Upgrade.CodeUpdated, chain.next_block()) for _ in range(2)][-1]


def test_storage_is_migrated_one_version_at_a_time():
    events = [record.event for record in first_block_of_next_version(stored=1, wanted=3).state.events]
    assert events[:-1] == [Upgrade.Migrated("Shelf", 2), Upgrade.Migrated("Shelf", 3)]


@pytest.mark.parametrize(("stored", "wanted", "said"), [(8, 9, "nothing migrates it"), (2, 1, "is above")])
def test_storage_that_cannot_be_migrated_makes_no_block(stored, wanted, said):
    with pytest.raises(MigrationFailed, match=f"Shelf.*{said}"):
        first_block_of_next_version(stored, wanted)


def test_the_old_release_stops_the_next_migrates_and_old_blocks_keep_their_meaning(start_node, tmp_path):
    node = start_node("tangerine-dev", base_path=tmp_path)
    wire, alice = Wire(node), Key.from_uri("//Alice")
    wire.submit(wire.sign(ALICE, wire.call(Sudo.sudo, wire.runtime.call(Upgrade.schedule, NEXT, 2))))
    old_block = node.seal()

    with pytest.raises(RpcFailure, match="the node stops"):
        node.seal()
    assert node.process.wait(TIMEOUT_S) == 2
    assert f"block 3 needs the runtime tangerine-{NEXT}, and this release implements" in node.log

    node.stop()
    node.program = NEXT_RELEASE
    node.start()

    with Chain.connect(node.url, TIMEOUT_S) as chain:
        root_at = [chain.query("Sudo", "Key", at=chain.head_at(number)) for number in (2, 1, 0)]
        assert root_at == [alice.account] * 3
        assert chain.head().number == 3
        assert list(chain.query("Sudo", "Key")) == [alice.account]
        assert chain.query("Notices", "Greeting") == "hello"
        assert "Sudid" in [event.name for event in chain.events(chain.head_at(1))]
        Signer(chain, alice).submit(Call("System", "remark", {"remark": b"still here"}))
        assert len(wire.body(node.seal())) == 1
    with SubstrateInterface(node.url) as client:
        assert client.query("Sudo", "Key", block_hash=old_block).value == alice.ss58
        assert client.query("Sudo", "Key").value == [alice.ss58]
    for at, version in ((old_block, SPEC_VERSION), (None, NEXT)):
        assert node.rpc("state_getRuntimeVersion", at)["specVersion"] == version
        assert (b"Notices".hex() in node.rpc("state_call", "Metadata_metadata", b"", at)) == (version == NEXT)

    node.stop()
    node.program = SATSUMA
    with pytest.raises(RuntimeError, match=f"block 5 needs the runtime tangerine-{NEXT}"):
        node.start()
