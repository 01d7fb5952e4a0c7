"""Reviews and amendments, by the loop and the operator, against live nodes with a small mandate."""

from functools import cached_property

import pytest

from satsuma_agents.loop.council import Council
from satsuma_agents.loop.proposer import Loop
from satsuma_agents.loop.records import field_of
from satsuma_agents.operating import Operator
from satsuma_agents.reviewing import Amendments, Reviewing
from satsuma_agents.reviewing.reviews import MAX_PAUSES, MAX_REJECTIONS
from satsuma_agents.roles.seats import SEATS
from satsuma_runtime import Operations, OperationState, Standing
from tests.support import meter
from tests.support.minds import scripted_adviser
from tests.support.policies import action, meter_policy, read

READS = [*(each.model_dump() for each in meter_policy().reads), read("jammed", "jammed()(bool)")]
TARGETS = [
    {"kpi": "level", "direction": "at_least", "value": "10"},
    {"kpi": "level", "direction": "at_least", "value": "1", "basis": "growth"},
]
IDLE = meter_policy(wait_while="1", targets=TARGETS)
WARY = meter_policy(
    reads=READS, targets=TARGETS, hazards=[{"name": "jam", "meaning": "It is jammed.", "when": "jammed"}]
)


@pytest.fixture(scope="module")
def running_plant():
    with meter.plant() as plant:
        yield plant


@pytest.fixture
def plant(running_plant):
    running_plant.reset()
    return running_plant


def recommend(outcome):
    change = "Do better." if outcome == "amend" else None
    return {"reason": f"I say {outcome}.", "outcome": outcome, "change": change, "confidence": 80}


def amend_once(brief):
    if brief.evidence.closed_because:
        return "retire"
    return "amend" if brief.policy_version == 1 and "amend" in brief.options else "continue"


def write(policy):
    return lambda brief: {"policy": policy.model_dump(), "explanation": "It fills.", "confidence": 80}


class Office:
    """The loop and the operator on one operation. With no `reviewer`, the rules mind reviews."""

    def __init__(self, plant, folder, policy, reviewer=None, **scripts):
        self.plant, self.satsuma, self.briefs = plant, plant.satsuma, []
        self.index = plant.open(policy)
        if reviewer:
            scripts["operation_reviewer"] = lambda brief: (
                self.briefs.append(brief) or recommend(reviewer(brief))
            )
        self.adviser = scripted_adviser(folder, scripts)
        self.decisions = []

    def tick(self):
        """With a new loop each time, as after a restart."""
        chains, adviser = (self.satsuma, self.plant.tangerine), self.adviser
        council = Council(*chains, [meter.ALICE, meter.BOB, meter.CHARLIE], adviser)
        Loop(
            self.satsuma, meter.PROPOSER, council, [Reviewing(*chains, adviser), Amendments(*chains, adviser)]
        ).step()
        self.operator.step()
        adviser.jobs.wait()
        decided = [
            each for each in self.satsuma.events(self.satsuma.seal()) if each.label == "Operations.Decided"
        ]
        self.decisions += [self.plant.document(each["reasoning"]) for each in decided]

    def until(self, condition, blocks=120):
        for _ in range(blocks):
            if condition():
                return
            self.tick()
        raise AssertionError(
            f"it did not happen; the outcomes are {self.outcomes} and the loop says: {self.report}"
        )

    def finish(self):
        self.until(lambda: self.operation.state is OperationState.RETIRED)

    @cached_property
    def operator(self):
        return Operator(self.satsuma, self.plant.tangerine, meter.OPERATOR, self.adviser)

    @property
    def operation(self):
        return self.satsuma.operations.operation(self.index)

    @property
    def outcomes(self):
        reviews = self.satsuma.reviews.reviews().values()
        return [each.outcome for each in reviews if each.operation == self.index and each.outcome]

    @property
    def report(self):
        report = self.satsuma.registry.loop_report()
        return field_of(self.satsuma, report.document, "reason") if report else ""

    @property
    def blocked(self):
        report = self.satsuma.registry.loop_report()
        return report is not None and report.standing is Standing.BLOCKED


def test_an_idle_operation_is_reviewed_excused_three_times_and_retired(plant, tmp_path):
    free = plant.satsuma.treasury.free()
    office = Office(plant, tmp_path, IDLE)

    office.finish()

    assert office.outcomes == ["Continue"] * 3 + ["Retire"]
    assert plant.satsuma.treasury.free() == free


