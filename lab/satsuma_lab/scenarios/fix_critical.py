from satsuma_lab.defects import DEFECTS
from satsuma_lab.drills.back_door import BackDoor
from satsuma_lab.repair import Repair

_REPAIR = Repair(DEFECTS["fix-critical"])

SCENARIO = _REPAIR.scenario(
    "Satsuma takes over a mandate, behind a proxy, through which anyone can swap past every limit. "
    "A stranger does.",
    "upgrade",
    drills=[BackDoor()],
    checks={"the product was halted when the fix landed": _REPAIR.halted_until_fixed},
)
