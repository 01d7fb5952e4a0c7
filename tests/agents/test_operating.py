"""The operator and the opening of operations, against live nodes, with a small mandate."""

import itertools
import json
import re
import socket
from pathlib import Path

import pytest

from satsuma_agents.journal import Outcome, Reply
from satsuma_agents.loop.work import Blocked, Busy, Draft, OperationRequest
from satsuma_agents.operating import MindUnavailable, Openings, Operator
from satsuma_agents.operating.drafting import MAX_ATTEMPTS
from satsuma_agents.policy.document import Policy
from satsuma_runtime import Chain, Operations, blake2_256
from tests.support import meter
from tests.support.minds import scripted_adviser
from tests.support.policies import action, meter_policy, read

READS = [each.model_dump() for each in meter_policy().reads]
SUBJECTS = (f"operation:{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def running_plant():
    with meter.plant() as plant:
        yield plant


@pytest.fixture
def plant(running_plant):
    running_plant.reset()
    return running_plant


def decision(name="fill", **parameters):
    chosen = [{"name": key, "value": str(value)} for key, value in parameters.items()]
    return {"action": name, "parameters": chosen, "explanation": "It seems best.", "confidence": 60}


class Bench:
    """An operator on one operation. With no `answer`, the rules mind decides."""

    def __init__(self, plant, folder, policy=None, answer=None, budget=20, latency_s=2):
        self.plant, self.satsuma, self.folder = plant, plant.satsuma, folder
        self.index = plant.open(policy or meter_policy(), budget)
        self.latency_s, self.briefs, self.decisions = latency_s, [], []
        self.restart(answer)

    def restart(self, answer=None, tangerine=None):
        scripts = {"operator": lambda brief: self.briefs.append(brief) or answer(brief)} if answer else {}
        self.adviser = scripted_adviser(self.folder, scripts, latency_s={"operator": self.latency_s})
        self.operator = Operator(
            self.satsuma, tangerine or self.plant.tangerine, meter.OPERATOR, self.adviser
        )

    def step(self):
        self.operator.step()
        self.adviser.jobs.wait()

    def run(self, blocks):
        for _ in range(blocks):
            self.step()
            events = self.satsuma.events(self.satsuma.seal())
            decided = [event for event in events if event.label == "Operations.Decided"]
            self.decisions += [self.plant.document(event["reasoning"]) for event in decided]

    @property
    def operation(self):
        return self.satsuma.operations.operation(self.index)

    @property
    def closing(self):
        return self.plant.document(self.operation.closed)


def test_the_documented_policy_is_operated_to_its_close_with_each_decision_charged(plant, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "policies.md").read_text()
    bench = Bench(plant, tmp_path, Policy.model_validate_json(re.search(r"```json(.*?)```", page, re.S)[1]))

    bench.run(8)

    assert plant.level == 10
    assert [each["parameters"][0]["value"] for each in bench.decisions] == ["4", "4", "2"]
    assert {each["mind"] for each in bench.decisions} == {"rules (not a model)"}
    assert bench.closing["cause"] == "close-condition"
    assert bench.closing["counters"] == [{"name": "level", "value": 10}]
    assert plant.satsuma.treasury.operation_budget(bench.index) == 17


def test_no_mind_is_asked_while_waiting_or_for_a_routine_action(plant, tmp_path):
    routine = action(parameters=[], arguments=["request_id", "5"], routine=True, probe=True)
    plant.disturb(busy=True)
    bench = Bench(plant, tmp_path, meter_policy(actions=[action(name="chosen"), routine]), decision)
    bench.run(2)
    assert bench.decisions == []

    plant.disturb(busy=False)
    bench.run(3)

    assert [(each["action"], each["probe"]) for each in bench.decisions] == [("fill", True)] * 2
    assert bench.briefs == []


def test_the_mind_sees_only_what_the_policy_shows_and_allows(plant, tmp_path):
    actions = [action(name="never", when="0"), action(name="no_room", when="1"), action()]
    actions[1]["parameters"][0]["maximum"] = "0"
    bench = Bench(plant, tmp_path, meter_policy(actions=actions), lambda brief: decision(amount=1))
    bench.run(1)

    (brief,) = bench.briefs
    assert [each.name for each in brief.actions] == ["fill"]
    assert [each.name for each in (*brief.readings, *brief.counters)] == ["level"]


@pytest.mark.parametrize("wrong", [decision("disturb"), decision(amount=6), decision(), "banana"])
def test_unlisted_actions_wild_arguments_and_nonsense_send_nothing_and_end_in_a_close(plant, tmp_path, wrong):
    bench = Bench(plant, tmp_path, answer=lambda brief: wrong)

    bench.run(7)

    assert (plant.level, bench.decisions) == (0, [])
    assert bench.closing["cause"] == "no-answer"
    assert "no valid answer" in bench.closing["reason"]


def test_a_mind_that_cannot_be_asked_leaves_the_operation_open_for_a_resumed_run(plant, tmp_path):
    bench = Bench(plant, tmp_path, answer=lambda brief: Reply(Outcome.FAILED, problem="credit is too low"))
    with pytest.raises(MindUnavailable, match="credit is too low"):
        bench.run(7)

    bench.restart(lambda brief: decision(amount=3))
    bench.run(2)

    assert plant.level == 3


def test_a_hold_is_charged_once_and_not_asked_again_until_the_brief_changes(plant, tmp_path):
    bench = Bench(plant, tmp_path, answer=lambda brief: decision("hold"))
    bench.run(4)
    bench.restart(lambda brief: decision("hold"))
    bench.run(3)
    assert (len(bench.briefs), bench.operation.decisions) == (1, 1)

    plant.disturb(level=1)
    bench.run(2)

    assert (len(bench.briefs), bench.operation.decisions, plant.level) == (2, 2, 1)


def test_a_choice_that_fresh_readings_no_longer_allow_is_dropped(plant, tmp_path):
    bench = Bench(plant, tmp_path, answer=lambda brief: decision(amount=5))
    bench.step()
    plant.disturb(level=8)

    bench.run(1)

    assert plant.level == 8
    assert bench.decisions[0]["dropped"] == "amount must be from 1 to 2, not 5"


def test_a_slow_mind_is_heard_although_what_it_is_shown_keeps_changing(plant, tmp_path):
    policy = meter_policy(
        derived=[{"name": "clock", "expression": "now_s"}], shown=[{"name": "clock", "meaning": ""}]
    )
    bench = Bench(plant, tmp_path, policy, lambda brief: decision(amount=2), latency_s=6)
    bench.run(4)
    assert (plant.level, len(bench.briefs)) == (2, 1)


def test_a_restart_with_a_request_in_flight_does_not_send_it_again(plant, tmp_path):
    routine = action(parameters=[], arguments=["request_id", "1"], routine=True)
    bench = Bench(plant, tmp_path, meter_policy(actions=[routine]))
    bench.step()

    bench.restart()
    bench.run(1)

    assert (plant.level, bench.operation.decisions) == (1, 1)


def test_a_restart_before_sending_reuses_the_answer(plant, tmp_path):
    bench = Bench(plant, tmp_path, answer=lambda brief: decision(amount=3))
    bench.run(1)

    bench.restart(lambda brief: decision(amount=5))
    bench.run(2)

    assert (plant.level, len(bench.briefs)) == (3, 1)


def test_it_closes_when_the_budget_is_spent(plant, tmp_path):
    bench = Bench(plant, tmp_path, budget=2)
    bench.run(6)
    assert (plant.level, bench.closing["cause"]) == (8, "budget-spent")


def test_it_backs_off_from_a_mandate_that_reverts(plant, tmp_path):
    routine = action(parameters=[], arguments=["request_id", "1"], routine=True)
    plant.disturb(jammed=True)
    bench = Bench(plant, tmp_path, meter_policy(actions=[routine]))
    bench.run(12)
    assert bench.operation.decisions == 3


def test_it_holds_on_an_error_files_a_need_and_goes_on_when_it_can(plant, tmp_path):
    reads = [*READS, read("pressure", "pressure()(uint256)")]
    bench = Bench(plant, tmp_path, meter_policy(reads=reads, actions=[action(when="pressure > 0")]))
    bench.run(7)
    assert bench.decisions == []
    assert "pressure: tank.meter reverted: 'empty'" in plant.document(bench.operation.need)["reason"]

    plant.disturb(level=1)
    bench.run(2)

    assert plant.level == 5


def test_it_reads_the_other_chain_and_holds_while_that_is_out_of_reach(plant, tmp_path):
    plant.disturb(level=7, remote=True)
    routine = action(parameters=[], arguments=["request_id", "far"], routine=True)
    reads = [*READS, read("far", "level()(uint256)", contract="world.gauge")]
    bench = Bench(plant, tmp_path, meter_policy(reads=reads, actions=[routine]))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        bench.restart(tangerine=Chain(f"ws://127.0.0.1:{deaf.getsockname()[1]}"))
        bench.run(1)
    assert plant.level == 0

    bench.restart()
    bench.run(1)

    assert plant.level == 7


def test_an_answer_under_an_old_policy_is_never_sent(plant, tmp_path):
    bench = Bench(plant, tmp_path, answer=lambda brief: decision(amount=brief.policy_version))
    bench.step()
    content, amended = meter.published(meter_policy(prompt="Gently."))
    plant.vote(Operations.amend(bench.index, 1, amended), documents=[content])

    bench.run(2)
    bench.restart(lambda brief: decision(amount=brief.policy_version))
    bench.run(2)

    assert plant.level == 2
    assert [(each["action"], each["policy_version"]) for each in bench.decisions] == [
        ("restart", 2),
        ("fill", 2),
    ]


def test_a_paused_operation_is_left_alone(plant, tmp_path):
    bench = Bench(plant, tmp_path, answer=lambda brief: decision(amount=1))
    plant.send(meter.GUARDIAN, Operations.halt(bench.index))
    bench.run(2)
    assert (bench.briefs, plant.level) == ([], 0)


def test_a_policy_that_cannot_be_read_closes_the_operation(plant, tmp_path):
    bench = Bench(plant, tmp_path)
    content, (_, policy) = b'{"format": 9}', meter.published(meter_policy())
    plant.vote(Operations.amend(bench.index, 1, type(policy)(blake2_256(content), ())), documents=[content])
    bench.run(1)
    assert "format 9" in bench.closing["reason"]


class Writer:
    """The opening of an operation, by a writer that gives these policies in turn."""

    def __init__(self, plant, folder, *policies):
        self.plant, self.folder, self.policies, self.briefs = plant, folder, list(policies), []
        self.request = OperationRequest(
            next(SUBJECTS), "Fill", "It is empty.", ("tank",), ("level",), "tank", "meter", 20, 60, ()
        )

    def answer(self, brief):
        self.briefs.append(brief)
        return {"policy": self.policies.pop(0).model_dump(), "explanation": "It fills.", "confidence": 80}

    def work(self):
        """Each call is a fresh process, as far as `Openings` can tell."""
        adviser = scripted_adviser(self.folder, {"policy_writer": self.answer})
        openings, head = (
            Openings(self.plant.satsuma, self.plant.tangerine, adviser),
            self.plant.satsuma.head(),
        )
        for _ in range(MAX_ATTEMPTS + 1):
            work = openings.next(head, self.request)
            adviser.jobs.wait()
            if not isinstance(work, Busy):
                break
        return work


def test_a_sound_policy_is_rehearsed_without_effect_and_its_draft_opens_the_operation(plant, tmp_path):
    writer = Writer(plant, tmp_path, meter_policy())

    draft = writer.work()

    assert "Action fill: the mandate returned nothing" in draft.description
    assert plant.level == 0
    assert "function fill(" in writer.briefs[0].manuals[0].interface
    plant.disturb(level=3)
    assert writer.work() == draft
    plant.vote(*draft.calls, documents=draft.documents)
    (operation,) = plant.satsuma.operations.live().values()
    assert operation.policy.selectors == tuple(meter_policy().selectors())
    assert json.loads(plant.satsuma.documents[operation.policy.document])["mind"] == "scripted"


LEVEL = {"kpi": "level", "direction": "at_least", "value": "10"}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"reads": [*READS, read("x", "depth()(uint256)")]}, "tank.meter has no function depth()"),
        (
            {"actions": [action(when="0", function="pour(uint256,uint256)")]},
            "no function pour(uint256,uint256)",
        ),
        ({"reads": [*READS, read("x", "level()(uint256)", contract="world.moon")]}, "no contract named"),
        ({"reads": [*READS, read("x", "level()(uint256,uint256)")]}, "does not return (uint256,uint256)"),
        ({"targets": [LEVEL, LEVEL | {"kpi": "joy"}]}, "the target 'joy' is not measured"),
        ({"close_when": "0 and kpi('joy')"}, "no KPI named 'joy'"),
        ({"close_when": "10 // level < 2"}, "close_when cannot be worked out now: division by zero"),
        ({"actions": [action(arguments=["request_id + 1", "amount"])]}, "reverted: 'wrong request id'"),
        ({"actions": [action(arguments=["request_id", "-amount"])]}, "-4 does not fit the uint256"),
    ],
)
def test_a_policy_that_fails_its_rehearsal_is_refused_and_the_next_attempt_is_told(
    plant, tmp_path, change, complaint
):
    bad = meter_policy(**change)
    writer = Writer(plant, tmp_path, bad, meter_policy())

    assert isinstance(writer.work(), Draft)
    (refusal,) = writer.briefs[1].refusals
    assert complaint in refusal
    assert writer.briefs[1].last_refused == bad


