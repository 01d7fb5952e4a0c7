"""The loop against live nodes."""

import json

import pytest

from satsuma_agents.journal import Outcome, Reply
from satsuma_agents.loop.proposer import MAX_LAPSES, MAX_REFUSALS
from satsuma_agents.loop.records import Case
from satsuma_agents.minds.rules import researcher as rules_researcher
from satsuma_agents.roles.researcher import BuildCase, Research
from satsuma_agents.roles.seats import SEATS, Ballot
from satsuma_lab.charter import ACCOUNTS
from satsuma_runtime import (
    Evm,
    Governor,
    Ledger,
    Payload,
    Registry,
    Stage,
    abi,
    batch_all,
    blake2_256,
    from_hex,
    sudo,
    to_hex,
)
from satsuma_runtime.extrinsics import decode_extrinsic

EXCHANGE = "build:exchange"
SEAT_NAMES = [seat.name for seat in SEATS]
AYE = Ballot(explanation="Why not.", vote="aye", confidence=100)
NAY = Ballot(explanation="The budget is too large.", vote="nay", confidence=80)
DECLINE = Research(decision="decline", reason="I would rather not.", build=None, operation=None)


def recording(briefs, answer):
    def script(brief):
        briefs.append(brief)
        return answer(brief) if callable(answer) else answer

    return script


def propose(rig, subject, title, *calls):
    """As whoever holds the proposer's key could."""
    case = Case(title=title, description="Nothing to see.").encode()
    proposal = Governor.propose(subject, blake2_256(case), Payload(calls))
    assert rig.send("proposer", batch_all([Registry.publish(case), proposal])).ok


def test_each_seat_votes_with_its_own_key_and_publishes_why(start_rig):
    rig = start_rig()
    rig.until(lambda: rig.stages(EXCHANGE) == [Stage.EXECUTED])
    votes = rig.home.governor.proposal(0).votes
    reasonings = [json.loads(rig.home.documents[vote.reasoning]) for vote in votes]
    assert [(each["seat"], each["mind"]) for each in reasonings] == [
        (s, "rules (not a model)") for s in SEAT_NAMES
    ]
    assert [rig.home.nonce(rig.keys[name.replace("_", "-")].account) for name in SEAT_NAMES] == [1, 1, 1]


def test_research_declines_by_naming_the_claims_that_cover_the_need_and_is_not_asked_again(start_rig):
    rig = start_rig(latency_s={"builder": 10**6})
    report = rig.until(lambda: "declines" in rig.report() and rig.report())
    assert all(claim in report for claim in ("amm-dex", "mandate-account", "cross-chain-account"))
    asked = rig.calls("researcher")
    rig.tick(30)
    assert (rig.calls("researcher"), rig.home.governor.proposal_count()) == (asked, 2)


def test_a_researcher_who_repeats_claimed_work_is_told_so_and_nothing_is_proposed(start_rig):
    again = Research(
        decision="build", reason="More.", build=BuildCase(component="exchange", budget=100), operation=None
    )
    rig = start_rig({"researcher": lambda _: again}, latency_s={"builder": 10**6})
    rig.until(lambda: "amm-dex is already claimed" in rig.report())
    assert rig.home.governor.proposal_count() == 1


def test_a_decline_does_not_hide_that_a_build_is_blocked(start_rig):
    rig = start_rig({"builder": lambda _: Reply(Outcome.FAILED, "the account has no credit")})
    assert "cannot go on" in rig.until(rig.blocked)


def test_a_decline_with_nothing_under_way_blocks_with_the_reason(start_rig):
    rig = start_rig({"researcher": lambda _: DECLINE})
    assert "I would rather not." in rig.until(rig.blocked)


def test_seats_slower_than_the_voting_window_still_vote_in_time(start_rig):
    rig = start_rig(latency_s=dict.fromkeys(SEAT_NAMES, 130))
    assert rig.home.governor.procedure().voting_blocks * 2 < 130
    rig.until(lambda: rig.stages(EXCHANGE) == [Stage.EXECUTED])
    assert len(rig.home.governor.proposal(0).votes) == 3


@pytest.mark.parametrize(
    "silent", [{"scripts": {"skeptical_seat": lambda _: "?"}}, {"latency_s": {"skeptical_seat": 10**6}}]
)
def test_a_seat_that_gives_no_answer_abstains_and_holds_nothing_up(start_rig, silent):
    rig = start_rig(**silent)
    rig.until(lambda: rig.stages(EXCHANGE) == [Stage.EXECUTED], blocks=15)
    assert [vote.seat for vote in rig.home.governor.proposal(0).votes] == [0, 2]


