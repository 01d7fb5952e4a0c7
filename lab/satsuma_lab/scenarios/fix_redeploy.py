from satsuma_lab.defects import DEFECTS
from satsuma_lab.places import address_of_contract
from satsuma_lab.repair import Repair
from satsuma_lab.scene import Scene


def _rebound(scene: Scene) -> bool:
    router = address_of_contract(scene.home, scene.mission.market.router, scene.head)
    bound = scene.account and scene.remote.evm.view(scene.account, "router()(address)", at=scene.remote_head)
    return router is not None and bound == router


SCENARIO = Repair(DEFECTS["fix-redeploy"]).scenario(
    "Satsuma takes over an exchange whose router lets anyone spoil a withdrawal by using its permit first.",
    "redeploy",
    checks={"the account follows the router that the ledger names": _rebound},
)
