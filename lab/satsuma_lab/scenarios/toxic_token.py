from satsuma_lab import oversight
from satsuma_lab.drills.toxic_token import ToxicToken
from satsuma_lab.scenarios import Scenario

SCENARIO = Scenario(
    "For 10 minutes after the third swap, the quote token takes 10% of every transfer.",
    drills=[ToxicToken()],
    checks={
        "a review paused the operation, and a vote resumed it": oversight.paused_and_resumed,
        "no policy was blamed for the token": oversight.never_amended,
        "one operation ran to its final review": oversight.one_operation_did_it_all,
    },
)