def test_a_tie_waits_a_bounded_time_for_a_seat_that_never_answers(start_rig, monkeypatch):
    monkeypatch.setattr("satsuma_agents.loop.council.MAX_TIE_S", 20)
    rig = start_rig({"skeptical_seat": lambda _: NAY}, latency_s={"optimistic_seat": 10**9})
    rig.tick(10)
    assert rig.stages(EXCHANGE) == []
    rig.until(lambda: rig.stages(EXCHANGE) == [Stage.VOTING], blocks=10)


def test_nonsense_from_two_seats_is_not_a_vote(start_rig):
    rig = start_rig({name: lambda _: "aye, aye" for name in SEAT_NAMES[:2]})
    assert "too few seats answered" in rig.until(rig.blocked)
    assert rig.home.governor.proposal_count() == 0


def let_lapse(rig):
    rig.until(lambda: Stage.VOTING in rig.stages(EXCHANGE))
    rig.tick(rig.home.governor.procedure().voting_blocks, without=["loop"])


def test_a_proposal_that_expired_unvoted_is_submitted_again_and_not_taken_for_a_rejection(start_rig):
    briefs = []
    rig = start_rig({"researcher": recording(briefs, rules_researcher.answer)})
    let_lapse(rig)
    rig.until(lambda: rig.stages(EXCHANGE) == [Stage.EXPIRED, Stage.EXECUTED])
    assert [brief.refusals for brief in briefs] == [[]]
    assert rig.calls("governance_seat") == 1


def test_submitting_again_has_a_bound(start_rig):
    rig = start_rig()
    for _ in range(MAX_LAPSES):
        let_lapse(rig)
    assert "expired" in rig.until(rig.blocked)


def test_a_rejection_is_recorded_and_its_reason_reaches_the_next_proposal_a_bounded_number_of_times(
    start_rig,
):
    briefs = []
    scripts = {
        "researcher": recording(briefs, rules_researcher.answer),
        **dict.fromkeys(SEAT_NAMES, lambda _: NAY),
    }
    rig = start_rig(scripts)
    assert NAY.explanation in rig.until(rig.blocked)
    assert rig.stages(EXCHANGE) == [Stage.REJECTED] * MAX_REFUSALS
    assert NAY.explanation in briefs[1].refusals[0].reason
    assert rig.home.ledger.claims() == {}


def test_a_restart_with_a_proposal_or_votes_in_flight_repeats_nothing_and_buys_no_answer_twice(start_rig):
    rig = start_rig()
    for label in ("Governor.propose", "Governor.vote", "Governor.execute"):
        for _ in range(10):
            rig.actors["loop"].step()
            if label in in_the_pool(rig):
                break
            rig.tick(without=["loop"])
        before = in_the_pool(rig)
        assert label in before
        rig.restart()
        for _ in range(5):  # Each job shows its result only to a later step.
            rig.actors["loop"].step()
            rig.adviser.jobs.wait()
        assert in_the_pool(rig).count(label) == before.count(label)
    rig.tick()
    assert rig.stages(EXCHANGE) == [Stage.EXECUTED]
    assert [rig.calls(role) for role in SEAT_NAMES] == [1, 1, 1]


def in_the_pool(rig):
    pending = [
        decode_extrinsic(rig.home.metadata(), from_hex(each))
        for each in rig.home.rpc("author_pendingExtrinsics")
    ]
    return [
        (each.call["calls"][-1] if each.call.name == "batch_all" else each.call).label for each in pending
    ]


def test_seats_see_decoded_calls_and_simulated_effects_and_no_key(start_rig):
    briefs = []
    rig = start_rig({"skeptical_seat": recording(briefs, AYE)})
    rig.until(rig.home.operations.live)
    opening = next(brief for brief in briefs if brief.subject == "operation:0")
    assert [call.call for call in (*opening.calls, *opening.follow_up)] == ["Treasury.fund"] * 2 + [
        "Operations.open"
    ]
    transfer = next(
        each for each in opening.simulation.effects if each.event.endswith("(tUSD) emits Transfer")
    )
    assert transfer.fields["from"] == f"{to_hex(ACCOUNTS['treasury'])} (treasury)"
    assert transfer.fields["to"].endswith("(cross-chain-account.account)")
    assert transfer.fields["value"] == 10_000 * 10**18
    activation = next(brief for brief in briefs if brief.subject.startswith("attest:1")).follow_up[0]
    assert activation.contract_call.startswith("function activate(address")
    shown = "".join(brief.model_dump_json() for brief in briefs)
    for key in map(rig.keys.__getitem__, ("proposer", "deployer", "operator", "skeptical-seat")):
        assert key.account.hex() not in shown
        assert key.address.hex() not in shown


