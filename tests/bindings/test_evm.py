import secrets

import pytest

from satsuma_runtime import (
    ROOT,
    Advance,
    BadValue,
    Dispatch,
    DispatchFailed,
    Evm,
    Log,
    Reverted,
    RpcError,
    Treasury,
    abi,
    address_of,
    create2_address,
    keccak_256,
    keyless,
    logs_in,
    transfer,
)
from tests.support.evm import init_code
from tests.support.tiny_contracts import CHATTY, ECHO, KEEPER, REVERTER, SPINNER, WHO_CALLS


@pytest.fixture
def deploy(alice):
    def deploy(init):
        salt = secrets.token_bytes(32)
        created = alice.send(Evm.create2(init, salt)).event("EVM.Created")["address"]
        assert created == create2_address(init, salt)
        return created

    return deploy


def test_a_view_gives_plain_values(satsuma, alice, deploy):
    echo, arguments = deploy(ECHO), (alice.key.address, "0xff", b"text")

    assert satsuma.evm.view(echo, "f(address,string,bytes)(address,string,bytes)", *arguments) == arguments
    assert satsuma.evm.view(deploy(WHO_CALLS), "f()(address)", sender=echo) == echo
    assert satsuma.evm.code_hash(echo) == keccak_256(ECHO[10:])


def test_a_view_without_an_answer_says_why(satsuma, deploy):
    before = satsuma.head()
    reverter = deploy(REVERTER)

    with pytest.raises(Reverted, match="too late") as reverted:
        satsuma.evm.view(reverter, "Error(string)(bool)", "too late")
    assert reverted.value.data == abi.encode_call("Error(string)", "too late")
    with pytest.raises(Reverted, match="without code"):
        satsuma.evm.view(reverter, "f()(bool)", at=before)
    assert satsuma.evm.code_hash(reverter, before) is None
    with pytest.raises(Reverted, match="do not decode"):
        satsuma.evm.view(deploy(ECHO), "f(uint256)(bool)", 2)
    with pytest.raises(Reverted, match="halted"):
        satsuma.evm.view(deploy(init_code("fe")), "f()(bool)")


def test_a_view_refuses_text_for_an_address_and_the_other_chains_head(satsuma, tangerine):
    with pytest.raises(BadValue, match="20 bytes"):
        satsuma.evm.view("0x" + "00" * 20, "f()(bool)")
    with pytest.raises(RpcError, match="not found"):
        satsuma.evm.view(bytes(20), "f()(bool)", at=tangerine.head())


def test_a_call_writes_storage_and_logs(satsuma, alice, deploy):
    keeper, signature = deploy(KEEPER), "keep(uint256,uint256)"

    receipt = alice.send(Evm.call(keeper, signature, 7, 8))

    log = Log(keeper, (abi.selector(signature).rjust(32, b"\0"),), (8).to_bytes(32))
    assert logs_in(receipt.events) == satsuma.evm.logs(keeper, receipt.block) == [log]
    assert satsuma.evm.logs(bytes(20), receipt.block) == []
    assert satsuma.evm.storage_at(keeper, 0) == 7
    with pytest.raises(DispatchFailed, match=r"EVM\.OutOfGas"):
        alice.send(Evm.call(deploy(SPINNER), "f()", gas_limit=30_000))


def test_logs_are_gathered_from_a_range_of_any_size(satsuma, alice, deploy):
    chatty = deploy(CHATTY)
    counts = {
        alice.send(Evm.call(chatty, "log(uint256)", count)).block.number: count
        for count in (3400, 3401, 3402)
    }

    logs = satsuma.evm.logs_between(chatty, 0, max(counts))  # More than the node gives in one answer.

    assert logs == [(block, Log(chatty, (), b"")) for block, count in counts.items() for _ in range(count)]
    assert satsuma.evm.logs_between(chatty, 1, 0) == []


def test_a_rehearsal_runs_from_any_origin_and_changes_nothing(satsuma, alice, deploy):
    who_calls, reverter, timelock = deploy(WHO_CALLS), deploy(REVERTER), keyless("timelock")
    head = satsuma.head()

    caller, refused, paid, endowed, unsigned, _ = satsuma.rehearse(
        [
            Dispatch(Evm.call(who_calls, "f()"), timelock),
            Dispatch(Evm.call(reverter, "Error(string)", "too late"), timelock),
            Dispatch(transfer(timelock, 9), alice.key.account),
            Dispatch(Treasury.endow(1), ROOT),
            Dispatch(Treasury.endow(1), None),
            Advance(5),
        ]
    )

    assert abi.decode_result("f()(address)", caller.output) == address_of(timelock)
    assert (refused.ok, refused.reason) == (False, "EVM.Reverted: too late")
    assert paid.events[-1]["amount"] == 9
    assert (endowed.ok, endowed.reason, unsigned.error) == (True, "", "BadOrigin")
    assert (satsuma.head(), satsuma.balance(timelock)) == (head, 0)
