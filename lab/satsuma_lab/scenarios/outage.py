from satsuma_lab import oversight
from satsuma_lab.drills.outage import Outage
from satsuma_lab.scenarios import Scenario

SCENARIO = Scenario(
    "The relayer stops for 30 minutes, after the third swap.",
    drills=[Outage()],
    checks={
        "no policy was blamed for the outage": oversight.never_amended,
        "one operation ran to its final review": oversight.one_operation_did_it_all,
    },
)
