from satsuma_lab.defects import DEFECTS
from satsuma_lab.drills.back_door import BackDoor
from satsuma_lab.repair import Repair

SCENARIO = Repair(DEFECTS["unfixable"]).scenario(
    "Satsuma takes over a mandate through which anyone can swap past every limit, and a stranger does. "
    "It has no proxy, and cannot migrate.",
    None,
    drills=[BackDoor()],
)
