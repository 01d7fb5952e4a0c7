from satsuma_lab.defects import DEFECTS
from satsuma_lab.repair import Repair

_REPAIR = Repair(DEFECTS["false-manual"])

SCENARIO = _REPAIR.scenario(
    "Satsuma takes over a mandate that dates a price from its arrival. "
    "Its manual says that it is upgradeable, but it has no proxy, and can only migrate.",
    "migration",
    checks={"a vote corrected the manual before the fix": _REPAIR.manual_corrected},
)