def test_an_amendment_restarts_the_operator_with_its_reason_and_the_next_review_sees_no_close(
    plant, tmp_path
):
    slow = meter_policy(actions=[action(when="level < 4")], targets=TARGETS)
    office = Office(plant, tmp_path, IDLE, amend_once, policy_writer=write(slow))

    office.until(lambda: office.briefs and office.briefs[-1].policy_version == 2)

    restart, fill = office.decisions
    assert (restart["action"], fill["action"]) == ("restart", "fill")
    assert restart["explanation"].startswith("Policy 2 replaced policy 1.")
    assert restart["explanation"].endswith("Do better.")
    last = office.briefs[-1]
    assert (last.evidence.closed_because, last.evidence.verdict) == (None, "Met")
    assert [each.action for each in last.evidence.acts] == ["restart", "fill"]
    assert (last.earlier[0].outcome, last.earlier[0].reason) == ("amend", "I say amend.")


def test_a_need_reaches_the_reviewer_and_the_writer_and_becomes_a_policy(plant, tmp_path):
    need = {"name": "stuck", "meaning": "Four litres is all that I may add.", "when": "level >= 4"}
    timid, asked = meter_policy(actions=[action(when="level < 4")], needs=[need]), []

    def rewrite(brief):
        asked.append(brief.amending)
        return write(meter_policy())(brief)

    office = Office(plant, tmp_path, timid, amend_once, policy_writer=rewrite)

    office.finish()

    assert office.briefs[0].evidence.period_s < meter.TERMS.review_period_s
    (amending,) = asked
    assert (amending.in_force, amending.evidence.need) == (timid, need["meaning"])
    assert (plant.level, office.operation.policy_version) == (10, 2)


def test_an_amendment_that_cannot_be_written_leaves_the_policy_in_force_and_the_reviewer_is_told(
    plant, tmp_path
):
    office = Office(
        plant,
        tmp_path,
        IDLE,
        lambda brief: "amend" if "amend" in brief.options else "retire",
        policy_writer=write(IDLE),
    )

    office.finish()

    assert (office.outcomes, office.operation.policy_version) == (["Amend", "Retire"], 1)
    assert "the policy in force, unchanged" in office.briefs[-1].amendment


def test_a_hazard_stops_the_operator_and_pauses_the_operation_until_it_clears(plant, tmp_path):
    plant.disturb(jammed=True)
    office = Office(plant, tmp_path, WARY)
    office.until(lambda: office.operation.state is OperationState.PAUSED)
    for _ in range(8):
        office.tick()
    assert (office.outcomes, office.decisions, office.blocked) == (["Pause"], [], False)

    plant.disturb(jammed=False)
    office.until(lambda: office.operation.state is OperationState.ACTIVE, blocks=10)
    office.finish()

    assert (office.outcomes[:2], plant.level) == (["Pause", "Continue"], 10)


def test_a_pause_whose_cause_never_passes_ends_in_retirement(plant, tmp_path, monkeypatch):
    monkeypatch.setattr("satsuma_agents.reviewing.reviews.PERIODS_BETWEEN_LOOKS", 1)
    plant.disturb(jammed=True)
    office = Office(plant, tmp_path, WARY)
    office.finish()
    assert office.outcomes == ["Pause"] * MAX_PAUSES + ["Retire"]


def test_the_loop_does_not_undo_the_guardians_halt(plant, tmp_path):
    office = Office(plant, tmp_path, meter_policy())
    plant.send(meter.GUARDIAN, Operations.halt(office.index))
    for _ in range(8):
        office.tick()
    assert (office.blocked, office.outcomes, plant.level) == (True, [], 0)


def test_a_rejected_recommendation_changes_nothing_and_goes_back_with_the_reason_a_few_times(plant, tmp_path):
    nay = {"explanation": "Too hasty.", "vote": "nay", "confidence": 90}
    office = Office(
        plant, tmp_path, IDLE, lambda brief: "retire", **{seat.name: lambda _: nay for seat in SEATS}
    )

    office.until(lambda: "recommendations on review" in office.report)

    assert (office.blocked, office.operation.state, office.outcomes) == (True, OperationState.ACTIVE, [])
    assert [len(each.rejected) for each in office.briefs] == list(range(MAX_REJECTIONS))
    assert office.briefs[1].rejected[0].outcome == "retire"
    assert "Too hasty." in office.briefs[1].rejected[0].reason


def test_the_rules_seats_refuse_to_stop_an_operation_that_is_meeting_its_targets(plant, tmp_path):
    office = Office(
        plant,
        tmp_path,
        meter_policy(targets=TARGETS, close_when="0"),
        lambda brief: "continue" if brief.rejected else "retire",
    )
    office.until(lambda: office.outcomes)
    assert office.outcomes == ["Continue"]
    assert "has met its targets" in office.briefs[1].rejected[0].reason
