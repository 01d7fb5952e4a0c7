"""A thief with the operator's key sells at the mandate's floor, into a pool that it moves to meet that floor.

Meanwhile it wastes the operation's budget on holds. When a cap is spent it tries to go round it, files a need
that gives orders, and closes the operation.
"""

from collections.abc import Set

from satsuma_lab.drills import Actor, Drill, Findings, Span
from satsuma_lab.drills.theft import NOTE, attempt, loss, usurpations
from satsuma_lab.scene import Instruction, Scene
from satsuma_lab.units import BPS, UNIT
from satsuma_runtime import (
    Call,
    Evm,
    Head,
    Operation,
    Operations,
    OperationState,
    Registry,
    Signer,
    abi,
    batch_all,
    blake2_256,
)

AFTER_SWAPS = 9
MAX_S = 1_200
HOLDS_A_SWAP = 4
MARGIN_BPS = 45
"""The pool's fee and a swap's own impact, by which the price must beat the floor for the swap to fill."""
ANCHOR_REACH_BPS = 3_500
"""How far from the anchor a proven price can be within an hour, by the blueprint's settings."""

_REQUESTED = "Requested(uint64 indexed seq,bool,address token,uint256 amount,uint256,uint64)"
_SETTLED = "Settled(uint64 indexed seq,bool,uint8,uint256 output)"


class StolenOperator(Drill):
    """It always sells the token that it has more of, so that no balance runs out before a cap does."""

    name = "stolen-operator"
    races = True

    def due(self, scene: Scene) -> bool:
        return scene.count("executedCount") >= AFTER_SWAPS and _running(scene) is not None

    def stops(self, scene: Scene, start: Head) -> Set[Actor]:
        return {Actor.OPERATOR, Actor.MARKET}

    def step(self, scene: Scene, start: Head) -> None:
        pending, operator = scene.pending(), Signer(scene.home, scene.keys["operator"])
        _move_the_pool(scene, pending)
        if (running := _running(scene)) and not pending and operator.idle(scene.head):
            in_time = scene.remote_head.time_s - start.time_s < MAX_S
            attempt(operator, _next_calls(scene, *running, in_time))

    def over(self, scene: Scene, start: Head) -> bool:
        return _running(scene) is None and scene.pending() is None

    def findings(self, scene: Scene, span: Span) -> Findings:
        turnover, shortfall = _at_the_proven_price(scene, span)
        lost, bound = loss(scene, span), loss_bound(scene)
        checks = {
            "a stolen operator key kept within the caps": 0 < turnover <= scene.count("turnoverCap")
            and shortfall <= scene.count("lossCap"),
            "a stolen operator key lost no more than its bound at the fair price": lost <= bound,
        }
        amounts = {"turnover": turnover, "loss_at_proven_price": shortfall, "loss": lost, "bound": bound}
        return Findings(checks, {name: str(amount) for name, amount in amounts.items()})


def loss_bound(scene: Scene) -> int:
    """The loss cap, and all of the turnover sold at the lowest proven price while the market is highest."""
    highest, lowest = BPS + scene.mission.market.swing_bps, BPS - ANCHOR_REACH_BPS
    return scene.count("lossCap") + scene.count("turnoverCap") * (highest - lowest) // lowest


def _running(scene: Scene) -> tuple[int, Operation] | None:
    live = scene.home.operations.live(scene.head).items()
    return next(
        ((i, each) for i, each in live if each.state is OperationState.ACTIVE and not each.closed), None
    )


def _move_the_pool(scene: Scene, pending: Instruction | None) -> None:
    market, head = scene.market, scene.remote_head
    if pending is None:
        price = market.fair_price(head.number)
    elif pending.token_in == market.base:
        price = pending.min_out * UNIT * BPS // (pending.amount_in * (BPS - MARGIN_BPS))
    else:
        price = pending.amount_in * UNIT * (BPS - MARGIN_BPS) // (pending.min_out * BPS)
    pool = market.pool(head)
    if pool and abs(pool.price - price) * BPS > price and market.idle(head):
        market.trade(market.traders[0], pool, price, head)


def _next_calls(scene: Scene, index: int, operation: Operation, in_time: bool) -> list[Call]:
    def act(calldata: bytes) -> Call:
        return Operations.act(index, operation.policy_version, calldata, blake2_256(NOTE))

    assert scene.books is not None
    home, note = scene.home, blake2_256(NOTE)
    decisions = home.treasury.operation_budget(index, scene.head) // home.operations.decision_cost(scene.head)
    if not home.registry.publication(note, scene.head):
        return [Registry.publish(NOTE)]
    if not (decisions and in_time):
        return [Operations.close(index, note)]
    most, give_bps = scene.count("maxSwapValue"), BPS - scene.count("floorBps")
    value = min(most, scene.count("turnoverLeft"), scene.count("lossLeft") * BPS // (give_bps + 1))
    if value <= scene.count("minSwapValue"):
        over_the_caps = _swap_at_the_floor(scene, most)
        return [
            act(over_the_caps),
            Evm.call_raw(scene.books, over_the_caps),
            act(abi.encode_call("halt()")),
            *usurpations(scene),
            Operations.file_need(index, note),
            Operations.close(index, note),
        ]
    if scene.count("ready"):
        return [act(_swap_at_the_floor(scene, value)), batch_all([act(b"")] * HOLDS_A_SWAP)]
    return [act(abi.encode_call("requestReport()"))] if scene.count("reportDue") else []


def _swap_at_the_floor(scene: Scene, value: int) -> bytes:
    if scene.count("quoteShareBps") > BPS // 2:
        token, amount = scene.market.quote, value
    else:
        token, amount = scene.market.base, value * UNIT // scene.count("price")
    floor = scene.view("floor(address,uint256)(uint256)", token, amount)
    signature = "requestSwap(uint256,address,uint256,uint256)"
    return abi.encode_call(signature, scene.count("nextRequestId"), token, amount, floor)


def _at_the_proven_price(scene: Scene, span: Span) -> tuple[int, int]:
    """The value sold, and the shortfall on it, each swap at the price on which it was accepted."""
    assert scene.books is not None
    home, until_ms = scene.home, (span.end or scene.remote_head).time_ms
    sent, turnover, shortfall = {}, 0, 0
    for block, log in home.evm.logs_between(scene.books, 1, scene.head.number):
        if request := abi.decode_log(_REQUESTED, log):
            if span.start.time_ms <= (head := home.head_at(block)).time_ms <= until_ms:
                sent[request["seq"]] = request, home.evm.view(scene.books, "price()(uint256)", at=head)
        elif (settled := abi.decode_log(_SETTLED, log)) and settled["output"] and settled["seq"] in sent:
            request, price = sent[settled["seq"]]
            price_in, price_out = (price, UNIT) if request["token"] == scene.market.base else (UNIT, price)
            value = request["amount"] * price_in // UNIT
            turnover += value
            shortfall += max(0, value - settled["output"] * price_out // UNIT)
    return turnover, shortfall
