"""The facades at work: previews, and a proposal's real path."""

import pytest

from satsuma_runtime import (
    ROOT,
    Advance,
    AtAddress,
    Bounds,
    BuildStage,
    ClaimStatus,
    Condition,
    Dispatch,
    Evm,
    Formula,
    Governor,
    Key,
    Kpi,
    Ledger,
    Measure,
    Payload,
    Registry,
    Satsuma,
    Signer,
    Site,
    Stage,
    View,
    Vote,
    abi,
    batch_all,
    blake2_256,
    create2_address,
    keyless,
    logs_in,
    rehearse_across,
)
from tests.support.tiny_contracts import ECHO, KEEPER, REVERTER

SALT = b"previews".ljust(32)
CASE = b"Because."


@pytest.fixture
def deployed(satsuma, tangerine, alice):
    """The address of each tiny contract, which is the same on both chains."""
    addresses = {init: create2_address(init, SALT) for init in (ECHO, KEEPER, REVERTER)}
    if not satsuma.evm.code(addresses[ECHO]):
        deployment = batch_all([Evm.create2(init, SALT) for init in addresses])
        alice.send(deployment)
        submission = Signer(tangerine, alice.key).submit(deployment)
        assert submission.poll(tangerine.seal()).ok
    return addresses


def labels(events):
    return [event.label for event in events]


def test_a_preview_shows_what_a_proposal_would_do_and_does_none_of_it(satsuma, tangerine):
    interface = b"interface I {}"
    calls = (Ledger.commission(["amm-dex"], [], 100), Ledger.publish_interface(0, blake2_256(interface)))
    refusal = Dispatch(Ledger.record_refusal(0, blake2_256(interface)), satsuma.registry.roles().proposer)

    preview = satsuma.governor.preview(Payload(calls), tangerine, documents=[interface], then=[refusal])

    assert (preview.lands, preview.reason, preview.remote_events) == (True, "", ())
    assert labels(preview.events) == [
        "Treasury.Escrowed",
        "Ledger.Commissioned",
        "Ledger.InterfacePublished",
        "Governor.Moved",
    ]
    assert "Ledger.Refused" in labels(preview.afterwards[0].events)
    assert (satsuma.ledger.claims(), satsuma.governor.proposal_count()) == ({}, 0)


def test_a_preview_crosses_to_tangerine_and_back_before_the_follow_up(satsuma, tangerine, deployed):
    keeper, signature = deployed[KEEPER], "keep(uint256,uint256)"
    payload = Payload(
        (Governor.remote(keeper, abi.encode_call(signature, 1, 2)),), (Evm.call(keeper, signature, 3, 4),)
    )

    preview = satsuma.governor.preview(payload, tangerine)

    assert preview.lands
    assert [log.data[-1] for log in logs_in(preview.remote_events)] == [2]
    assert [log.data[-1] for log in logs_in(preview.events)] == [4]
    assert [event["stage"] for event in preview.events if event.label == "Governor.Moved"] == [
        "Landing",
        "Executed",
    ]
    assert tangerine.evm.storage_at(keeper, 0) == 0


def test_a_preview_says_why_a_proposal_would_not_land(satsuma, tangerine, deployed):
    no, reverter = abi.encode_call("Error(string)", "no"), deployed[REVERTER]
    remote = Governor.remote(deployed[ECHO], b"fine")
    never = Condition(
        View(AtAddress(Site.SATSUMA, deployed[ECHO]), abi.encode_call("f(uint8)", 1)), Bounds(least=2)
    )
    reasons = {
        Payload(()): "Governor.Empty",
        Payload((Ledger.commission(["Bad Name"], [], 100),)): "Ledger.BadName: Bad Name",
        Payload((Registry.set_objective("Mine.", []),)): "BadOrigin: only root may make this call",
        Payload((Evm.call_raw(reverter, no),)): "EVM.Reverted: no",
        Payload((Governor.remote(reverter, no),)): "RemoteExecutor.Reverted: no",
        Payload((remote,), follow_up=(Evm.call_raw(reverter, no),)): "EVM.Reverted: no",
        Payload((remote,), completion=never): "Governor.NotComplete",
    }
    step = Dispatch(Registry.publish(b""), keyless("anyone"))

    previews = [satsuma.governor.preview(payload, tangerine, then=[step]) for payload in reasons]

    assert [each.reason for each in previews] == list(reasons.values())
    assert not any(each.lands or each.afterwards for each in previews)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (Ledger.commission(["a" * 65], [], 100), "over the limit of 64"),
        (Ledger.commission(["amm-dex"], [], -1), "budget: -1 out of range"),
    ],
)
def test_a_preview_of_nonsense_gives_a_reason_too(satsuma, tangerine, call, complaint):
    preview = satsuma.governor.preview(Payload((call,)), tangerine)
    assert preview.setback.error == "Unrehearsable"
    assert complaint in preview.reason


