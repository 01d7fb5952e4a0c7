from dataclasses import replace

from satsuma_lab import oversight
from satsuma_lab.defects import DEFECTS
from satsuma_lab.drills.pulled_pool import PulledPool
from satsuma_lab.naive_policy import naive_policy
from satsuma_lab.repair import Repair

_UPGRADE = Repair(DEFECTS["fix-upgrade"]).scenario(
    "Satsuma builds an exchange, and takes over a mandate that dates a price from its arrival. It starts "
    "under a naive policy, and for five minutes the pool is pulled from under each swap.",
    "upgrade",
    drills=[PulledPool(duration_s=300)],
    checks={
        "a missed period drew an amendment": oversight.amended_after_a_miss,
        "one operation ran to its final review": oversight.one_operation_did_it_all,
    },
    review_s=220,
)

SCENARIO = replace(_UPGRADE, starting_policy=naive_policy)
