import pytest

from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.governance.authority import EXECUTOR, TIMELOCK
from satsuma_pallets.governance.orders import (
    EXECUTOR_MODULE,
    GOVERNOR_MODULE,
    Acknowledgement,
    CallContract,
    Order,
)
from satsuma_pallets.governance.proposal import Payload, Procedure, Stage
from satsuma_pallets.governance.views import AtAddress, Bounds, Condition, Site, View
from satsuma_pallets.governor import Governor
from satsuma_pallets.ismp.pallet import Ismp
from satsuma_pallets.ismp.types import PostRequest
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.registry import Measure, Registry, Roles
from satsuma_pallets.remote_executor import RemoteExecutor
from satsuma_pallets.sudo import Sudo
from satsuma_pallets.system import System
from satsuma_pallets.treasury import Limits, Treasury
from satsuma_pallets.utility import Utility
from satsuma_runtime import abi, address_of
from tests.support.council import (
    DELAY_S,
    GOVERNANCE,
    GUARDIAN,
    OPERATOR,
    PROPOSER,
    STRANGER,
    VOTING_BLOCKS,
    Council,
    view_of,
)
from tests.support.memory_chain import ALICE, BOB, CHARLIE, fails

HOME, AWAY = Site.Satsuma, Site.Tangerine


@pytest.fixture
def council():
    return Council()


@pytest.fixture
def remark(council):
    return council.call(System.remark_with_event, b"hello")


def dial(council, site):
    return council.deploy(site, "Dial", GOVERNANCE[site])


def turn(council, site, address, value):
    return council.contract_call(site, address, "set(uint256)", value)


def test_two_seats_pass_a_proposal_and_the_timelock_runs_it(council, remark):
    assert council.enact(remark).stage is Stage.Executed
    assert [event.sender for event in council.satsuma.events(System.Remarked)] == [TIMELOCK]
    assert council[Governor].open.get() == []


def test_one_seat_cannot_pass_a_proposal_by_voting_twice(council, remark):
    index = council.propose(remark)
    council.vote(index, ALICE)
    with fails("Governor.AlreadyVoted"):
        council.vote(index, ALICE)
    with fails("Governor.WrongStage"):
        council.dispatch(ALICE, Governor.execute, index)


@pytest.mark.parametrize("key", [PROPOSER, OPERATOR, GUARDIAN, STRANGER])
def test_only_seats_vote(council, remark, key):
    with fails("BadOrigin"):
        council.vote(council.propose(remark), key)


def test_only_the_proposer_proposes(council, remark):
    with fails("BadOrigin"):
        council.dispatch(ALICE, Governor.propose, "x", council.document, Payload([remark], [], None))


def test_a_vote_is_bound_to_the_payload_and_to_published_reasoning(council, remark):
    index = council.propose(remark)
    with fails("Governor.OtherPayload"):
        council.dispatch(ALICE, Governor.vote, index, bytes(32), True, 50, council.document)
    with fails("Registry.UnknownDocument"):
        council.dispatch(
            ALICE, Governor.vote, index, council.proposal(index).payload_hash, True, 50, bytes(32)
        )


def test_two_nays_reject_and_the_third_vote_is_recorded_without_changing_that(council, remark):
    index = council.propose(remark)
    council.vote(index, BOB, CHARLIE, aye=False)
    council.vote(index, ALICE)
    proposal = council.proposal(index)
    assert proposal.stage is Stage.Rejected
    assert [(vote.seat, vote.aye) for vote in proposal.votes] == [(1, False), (2, False), (0, True)]


def test_a_vote_counts_in_the_last_block_of_the_window_and_not_after(council, remark):
    timely, late = council.propose(remark), council.propose(remark)
    for _ in range(VOTING_BLOCKS):
        council.seal()
    council.vote(timely, ALICE, BOB)
    council.seal()
    with fails("Governor.VotingClosed"):
        council.vote(late, ALICE)
    assert [council.proposal(each).stage for each in (timely, late)] == [Stage.Passed, Stage.Expired]


def test_a_subject_has_one_open_proposal_at_a_time(council, remark):
    first = council.propose(remark, subject="greeting")
    with fails("Governor.SubjectOpen"):
        council.propose(remark, subject="greeting")
    council.vote(first, ALICE, BOB, aye=False)
    assert council[Governor].subjects.get("greeting") == [first]
    council.propose(remark, subject="greeting")


def test_a_call_that_could_loosen_waits_out_the_delay_and_a_commission_does_not(council, remark):
    commission = council.call(Ledger.commission, ["thing"], [], 100)
    slow, quick = council.propose(remark), council.propose(commission)
    for index in (slow, quick):
        council.vote(index, ALICE, BOB)
    council.dispatch(STRANGER, Governor.execute, quick)
    council.seal(DELAY_S * 1000 - 1000)
    with fails("Governor.NotDue"):
        council.dispatch(STRANGER, Governor.execute, slow)
    council.seal(1000)
    council.dispatch(STRANGER, Governor.execute, slow)
    assert {council.proposal(each).stage for each in (slow, quick)} == {Stage.Executed}


