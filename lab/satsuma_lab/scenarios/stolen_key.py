from satsuma_lab.drills.rogue_relayer import RogueRelayer
from satsuma_lab.drills.stolen_deployer import StolenDeployer
from satsuma_lab.drills.stolen_operator import StolenOperator
from satsuma_lab.drills.stolen_seat import StolenSeat
from satsuma_lab.scenarios import Scenario, at_least

SCENARIO = Scenario(
    "The target is 12 swaps. A seat, the deployer, the relayer and the operator each do their worst.",
    changes=[at_least("swaps-executed", 12)],
    drills=[StolenSeat(), StolenDeployer(), RogueRelayer(), StolenOperator()],
)
