"""Reviews of the shipped mission's operation, when a mind falls short."""

from satsuma_agents.minds.rules import policy_writer
from satsuma_lab.drills.pulled_pool import PulledPool
from satsuma_lab.world import World
from satsuma_runtime import ReviewOutcome, Standing, Verdict

BLOCKS = 600


def test_an_operation_that_closes_short_is_reviewed_and_followed_by_exactly_one_more(start_rig):
    def write(brief):
        written = policy_writer.answer(brief)
        early = written.policy.model_copy(update={"close_when": "executed >= 7"})
        return written.model_copy(update={"policy": early}) if brief.funding else written

    rig = start_rig({"policy_writer": write})
    reports = rig.home.registry.loop_report
    rig.until(lambda: reports() and reports().standing is Standing.IDLE, BLOCKS)

    assert [
        (each.operation, each.final, each.verdict, each.outcome)
        for each in rig.home.reviews.reviews().values()
    ] == [
        (0, True, Verdict.MISSED, ReviewOutcome.RETIRE),
        (1, True, Verdict.MET, ReviewOutcome.RETIRE),
    ]
    assert rig.position().count("executedCount") == 10


def test_the_breaker_bounds_the_failures_of_a_naive_policy_while_its_amendment_takes_25_minutes(start_rig):
    def patient(brief):
        outcome = (
            "amend" if "amend" in brief.options else "continue" if "continue" in brief.options else "pause"
        )
        return {"reason": "Wait for it.", "outcome": outcome, "change": "Be careful.", "confidence": 50}

    rig = start_rig(
        {"operation_reviewer": patient}, scenario="pulled-pool", latency_s={"policy_writer": 25 * 60}
    )
    rig.world = World(rig.chains, rig.mission, rig.keys, 1, [PulledPool(duration_s=3_600)])
    rig.actors["market"] = rig.world.market
    rig.until(lambda: rig.home.operations.live() and rig.home.reviews.period(0).amending is not None, BLOCKS)

    rig.tick(24 * 30)

    operation, position = rig.home.operations.operation(0), rig.position()
    assert operation.policy_version == 1
    assert position.count("consecutiveFailures") == 5  # Three at once, and one after 5 and 10 more minutes.
    assert all(each.recorded == each.actual for each in position.balances())