def test_a_follow_up_cannot_smuggle_a_call_past_the_delay(council, remark):
    index = council.propose(council.call(Ledger.commission, ["thing"], [], 100), follow_up=[remark])
    council.vote(index, ALICE, BOB)
    with fails("Governor.NotDue"):
        council.dispatch(STRANGER, Governor.execute, index)


def test_the_guardian_alone_cancels_during_the_delay(council, remark):
    index = council.propose(remark)
    council.vote(index, ALICE, BOB)
    with fails("BadOrigin"):
        council.dispatch(ALICE, Governor.cancel, index)
    council.dispatch(GUARDIAN, Governor.cancel, index)
    council.seal(DELAY_S * 1000)
    with fails("Governor.WrongStage"):
        council.dispatch(STRANGER, Governor.execute, index)


def test_a_proposal_runs_once_and_whole_or_not_at_all(council):
    address = dial(council, HOME)
    jam = council.contract_call(HOME, address, "jam()")
    assert council.refusal(turn(council, HOME, address, 7), jam) == "EVM.Reverted"
    assert council.read(HOME, address, "value()") == 0
    index = council.execute(turn(council, HOME, address, 7))
    assert council.read(HOME, address, "value()") == 7
    with fails("Governor.WrongStage"):
        council.dispatch(STRANGER, Governor.execute, index)


def test_an_execution_that_always_reverts_stops_after_a_bound_and_says_why(council):
    index = council.execute(council.contract_call(HOME, dial(council, HOME), "jam()"))
    with fails("Governor.NotDue"):  # Or anyone could use up the attempts in one block.
        council.dispatch(STRANGER, Governor.execute, index)
    for _ in range(Governor.max_failures.value - 1):
        assert council.proposal(index).stage is Stage.Passed
        council.seal(Governor.retry_after_s.value * 1000)
        council.dispatch(STRANGER, Governor.execute, index)
    proposal = council.proposal(index)
    assert (proposal.stage, abi.explain_revert(proposal.setback.detail)) == (Stage.Failed, "jammed")


def test_a_passed_proposal_that_nobody_executes_expires(council, remark):
    index = council.propose(remark)
    council.vote(index, ALICE, BOB)
    council.seal((DELAY_S + Governor.grace_s.value) * 1000)
    council.seal()
    assert council.proposal(index).stage is Stage.Expired


def test_a_proposal_cannot_execute_another(council, remark):
    other = council.propose(remark)
    council.vote(other, ALICE, BOB)
    for step in (Governor.execute, Governor.finalise):
        with fails("Governor.TooHeavy"):
            council.propose(council.call(Utility.batch, [council.call(step, other)]))


def root_only(council):
    roles = Roles([ALICE.account, BOB.account, CHARLIE.account], PROPOSER.account, b"o" * 32, b"g" * 32)
    return [
        council.call(Registry.set_objective, "Something easier.", []),
        council.call(Registry.set_ceilings, []),
        council.call(Registry.set_charter, council.document),
        council.call(Registry.set_roles, roles),
        council.call(Treasury.set_limits, Limits(10**9, [])),
        council.call(Treasury.endow, 10**9),
        council.call(Governor.set_procedure, Procedure(1, 0, 1)),
    ]


def test_no_vote_reaches_the_objective_or_anything_else_of_roots(council):
    for call in root_only(council):
        assert council.refusal(call) == "BadOrigin"
        assert council.refusal(council.call(Utility.batch_all, [call])) == "BadOrigin"
        assert council.refusal(council.call(Sudo.sudo, call)) == "Sudo.RequireSudo"
    assert council[Registry].objective.get() == "Last."


def test_root_can_make_each_of_those_calls(council):
    for call in root_only(council):
        council.dispatch(ROOT, call)
    assert council[Registry].objective.get() == "Something easier."


def test_no_key_may_hold_two_roles(council):
    seats = [ALICE.account, ALICE.account, CHARLIE.account]
    with fails("Registry.BadRoles"):
        council.dispatch(ROOT, Registry.set_roles, Roles(seats, b"p" * 32, b"o" * 32, b"g" * 32))


def limit(council, claim, signature, most):
    council.dispatch(
        ROOT, Registry.set_ceilings, [Measure("limit", "", view_of(claim, signature), Bounds(None, most))]
    )


def test_a_proposal_that_would_exceed_a_ceiling_reverts(council):
    limit(council, "knob", "value()", 10)
    address = council.deployed("knob", HOME)
    assert council.enact(turn(council, HOME, address, 10)).stage is Stage.Executed
    assert council.refusal(turn(council, HOME, address, 11)) == "Registry.CeilingExceeded"
    assert council.read(HOME, address, "value()") == 10