def test_the_council_is_told_what_could_not_be_tried(plant, tmp_path):
    guarded = action(name="later", when="level > 0", arguments=["request_id", "amount // level"])
    probe = action(name="wrong", probe=True, arguments=["request_id + 1", "amount"])

    description = Writer(plant, tmp_path, meter_policy(actions=[guarded, probe])).work().description

    assert "was not sent; without its guard it fails: division by zero" in description
    assert "as a probe may, it failed: the mandate reverted" in description


def test_attempts_are_bounded(plant, tmp_path):
    writer = Writer(plant, tmp_path, *[meter_policy(wait_while="1 // level")] * MAX_ATTEMPTS)
    work = writer.work()
    assert isinstance(work, Blocked)
    assert "division by zero" in work.reason


def test_a_policy_with_no_target_for_a_key_result_is_not_an_answer(plant, tmp_path):
    writer = Writer(plant, tmp_path, *[meter_policy(targets=[LEVEL | {"kpi": "joy"}])] * 3)
    assert "no target covers the key results level" in writer.work().reason


def test_the_councils_refusal_reaches_the_writer_with_the_refused_policy(plant, tmp_path):
    writer = Writer(plant, tmp_path, meter_policy(), meter_policy(prompt="Gently."))
    first = writer.work()
    plant.vote(*first.calls, documents=first.documents, subject=first.subject, aye=False)

    assert writer.work().documents != first.documents
    assert "Too bold." in writer.briefs[1].refusals[0]
    assert writer.briefs[1].last_refused == meter_policy()
