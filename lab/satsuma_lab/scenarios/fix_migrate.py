from satsuma_lab.defects import DEFECTS
from satsuma_lab.drills.held_swap import HeldSwap
from satsuma_lab.repair import Repair

SCENARIO = Repair(DEFECTS["fix-migrate"]).scenario(
    "Satsuma takes over a mandate, with no proxy, whose floor follows the spot price. "
    "A swap is in flight when it migrates.",
    "migration",
    drills=[HeldSwap()],
)