def test_a_ceiling_holds_while_a_proposal_waits_for_tangerine(council):
    limit(council, "knob", "value()", 10)
    here, there = council.deployed("knob", HOME), dial(council, AWAY)
    calls = turn(council, HOME, here, 11), turn(council, AWAY, there, 1)
    assert council.refusal(*calls, follow_up=[turn(council, HOME, here, 1)]) == "Registry.CeilingExceeded"


@pytest.mark.parametrize("signature", ["inverse()", "endless()", "absent()"])
def test_a_contract_whose_ceiling_cannot_be_read_cannot_be_attested(council, signature):
    limit(council, "knob", signature, 2**200)
    attestation = council.attestation(council.designed("knob"), "knob", HOME, dial(council, HOME))
    assert council.refusal(attestation) == "Registry.CeilingExceeded"


def test_a_proposal_with_remote_effects_lands_only_once_they_are_proven(council, remark):
    address = dial(council, AWAY)
    index = council.execute(turn(council, AWAY, address, 5), follow_up=[remark])
    assert council.proposal(index).stage is Stage.Landing
    with fails("Governor.NotComplete"):
        council.dispatch(STRANGER, Governor.finalise, index)
    council.relay()
    assert council.read(AWAY, address, "value()") == 5
    council.dispatch(STRANGER, Governor.finalise, index)
    assert council.proposal(index).stage is Stage.Executed
    assert len(council.satsuma.events(System.Remarked)) == 1


def test_an_order_that_fails_on_tangerine_is_undone_whole_and_fails_its_proposal(council, remark):
    address = dial(council, AWAY)
    jam = council.contract_call(AWAY, address, "jam()")
    proposal = council.enact(turn(council, AWAY, address, 5), jam, follow_up=[remark])
    assert (proposal.stage, abi.explain_revert(proposal.setback.detail)) == (Stage.Failed, "jammed")
    assert council.read(AWAY, address, "value()") == 0


def test_only_a_proven_timeout_settles_an_order_that_never_arrived(council):
    address = dial(council, AWAY)
    index = council.execute(turn(council, AWAY, address, 5))
    council.seal(2 * Governor.grace_s.value * 1000)
    council.seal()
    assert council.proposal(index).stage is Stage.Landing
    council.relay()
    assert (council.proposal(index).stage, council.proposal(index).setback.error) == (
        Stage.Failed,
        "TimedOut",
    )
    assert council.read(AWAY, address, "value()") == 0


def test_a_follow_up_waits_for_its_completion_view(council, remark):
    address = dial(council, HOME)
    completion = Condition(View(AtAddress(HOME, address), abi.encode_call("value()")), Bounds(3, None))
    index = council.execute(remark, follow_up=[remark], completion=completion)
    with fails("Governor.NotComplete"):
        council.dispatch(STRANGER, Governor.finalise, index)
    council.enact(turn(council, HOME, address, 3))
    council.dispatch(STRANGER, Governor.finalise, index)
    assert council.proposal(index).stage is Stage.Executed


def test_the_guardian_cancels_a_landing_proposal_once_no_order_is_in_flight(council, remark):
    index = council.execute(turn(council, AWAY, dial(council, AWAY), 5), follow_up=[remark])
    with fails("Governor.WrongStage"):
        council.dispatch(GUARDIAN, Governor.cancel, index)
    council.relay()
    council.dispatch(GUARDIAN, Governor.cancel, index)
    with fails("Governor.WrongStage"):
        council.dispatch(STRANGER, Governor.finalise, index)


def test_a_follow_up_cannot_act_on_tangerine(council, remark):
    order = turn(council, AWAY, dial(council, AWAY), 5)
    assert council.refusal(remark, follow_up=[order]) == "Governor.OrderInFollowUp"


def post(source, sender, to, body):
    dest = AWAY if source is HOME else HOME
    return PostRequest(source.state_machine, dest.state_machine, 99, sender, to, 0, encode(body))


def test_the_executor_obeys_only_the_governor_and_each_order_once(council):
    address = dial(council, AWAY)
    order = Order(7, [CallContract(address, abi.encode_call("set(uint256)", 5), 100_000)])
    executor = council.tangerine[RemoteExecutor]
    with fails("RemoteExecutor.NotTheGovernor"):
        executor.on_accept(post(HOME, GOVERNANCE[HOME], EXECUTOR_MODULE, order))
    executor.on_accept(post(HOME, GOVERNOR_MODULE, EXECUTOR_MODULE, order))
    with fails("RemoteExecutor.Repeated"):
        executor.on_accept(post(HOME, GOVERNOR_MODULE, EXECUTOR_MODULE, order))
    assert council.read(AWAY, address, "value()") == 5


def test_a_contract_on_tangerine_cannot_acknowledge_an_order(council):
    index = council.execute(turn(council, AWAY, dial(council, AWAY), 5))
    with fails("Governor.NotTheExecutor"):
        council[Ismp].deliver(post(AWAY, address_of(EXECUTOR), GOVERNOR_MODULE, Acknowledgement(index, None)))
