"""The light clients of two live nodes, as their authorities change or cheat."""

from dataclasses import replace

import pytest

from satsuma_node.keys import AuthorityKeys
from satsuma_pallets.ismp import finality
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_runtime import Call, Key, Refused, Signer, sudo, transfer
from satsuma_runtime.ismp import Ismp, messages
from satsuma_runtime.values import Fields, Variant
from tests.support.host_calls import RECIPIENTS, SATSUMA, TANGERINE, post, submit
from tests.support.linked_chains import finality_proof
from tests.support.linked_nodes import linked_nodes


@pytest.fixture
def link():
    with linked_nodes({"genesis": RECIPIENTS}, {"genesis": RECIPIENTS}) as linked:
        yield linked


def hand_over(chain, *names):
    keys = [AuthorityKeys.from_uri(f"//{name}") for name in names]
    validators = [{"aura": each.aura_public, "grandpa": each.grandpa_public} for each in keys]
    submit(chain, sudo(Call("Session", "set_validators", {"validators": validators})))


def undelivered(source, dest):
    sent = Ismp(source).outstanding(Ismp(dest).status().host)
    return sum(not each.received for each in Ismp(dest).progress([each.commitment for each in sent]))


def accuse(link, name, set_id):
    """Tell tangerine that this authority finalised a rival of Satsuma's head."""
    head = link.satsuma.head().number
    honest = decode(Header, bytes.fromhex(link.satsuma.rpc("ismp_queryHeaders", head, head)[0][2:]))
    key = AuthorityKeys.from_uri(f"//{name}").grandpa
    first, second = (
        encode(finality.Testimony(set_id, finality_proof([header], [key], set_id)))
        for header in (honest, replace(honest, state_root=b"\xee" * 32))
    )
    fraud = Fields(proof_1=first, proof_2=second, consensus_state_id=b"sats", signer=b"")
    link.tangerine.submit_unsigned(messages.handle([Variant("FraudProof", fraud)]))


def test_requests_cross_while_both_chains_change_their_authorities(link):
    hand_over(link.satsuma, "Charlie", "Dave", "Eve", "Ferdie")
    hand_over(link.tangerine, "Alice")
    submit(link.satsuma, post())
    submit(link.tangerine, post(SATSUMA))
    shipments = link.tick(2)
    assert undelivered(link.satsuma, link.tangerine) == undelivered(link.tangerine, link.satsuma) == 0

    for name in ("Bob", "Charlie", "Dave", "Eve", "Ferdie", "Alice"):  # More than one batch can cross.
        hand_over(link.satsuma, name)
        link.seal()
    submit(link.satsuma, post())
    submit(link.tangerine, post(SATSUMA))
    link.seal()
    assert undelivered(link.satsuma, link.tangerine) == undelivered(link.tangerine, link.satsuma) == 1
    shipments += link.tick(3)

    assert undelivered(link.satsuma, link.tangerine) == undelivered(link.tangerine, link.satsuma) == 0
    assert link.satsuma.query("Grandpa", "CurrentSetId") == 7
    assert [each.refusal for each in shipments if each.refusal] == []


def test_a_fraud_proof_freezes_the_client_and_what_it_stops_times_out(link):
    hand_over(link.satsuma, "Charlie")
    submit(link.satsuma, post())
    link.tick(2)
    with pytest.raises(Refused, match="InvalidFraudProof"):
        accuse(link, "Dave", set_id=1)

    Signer(link.tangerine, Key.from_uri("//Bob")).submit(transfer(bytes(32), 10**18))
    (earlier,) = link.tangerine.rpc("author_pendingExtrinsics")
    accuse(link, "Charlie", set_id=1)
    assert link.tangerine.rpc("author_pendingExtrinsics").index(earlier) == 1
    submit(link.satsuma, post(timeout_s=6))
    link.tick()

    assert [each.fault for each in link.relayer.readings()] == [None, "has frozen its light client"]
    with pytest.raises(Refused, match="Frozen"):
        accuse(link, "Charlie", set_id=1)
    assert undelivered(link.satsuma, link.tangerine) == 1
    shipments = link.tick(5)
    assert [(each.chain, each.counts["timeouts"]) for each in shipments] == [(SATSUMA, 1)]
    assert Ismp(link.satsuma).outstanding(TANGERINE) == []