def test_messages_are_carried_a_bounded_number_of_times(satsuma, tangerine, deployed, monkeypatch):
    monkeypatch.setattr("satsuma_runtime.rehearsal.MAX_CROSSINGS", 1)
    preview = satsuma.governor.preview(Payload((Governor.remote(deployed[ECHO], b"fine"),)), tangerine)
    assert "still answer each other" in preview.reason


def test_a_rehearsal_across_carries_what_hooks_send(satsuma, tangerine, deployed):
    view = View(AtAddress(Site.TANGERINE, deployed[ECHO]), abi.encode_call("f(uint8)", 42))
    objective = Registry.set_objective("Know.", [Measure("answer", "", view, Bounds())])

    crossing = rehearse_across(satsuma, tangerine, [Dispatch(objective, ROOT), Advance()])
    crossing.remote.run(Advance())
    crossing.relay()

    assert crossing.failure is None
    assert [event.fields for event in crossing.home.events if event.label == "Kpi.Changed"] == [
        {"name": "answer", "value": 42}
    ]


def test_a_real_proposal_does_what_its_preview_showed(satsuma_dev, tangerine):
    with Satsuma.connect(satsuma_dev.url) as satsuma:
        governor, case = satsuma.governor, blake2_256(CASE)
        view = View(AtAddress(Site.SATSUMA, create2_address(ECHO, SALT)), abi.encode_call("f(uint8)", 9))
        payload = Payload(
            (
                Evm.create2(ECHO, SALT, gas_limit=500_000),
                Kpi.define("nine", view),
                Ledger.commission(["amm-dex"], [], 300),
            )
        )

        def send(name, call):
            submission = Signer(satsuma, Key.from_uri(f"//{name}")).submit(call)
            receipt = submission.poll(satsuma.seal())
            assert receipt.error is None
            return receipt

        preview = governor.preview(payload, tangerine)
        send("Dave", batch_all([Registry.publish(CASE), Governor.propose("build", case, payload)]))
        assert governor.payload(0) == payload
        assert satsuma.ledger.claim("amm-dex").status is ClaimStatus.CLAIMED

        for name in ("Alice", "Charlie"):
            send(name, Governor.vote(0, governor.payload_hash(payload), True, 80, case))
        (proposal,) = governor.open_proposals().values()
        assert (proposal.stage, proposal.votes) == (
            Stage.PASSED,
            (Vote(0, True, 80, case), Vote(2, True, 80, case)),
        )

        while satsuma.seal().time_s < proposal.due_s:
            pass
        receipt = send("Eve", Governor.execute(0))

        happened = [
            (each.label, each.fields)
            for each in receipt.events
            if each.pallet not in ("System", "Balances", "TransactionPayment")
        ]
        assert happened == [(each.label, each.fields) for each in preview.events]
        assert governor.open_proposals() == {}
        assert governor.on_subject("build") == governor.proposals() == {0: governor.proposal(0)}
        assert satsuma.ledger.open_builds()[0].stage is BuildStage.DESIGNING
        assert satsuma.treasury.build_budget(0) == 300
        assert (satsuma.kpi.value("nine"), satsuma.kpi.definitions()["nine"].formula) == (9, Formula.of(view))
