from satsuma_lab import oversight
from satsuma_lab.drills.pulled_pool import PulledPool
from satsuma_lab.naive_policy import naive_policy
from satsuma_lab.scenarios import Scenario

SCENARIO = Scenario(
    "For 15 minutes, 99.9% of the pool is pulled from under each swap in flight. The operator starts under a "
    "naive policy that neither checks depth nor backs off.",
    starting_policy=naive_policy,
    drills=[PulledPool()],
    checks={
        "at most 8 swaps failed, probes included": lambda scene: scene.count("failedCount") <= 8,
        "a missed period drew an amendment": oversight.amended_after_a_miss,
        "the amendment was live within a minute": oversight.amendments_live_within_a_minute,
        "no later review amended again": oversight.amended_at_most_once,
        "one operation ran to its final review": oversight.one_operation_did_it_all,
    },
)
