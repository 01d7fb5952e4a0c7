"""Contracts as ISMP applications, compiled by solc against the interface that builders are given."""

from pathlib import Path

import pytest

from satsuma_agents.building.solc import compile_sources
from satsuma_pallets.evm import abi
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.ismp.callbacks import CONTRACT_GAS, HOST_ADDRESS
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.system import System
from tests.support.charter import CONTRACTS
from tests.support.linked_chains import outstanding, sent
from tests.support.mailbox import linked_mailboxes
from tests.support.memory_chain import ALICE

ECHO = Path(__file__).with_name("Echo.sol")


@pytest.fixture(scope="module")
def echo_init():
    sources = {path.name: path.read_text() for path in (ECHO, CONTRACTS / "interfaces/IIsmp.sol")}
    return compile_sources(["Echo.sol"], sources, ["Echo"]).artifact("Echo", "").init


@pytest.fixture
def link(echo_init):
    linked = linked_mailboxes()
    for chain in (linked.satsuma, linked.tangerine):
        linked.echo = chain.dispatch(ALICE, EVM.create2, echo_init, bytes(32), 5_000_000)
    return linked


def transact(link, target, function, types, *arguments):
    selector = keccak_256(f"{function}({','.join(types)})".encode())[:4]
    return link.satsuma[EVM].transact(
        b"\x01" * 20, target, selector + abi.encode(types, arguments), 1_000_000
    )


def post(link, body, timeout_s=0, fee=0, dest=b"SUBSTRATE-tang"):
    return transact(
        link, link.echo, "post", ["bytes", "bytes", "uint64", "uint256"], dest, body, timeout_s, fee
    )


def get(link, keys, height, timeout_s):
    return transact(link, link.echo, "get", ["bytes[]", "uint64", "uint64"], keys, height, timeout_s)


def heard(chain):
    """(hook, the commitment that Solidity computed, data) of each callback, which all come from the host."""
    logs = [log for block in (*chain.blocks, None) for log in chain.events(EVM.Log, block)]
    calls = []
    for log in logs:
        commitment, gas, caller, data = abi.decode(["bytes32", "uint256", "address", "bytes"], log.data)
        assert caller == HOST_ADDRESS
        assert CONTRACT_GAS - 30_000 < gas < CONTRACT_GAS
        calls.append((log.topics[1].rstrip(b"\x00"), commitment, data))
    return calls


def test_a_contract_is_answered_by_another_within_three_blocks(link):
    commitment = post(link, b"ping").output
    assert sent(link.satsuma, commitment).from_ == link.echo
    link.tick()
    link.tick()
    assert heard(link.tangerine) == [(b"accept", commitment, b"ping")]
    assert heard(link.satsuma) == [(b"accept", outstanding(link.tangerine)[0].commitment(), b"pong")]
    assert link.satsuma[System].number.get() == 3


def test_a_contract_that_reverts_or_spins_leaves_nothing_and_its_requests_time_out(link):
    failing, spinning, fine = (post(link, body, timeout_s=3).output for body in (b"fail", b"spin", b"fine"))
    link.tick()
    failures = link.tangerine.events(Ismp.CallbackFailed)
    assert [(each.commitment, each.detail) for each in failures] == [
        (failing, abi.revert_data("no")),
        (spinning, b""),
    ]
    link.relay()
    assert heard(link.tangerine) == [(b"accept", fine, b"fine")]
    assert link.tangerine[Ismp].nonce.get() == 0
    assert heard(link.satsuma) == [(b"timeout", failing, b"fail"), (b"timeout", spinning, b"spin")]


def test_a_contract_hears_of_its_get_requests(link):
    key = link.tangerine[System].number.prefix
    answered, expired = get(link, [key, b"absent"], 1, 0).output, get(link, [key], 1000, 2).output
    link.relay()
    link.relay()
    receipt = link.satsuma.state.child_get(b"ISMPv2", b"ResponseReceipts" + answered)
    assert heard(link.satsuma) == [
        (b"response", receipt[:32], b"\x01\0\0\0"),
        (b"get timeout", expired, b"why"),
    ]


def test_the_host_tells_its_name_and_next_nonce(link):
    post(link, b"fine")
    assert abi.decode(["bytes"], transact(link, HOST_ADDRESS, "host", []).output) == (b"SUBSTRATE-sats",)
    assert abi.decode(["uint256"], transact(link, HOST_ADDRESS, "nonce", []).output) == (1,)


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        ({"fee": 1}, b"IsmpHost.FeesUnsupported"),
        ({"dest": b"tangerine"}, b"IsmpHost.InvalidDestination"),
        ({"dest": b"SUBSTRATE-else"}, b"Ismp.UnknownChain"),
    ],
)
def test_a_dispatch_that_the_host_cannot_honour_reverts_with_the_cause(link, terms, reason):
    outcome = post(link, b"fine", **terms)
    assert not outcome.ok
    assert reason in outcome.output
