"""Root hands the chain to other validators."""

import pytest
import sr25519

from satsuma_node.keys import AuthorityKeys
from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.ismp.finality import scheduled_changes
from satsuma_pallets.primitives.justification import (
    Authority,
    InvalidJustification,
    Justification,
    ScheduledChange,
    verify,
)
from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.session import Session, Validator
from satsuma_pallets.sudo import Sudo
from tests.support.memory_chain import MemoryChain, base_runtime, fails
from tests.support.nodes import TIMEOUT_S, RpcFailure
from tests.support.wire import ALICE, CHARLIE, DAVE, Wire

SECRET = "0x" + "7a" * 32


def validators(*keyring):
    return [Validator(keys.aura_public, keys.grandpa_public) for keys in keyring]


def authorities(*keyring):
    return [Authority(keys.grandpa_public) for keys in keyring]


def hand_over(wire, *keyring):
    call = wire.runtime.call(Session.set_validators, validators(*keyring))
    wire.submit(wire.sign(ALICE, wire.call(Sudo.sudo, call)))


def justification(node, at):
    ((_, encoded),) = node.rpc("chain_getBlock", at)["justifications"]
    return decode(Justification, bytes(encoded))


def test_only_root_sets_validators_and_a_block_announces_only_the_last_change():
    chain = MemoryChain(base_runtime())
    with fails("BadOrigin"):
        chain.dispatch(ALICE.aura_public, Session.set_validators, validators(ALICE))
    with fails("Session.NoValidators"):
        chain.dispatch(ROOT, Session.set_validators, [])
    with fails("Session.DuplicatedKey"):
        chain.dispatch(ROOT, Session.set_validators, validators(DAVE, DAVE))

    for keys in (CHARLIE, DAVE):
        chain.dispatch(ROOT, Session.set_validators, validators(keys))

    assert scheduled_changes(chain.next_block().header) == [ScheduledChange(authorities(DAVE), 0)]
    assert scheduled_changes(chain.next_block().header) == []
    assert chain[Grandpa].current_set_id.get() == 1


def test_the_old_set_finalises_the_announcement_and_the_new_set_takes_turns(satsuma_dev):
    node, wire = satsuma_dev, Wire(satsuma_dev)
    hand_over(wire, CHARLIE, DAVE)

    verify(justification(node, node.seal()), authorities(ALICE), set_id=0)

    for author in (CHARLIE, DAVE):
        header = wire.header(node.seal())
        assert sr25519.verify(header.digest[-1].data, header.unsealed().hash, author.aura_public)
        verify(justification(node, header.hash), authorities(CHARLIE, DAVE), set_id=1)
        with pytest.raises(InvalidJustification):
            verify(justification(node, header.hash), authorities(ALICE), set_id=0)


def test_a_node_without_the_new_keys_stops_by_name_and_goes_on_once_it_has_them(start_node, tmp_path):
    node = start_node(base_path=tmp_path / "chain")
    hand_over(Wire(node), AuthorityKeys.from_uri(SECRET))

    with pytest.raises(RpcFailure, match="the node stops"):
        node.seal()

    assert node.process.wait(TIMEOUT_S) == 2
    assert "lacks keys of the validators of block 2: give each with --key-file" in node.log
    (tmp_path / "key").write_text(SECRET)
    (tmp_path / "key").chmod(0o600)
    successor = start_node(base_path=tmp_path / "chain", flags=["--key-file", tmp_path / "key"])
    successor.seal()
    assert successor.height() == 2
