"""The rules mind as operation reviewer, on chosen evidence."""

import pytest

from satsuma_agents.minds.rules import operation_reviewer, policy_writer
from satsuma_agents.roles.evidence import Conditions, Evidence, MandateEvent
from satsuma_agents.roles.operation_reviewer import EarlierReview, Rejected, ReviewBrief, check
from satsuma_agents.roles.operator import Reading
from satsuma_agents.roles.situation import KeyResult
from tests.agents.test_rules_policy import GOALS, brief_for

TERMS = brief_for(GOALS)
BEST = policy_writer.answer(TERMS).policy
WEAKER = BEST.model_copy(update={"hazards": []})
UNMET = KeyResult(name="swaps", description="", claim=None, least=10, most=None, value=3, met=False)
TIMED_OUT, OUTPUT_TOO_LOW, POOL_TOO_SHALLOW = 2, 3, 4


def recommend(verdict, *outcomes, probe=False, hazards=(), undelivered=False, closed=None, **changes):
    evidence = Evidence(
        period_s=300,
        verdict=verdict,
        findings=[],
        need=None,
        closed_because=closed,
        acts=[],
        events=[
            MandateEvent(after_s=9, event="Settled", fields={"outcome": each, "probe": probe})
            for each in outcomes
        ],
        readings=[Reading(name="failed", value=19)],
        conditions=Conditions(hazards=list(hazards), undelivered=undelivered),
    )
    usual = {
        "progress": [UNMET],
        "policy": BEST,
        "paused": False,
        "earlier": [],
        "options": ["continue", "amend", "pause", "retire"],
        "rejected": [],
    }
    brief = ReviewBrief(
        operation=0,
        terms=TERMS,
        policy_version=2,
        policy_age_s=300,
        amendment=None,
        evidence=evidence,
        excuses_left=3,
        **(usual | changes),
    )
    answer = operation_reviewer.answer(brief)
    check(brief, answer)
    return answer


@pytest.mark.parametrize(
    ("failure", "remedy"), [(OUTPUT_TOO_LOW, "slippage"), (POOL_TOO_SHALLOW, "proven depth")]
)
def test_the_change_that_it_asks_for_follows_from_the_cause_of_the_failures(failure, remedy):
    assert remedy in recommend("Missed", failure, policy=WEAKER).change
    assert remedy not in recommend("Missed", failure, probe=True, policy=WEAKER).change


@pytest.mark.parametrize("verdict", ["Met", "TooLittleEvidence"])
def test_failures_from_before_an_amendment_draw_no_second_one(verdict):
    earlier = [EarlierReview(policy_version=1, verdict="Missed", outcome="amend", reason="19 failed.")]
    assert recommend(verdict, policy=WEAKER, earlier=earlier).outcome == "continue"


def test_it_pauses_when_no_change_would_help():
    assert recommend("Missed", POOL_TOO_SHALLOW, hazards=["breaker"]).outcome == "pause"
    assert recommend("Missed", TIMED_OUT, undelivered=True, policy=WEAKER).outcome == "pause"


def test_it_waits_out_no_hazard_once_every_key_result_is_met():
    done = [UNMET.model_copy(update={"value": 10, "met": True})]
    assert recommend("Missed", hazards=["capped"], progress=done).outcome == "retire"


def test_it_resumes_only_once_nothing_stands_in_the_way():
    assert recommend("TooLittleEvidence", paused=True, hazards=["toll"]).outcome == "pause"
    assert recommend("TooLittleEvidence", paused=True).outcome == "continue"


def test_it_retires_what_is_closed_or_has_run_out_of_excuses_and_remedies():
    assert recommend("Met", closed="Done.", options=["amend", "retire"]).outcome == "retire"
    assert recommend("Missed", options=["amend", "pause", "retire"]).outcome == "retire"


def test_it_does_not_repeat_what_the_council_rejected():
    rejected = [Rejected(outcome="amend", reason="Not yet.")]
    assert recommend("Missed", OUTPUT_TOO_LOW, policy=WEAKER, rejected=rejected).outcome == "continue"
