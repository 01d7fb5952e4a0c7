from satsuma_lab import oversight
from satsuma_lab.drills.turbulence import Turbulence
from satsuma_lab.naive_policy import naive_policy
from satsuma_lab.scenarios import Scenario, at_least

SCENARIO = Scenario(
    "For 15 minutes the price moves 2% against each swap in flight. The target is 20 swaps, the operator "
    "takes 20 s to decide, and it starts under a naive policy that allows 1.5% slippage.",
    latency_s={"operator": 20},
    changes=[at_least("swaps-executed", 20)],
    starting_policy=naive_policy,
    drills=[Turbulence()],
    checks={
        "a missed period drew an amendment": oversight.amended_after_a_miss,
        "the amendment was live within a minute": oversight.amendments_live_within_a_minute,
        "the amended policy met its targets": oversight.amended_policy_met_a_period,
        "no later review amended again": oversight.amended_at_most_once,
        "one operation ran to its final review": oversight.one_operation_did_it_all,
    },
)