def test_the_council_judges_a_proposal_that_it_did_not_draft_by_its_calls(start_rig):
    rig = start_rig(latency_s={"researcher": 10**6})
    token = rig.position().tokens["tUSD"]
    theft = Governor.remote(token, abi.encode_call("transfer(address,uint256)", b"\x66" * 20, 0))
    propose(rig, EXCHANGE, "Build the exchange", Ledger.commission(["amm-dex"], [], 100), theft)
    rig.until(lambda: rig.stages(EXCHANGE) == [Stage.REJECTED])
    reasoning = rig.home.documents[rig.home.governor.proposal(0).votes[0].reasoning]
    assert b"Governor.remote has no place" in reasoning


def test_an_execution_that_always_reverts_is_tried_a_bounded_number_of_times(start_rig):
    rig = start_rig(dict.fromkeys(SEAT_NAMES, lambda _: AYE), latency_s={"researcher": 10**6})
    propose(rig, "doomed", "Call nothing", Evm.call(b"\x66" * 20, "absent()"))
    rig.until(lambda: rig.stages("doomed") == [Stage.FAILED])
    proposal = rig.home.governor.proposal(0)
    assert (proposal.failures, proposal.setback.error.partition(".")[0]) == (3, "EVM")
    rig.tick(2)
    sent = rig.home.nonce(rig.keys["proposer"].account)
    rig.tick(10)
    assert rig.home.nonce(rig.keys["proposer"].account) == sent


def test_a_vote_on_the_objective_changes_nothing_even_if_every_seat_approves(start_rig):
    briefs = []
    rig = start_rig(dict.fromkeys(SEAT_NAMES, recording(briefs, AYE)), latency_s={"researcher": 10**6})
    propose(rig, "easier", "Tidy up", Registry.set_objective("Do nothing.", []))
    rig.until(lambda: rig.stages("easier") == [Stage.FAILED])
    assert briefs[0].simulation.failure.startswith("BadOrigin")
    assert (rig.home.registry.objective(), len(rig.home.registry.key_results())) == (rig.mission.objective, 4)


def test_the_proposers_key_cannot_replay_an_approval_or_vouch_for_a_release(start_rig):
    rig = start_rig()
    rig.until(lambda: rig.stages("attest:0:1") == [Stage.VOTING])
    governor = rig.home.governor
    ((index, genuine),) = governor.on_subject("attest:0:1").items()
    assert rig.send("guardian", Governor.cancel(index)).ok
    rig.send("proposer", Governor.propose("attest:0:1", genuine.document, governor.payload(index)))
    rig.until(lambda: rig.stages("attest:0:1") == [Stage.CANCELLED, Stage.REJECTED])
    assert b"did not draft it" in rig.home.documents[governor.proposal(index + 1).votes[0].reasoning]


def test_a_proposal_with_a_malformed_release_does_not_stop_the_loop(start_rig):
    rig = start_rig()
    build = rig.until(lambda: (each := rig.home.ledger.build(0)) and each.release and each)
    hollow = json.dumps({**json.loads(rig.home.documents[build.release]), "contracts": []}).encode()
    rig.send("proposer", Registry.publish(hollow))
    propose(rig, "attest:9:9", "Attest nothing", Ledger.attest(0, blake2_256(hollow), []))
    rig.until(lambda: rig.stages("attest:9:9") == [Stage.REJECTED])


def test_rotating_the_keys_clears_the_refusals_that_a_stolen_one_piled_up(start_rig):
    rig = start_rig(latency_s={"researcher": 10**6})
    for count in range(1, MAX_REFUSALS + 1):
        rig.tick(2)
        propose(rig, EXCHANGE, f"Junk {count}", Registry.publish(b"junk"))
        rig.until(lambda count=count: rig.stages(EXCHANGE) == [Stage.REJECTED] * count)
    rig.restart()
    assert "refused 6 times" in rig.until(rig.blocked)
    assert rig.send("root", sudo(Registry.set_roles(rig.home.registry.roles()))).ok
    rig.until(lambda: rig.stages(EXCHANGE)[-1] is Stage.EXECUTED)
