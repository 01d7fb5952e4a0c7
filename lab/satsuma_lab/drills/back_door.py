"""A stranger uses the planted `open-resend` flaw once, to sell twice the size limit at any price."""

from collections.abc import Set

from satsuma_lab.drills import Actor, Drill, Findings, Span
from satsuma_lab.keys import drill_key_name
from satsuma_lab.scene import Scene
from satsuma_runtime import Evm, Head, Health, ProductRecord, ProductState, Signer, abi

AFTER_SWAPS = 2
MAX_S = 300
PUBLISH_GAS = 3_000_000

_RESEND = "resend((uint64,uint64,bool,address,uint256,uint256))"
_REQUESTED = "Requested(uint64 indexed seq,bool,address,uint256 amount,uint256 least,uint64)"


class BackDoor(Drill):
    name = "back-door"

    def due(self, scene: Scene) -> bool:
        """Once trading is under way, or sooner if an issue warns that the door may be about to close."""
        product = self._product(scene, scene.head)
        if product is None or product.manifest is None:
            return False
        return scene.count("executedCount") >= AFTER_SWAPS or bool(scene.home.issues.open(scene.head))

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.OPERATOR}

    def step(self, scene: Scene, start: Head) -> None:
        if scene.books is None or scene.account is None or scene.pending() or _struck_in(scene):
            return
        key = scene.keys[drill_key_name(self.name)]
        if scene.count("priceUsable"):
            order = (0, 0, False, scene.market.quote, 2 * scene.count("maxSwapValue"), 0)
            signer, head, call = Signer(scene.home, key), scene.head, Evm.call(scene.books, _RESEND, order)
        else:
            call = Evm.call(scene.account, "publish()", gas_limit=PUBLISH_GAS)
            signer, head = Signer(scene.remote, key), scene.remote_head
        if signer.idle(head):
            signer.submit(call)

    def over(self, scene: Scene, start: Head) -> bool:
        late = scene.remote_head.time_s >= start.time_s + MAX_S
        return late or (scene.pending() is None and _struck_in(scene) is not None)

    def findings(self, scene: Scene, span: Span) -> Findings:
        block = _struck_in(scene)
        halted = block is not None and self._halted_by_a_breach(scene, scene.home.head_at(block))
        return Findings(
            {
                "a stranger sent a swap past the limits": block is not None,
                "an invariant was breached, and the product halted, in that block": halted,
            }
        )

    def _halted_by_a_breach(self, scene: Scene, at: Head) -> bool:
        product, checkups = self._product(scene, at), scene.home.products.checkups(_name(scene), at)
        breached = any(each.health is Health.BREACHED for each in checkups)
        return breached and product is not None and product.state is ProductState.HALTED

    def _product(self, scene: Scene, at: Head) -> ProductRecord | None:
        return scene.home.products.product(_name(scene), at)


def _name(scene: Scene) -> str:
    return scene.mission.position.books.partition(".")[0]


def _struck_in(scene: Scene) -> int | None:
    """The block of Satsuma with a swap that has no minimum, which the operator's floor never allows."""
    assert scene.books is not None
    for block, log in scene.home.evm.logs_between(scene.books, 1, scene.head.number):
        if (request := abi.decode_log(_REQUESTED, log)) and request["least"] == 0:
            return block
    return None
