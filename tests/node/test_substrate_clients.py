"""Unmodified clients against a live node."""

import pytest
from substrateinterface import Keypair, SubstrateInterface

from tests.support.javascript import run_script

ALICE, BOB = Keypair.create_from_uri("//Alice"), Keypair.create_from_uri("//Bob")
ENDOWMENT = 10**24
DEV_ACCOUNTS = 16
AMOUNT = 12345 * 10**18


def test_substrate_interface_reads_signs_and_follows_a_transfer_to_finality(start_node):
    with SubstrateInterface(start_node(sealing="instant").url) as client:

        def send(value):
            call = client.compose_call(
                "Balances", "transfer_keep_alive", {"dest": BOB.ss58_address, "value": value}
            )
            extrinsic = client.create_signed_extrinsic(call, ALICE, era={"period": 64})
            return client.submit_extrinsic(extrinsic, wait_for_finalization=True)

        def free(keys, at=None):
            return client.query("System", "Account", [keys.ss58_address], block_hash=at).value["data"]["free"]

        assert (client.chain, client.token_decimals, client.ss58_format) == ("Satsuma Development", 18, 42)
        assert len(list(client.query_map("System", "Account", page_size=5))) == DEV_ACCOUNTS

        receipt = send(AMOUNT)

        assert receipt.is_success
        assert receipt.block_hash == client.get_chain_finalised_head()
        assert "Transfer" in [event.value["event_id"] for event in receipt.triggered_events]
        assert free(BOB) == ENDOWMENT + AMOUNT
        assert free(ALICE) == ENDOWMENT - AMOUNT - receipt.total_fee_amount
        assert free(BOB, at=client.get_block_hash(0)) == ENDOWMENT
        assert client.get_block(receipt.block_hash, include_author=True)["author"] == ALICE.ss58_address
        assert send(2**127).error_message["name"] == "InsufficientBalance"


@pytest.mark.parametrize(("chain", "author"), [("satsuma-dev", ALICE), ("tangerine-dev", BOB)])
def test_polkadot_js_reads_signs_and_follows_a_transfer_to_finality(start_node, chain, author):
    node = start_node(chain, sealing="instant")

    seen = run_script("polkadot/transfer.js", {"url": node.url, "amount": str(AMOUNT)})

    assert seen["chain"] == node.spec.name
    assert (seen["statuses"][0], seen["statuses"][-1]) == ("Ready", "Finalized")
    assert {"balances.Transfer", "system.ExtrinsicSuccess"} <= set(seen["events"])
    assert seen["estimatedFee"] == seen["paidFee"]
    assert seen["balances"] == [str(ENDOWMENT), str(ENDOWMENT + AMOUNT)]
    assert seen["oldBalance"] == str(ENDOWMENT)
    assert seen["error"] == "InsufficientBalance"
    assert seen["sudoError"] == "InsufficientBalance"
    assert seen["accounts"] == DEV_ACCOUNTS
    assert seen["author"] == author.ss58_address
    assert seen["engine"] == "FRNK"
    assert seen["headerHash"] == seen["justified"] == seen["blockHash"] == node.rpc("chain_getBlockHash", 1)


def test_polkadot_js_does_what_the_apps_explorer_asks_of_it(start_node):
    node = start_node(sealing="instant")

    seen = run_script("polkadot/apps.js", {"url": node.url})

    assert (seen["chainType"], seen["metadata"], seen["blockTimeMs"]) == ("Development", 15, 2000)
    assert seen["best"] == [node.height()] * 2
    assert seen["authors"] == [seen["root"]] == [seen["accountInfo"]] == [ALICE.ss58_address]
    assert {"utility.BatchCompleted", "sudo.Sudid"} <= set(seen["sudoEvents"])
    assert seen["innerCalls"] == ["forceSetBalance"] * 2
    assert seen["remarkers"] == seen["signers"]
    assert seen["fees"] == [str(ENDOWMENT - int(seen["transferable"]))] * 3
    assert len(set(seen["weights"])) == 1
    assert seen["dryRuns"] == [
        {"ok": {"ok": []}},
        {"ok": {"err": {"badOrigin": None}}},
        {"err": {"invalid": {"stale": None}}},
    ]
    assert seen["nonce"] == 1
    assert seen["undocumented"] == []
    assert seen["proofNodes"] > 1


@pytest.mark.parametrize("client", ["dedot", "papi"])
def test_newer_clients_read_sign_and_follow_a_transfer_to_finality(start_node, client):
    given = {"url": start_node(sealing="instant").url, "amount": str(AMOUNT), "bob": BOB.ss58_address}

    seen = run_script(f"{client}/transfer.js", given)

    assert seen.pop("estimatedFee") == seen.pop("paidFee")
    assert seen == {
        "metadata": "V15",
        "balance": str(ENDOWMENT + AMOUNT),
        "oldBalance": str(ENDOWMENT),
        "nonce": 2,
        "error": "InsufficientBalance",
        "accounts": DEV_ACCOUNTS,
    }
