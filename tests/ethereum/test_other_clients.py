"""Unmodified viem, ethers and cast against a live node."""

import json

import pytest

from tests.support.evm import calldata, specimen, specimen_abi
from tests.support.foundry import cast
from tests.support.javascript import run_script

GWEI = 10**9


@pytest.mark.parametrize("library", ["viem", "ethers"])
def test_a_javascript_library_deploys_sends_reads_and_listens(node, accounts, library):
    given = {"http": node.http_url, "ws": node.url, "key": accounts[0].key.to_0x_hex()}
    contract = {"abi": specimen_abi(), "bytecode": "0x" + specimen().init.hex()}

    seen = run_script(f"ethereum/{library}.js", given | contract)

    first = node.rpc("eth_getTransactionReceipt", seen.pop("hashes")[0])
    used = int(first["gasUsed"], 16)
    assert used <= seen.pop("estimate") <= used + used // 63
    assert seen == {
        "types": [0, 1, 2],
        "gasUsed": used,
        "history": [1, 2, 3],
        "logged": [1, 2, 3],
        "filtered": [2],
        "reverts": [["Error", "no thanks"], ["Custom", 7]],
        "baseFees": [GWEI] * 3,
        "heard": {"pending": first["transactionHash"], "block": int(first["blockNumber"], 16), "value": 1},
    }


def test_cast_deploys_sends_and_reads(node, accounts):
    def ask(*arguments):
        done = cast(node.http_url, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def send(*arguments):
        return json.loads(ask("send", "--json", "--private-key", accounts[1].key.to_0x_hex(), *arguments))

    address = send("--create", "0x" + specimen().init.hex())["contractAddress"]
    access_list = json.dumps([{"address": address, "storageKeys": []}])
    kinds = [["--legacy"], ["--legacy", "--access-list", access_list], []]
    estimate = int(ask("estimate", address, "store(uint256)", 1))

    receipts = [send(address, "store(uint256)", value, *flags) for value, flags in enumerate(kinds, 1)]

    assert [(each["status"], each["type"]) for each in receipts] == [("0x1", hex(kind)) for kind in range(3)]
    assert int(receipts[0]["gasUsed"], 16) <= estimate
    numbers = [int(each["blockNumber"], 16) for each in receipts]
    assert [ask("call", address, "stored()(uint256)", "--block", each) for each in numbers] == ["1", "2", "3"]
    logs = json.loads(ask("logs", "--json", "--from-block", numbers[0], "--address", address))
    assert logs == [log for each in receipts for log in each["logs"]]
    last = receipts[-1]["transactionHash"]
    assert ask("keccak", ask("tx", last, "--raw")) == last
    assert json.loads(ask("block", numbers[-1], "--full", "--json"))["transactions"][0]["hash"] == last
    assert ask("base-fee") == ask("gas-price") == str(GWEI)
    assert "no thanks" in cast(node.http_url, "call", address, "storeThenRevert(uint256)", 1).stderr
    custom = cast(node.http_url, "estimate", address, "revertCustom()")
    assert calldata("Custom(uint256)", 7).hex() in custom.stderr
