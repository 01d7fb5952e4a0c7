from satsuma_lab.defects import DEFECTS
from satsuma_lab.repair import Repair

SCENARIO = Repair(DEFECTS["fix-upgrade"]).scenario(
    "Satsuma takes over a mandate, behind a proxy, that dates a price from its arrival.",
    "upgrade",
)
