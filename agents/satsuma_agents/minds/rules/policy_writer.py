"""A policy by rule, for a mandate that keeps a two-token position within a band.

The key results are recognised by the view that each one reads, and every limit is read from the mandate.
"""

from satsuma_agents.policy.document import Action, Derived, Parameter, Policy, Read, Shown, Sign
from satsuma_agents.policy.targets import OwnKpi, Target
from satsuma_agents.roles.policy_writer import Goal, PolicyAnswer, PolicyBrief
from satsuma_runtime import abi, to_hex

BPS = 10_000
SECONDS_PER_SWAP = 60
MAX_FAILURES_BPS = 1_000
ORDER = "(uint256,address,uint256,uint256)"

# By name: the mandate's view, and then its arguments.
VIEWS = {
    "ready": ["ready()(bool)"],
    "report_due": ["reportDue()(bool)"],
    "report_allowed": ["reportAllowed()(bool)"],
    "pending": ["pendingSeq()(uint256)"],
    "request_id": ["nextRequestId()(uint256)"],
    "quote": ["quoteToken()(address)"],
    "base": ["baseToken()(address)"],
    "quote_held": ["recorded(address)(uint256)", "quote"],
    "base_held": ["recorded(address)(uint256)", "base"],
    "price": ["price()(uint256)"],
    "price_age": ["priceAge()(uint256)"],
    "price_usable": ["priceUsable()(bool)"],
    "depth": ["priceDepth()(uint256)"],
    "executed": ["executedCount()(uint256)"],
    "failed": ["failedCount()(uint256)"],
    "refused": ["refusedCount()(uint256)"],
    "timed_out": ["timedOutCount()(uint256)"],
    "streak": ["consecutiveFailures()(uint256)"],
    "breaker_open": ["breakerOpen()(bool)"],
    "breaker_at": ["breakerThreshold()(uint256)"],
    "last_outcome": ["lastOutcome()(uint8)"],
    "min_swap": ["minSwapValue()(uint256)"],
    "max_swap": ["maxSwapValue()(uint256)"],
    "max_probe": ["maxProbeValue()(uint256)"],
    "floor_bps": ["floorBps()(uint256)"],
    "turnover_left": ["turnoverLeft()(uint256)"],
    "loss_left": ["lossLeft()(uint256)"],
    "probes_left": ["probesLeft()(uint256)"],
}
KPIS = {
    "mandate-accepted": "acceptedCount()",
    "mandate-executed": "executedCount()",
    "mandate-failed": "failedCount()",
    "mandate-failed-probes": "failedProbeCount()",
}
HAZARDS = {
    "breaker": ("breaker_open", "The mandate's breaker is open after failures in a row."),
    "toll": ("toll_bps > 0", "A token takes a fee on transfer, so any trade would lose by it."),
    "capped": (
        "price > 0 and min(turnover_left, losable) <= min_swap",
        "The mandate's caps are spent for now.",
    ),
}
COUNTERS = {
    "executed": "Swaps proven executed.",
    "failed": "Swaps that failed at the account, probes included.",
    "refused": "Requests refused for breaking a limit.",
    "timed_out": "Swaps proven never to have run.",
    "last_outcome": "How the last swap ended, as the mandate's Outcome.",
}
SHOWN = {
    "share_bps": "The quote token's share of the position by value, in basis points.",
    "gap": "The value to sell to reach the middle of the band, in 1e-18 quote.",
    "swaps_left": "Executed swaps that the key results still need.",
    "price": "The proven price of one base token, in 1e-18 quote.",
    "streak": "Swaps that have failed since the last one executed.",
}


def answer(brief: PolicyBrief) -> PolicyAnswer:
    bands = _reading(brief, "quoteShareBps()")
    if not bands:
        raise LookupError("its only policy keeps a share within a band; use --role policy_writer=claude")
    low = max(goal.least or 0 for goal in bands)
    high = min(BPS if goal.most is None else goal.most for goal in bands)
    swaps = max((goal.least or 0 for goal in _reading(brief, "executedCount()")), default=0)
    middle = (low + high) // 2
    market_reads, market = _market(brief)
    derived = market | _derived(low, high, swaps)
    policy = Policy(
        reads=[
            *(
                Read(name=name, contract=brief.mandate, function=function, arguments=arguments)
                for name, (function, *arguments) in VIEWS.items()
            ),
            *market_reads,
        ],
        derived=[Derived(name=name, expression=text) for name, text in derived.items()],
        wait_while="(pending or not price_usable) and not report_due",
        close_when=" and ".join(["not pending", "price_usable", "centred", *map(_met, brief.key_results)]),
        actions=[
            _report(),
            *_probes(brief),
            _swap("base", f"share_bps < {middle}", "value * 10**36 // price + 1", "value * 10**18"),
            _swap("quote", f"share_bps >= {middle}", "value * 10**18", "value * 10**36 // price"),
        ],
        shown=[Shown(name=name, meaning=meaning) for name, meaning in SHOWN.items()],
        counters=[Shown(name=name, meaning=meaning) for name, meaning in COUNTERS.items()],
        hazards=[Sign(name=name, meaning=meaning, when=when) for name, (when, meaning) in HAZARDS.items()],
        needs=[Sign(name="failing", meaning="Swaps keep failing.", when="streak >= breaker_at")],
        in_flight="pendingSeq()",
        kpis=[OwnKpi(name=name, view=view) for name, view in KPIS.items()],
        targets=[*(target for goal in brief.key_results for target in _targets(goal)), *_pace(brief)],
        prompt=(
            "Spread the gap evenly over the swaps that are left, which the suggested value does. "
            "Allow more slippage only after a swap has failed for too little output."
        ),
    )
    explanation = (
        "It asks for reports until there is a proven price, then sells toward a quote share of "
        f"{middle} bps, spreading the gap over the {swaps} swaps asked for. Unless it is of the least size "
        "allowed, a swap does not pass the middle and is at most 0.5% of the pool. Each is within the "
        "mandate's limits; after a failure the largest size halves and the next swap waits. It does not "
        "trade while the live pool is far from its proven depth, or while a token takes a fee. Refusals and "
        "failures are sought only by labelled probes, while a key result needs them. It closes when every "
        "key result is met and the share is near the middle."
    )
    return PolicyAnswer(policy=policy, explanation=explanation, confidence=70)


def _market(brief: PolicyBrief) -> tuple[list[Read], dict[str, str]]:
    """What tangerine shows of the tokens and the pool now, as far as the brief's contracts allow."""

    def offering(text: str) -> list[str]:
        return [each.name for each in brief.contracts if text in each.about]

    reads, tolls, depths = [], [], []
    for index, token in enumerate(offering("transferFeeBps()")):
        reads.append(
            Read(name=f"toll_{index}", contract=token, function="transferFeeBps()(uint256)", arguments=[])
        )
        tolls.append(f"(toll_{index} if address({token!r}) == quote or address({token!r}) == base else 0)")
    for factory in offering("IUniswapV2Factory")[:1]:
        get_pair, balance_of = "getPair(address,address)(address)", "balanceOf(address)(uint256)"
        reads.append(Read(name="pair", contract=factory, function=get_pair, arguments=["quote", "base"]))
        for index, token in enumerate(offering("balanceOf(address)")):
            reads.append(
                Read(name=f"pooled_{index}", contract=token, function=balance_of, arguments=["pair"])
            )
            depths.append(f"pooled_{index} if address({token!r}) == quote else ")
    return reads, {
        "toll_bps": " + ".join(tolls) or "0",
        "live_depth": "".join(depths) + "depth",
        "depth_holds": "depth <= 2 * live_depth and live_depth <= 2 * depth",
    }


def _derived(low: int, high: int, swaps: int) -> dict[str, str]:
    middle = (low + high) // 2
    return {
        "total": "quote_held + base_held * price // 10**18",
        "share_bps": f"quote_held * {BPS} // total",
        "gap": f"abs(quote_held - total * {middle} // {BPS})",
        "centred": f"total > 0 and (abs(share_bps - {middle}) <= {(high - low) // 4} or gap < min_swap)",
        "swaps_left": f"max({swaps} - executed, 0)",
        "can_trade": "ready and total > 0 and toll_bps == 0 and depth_holds",
        # The price is observed when a failure is reported, so its age is the time since that failure.
        "rested": "price_age >= 10 * min(streak, 3)",
        "wants_swap": "can_trade and rested and (swaps_left > 0 or not centred)",
        "least": "(min_swap + 10**18 - 1) // 10**18",
        "losable": f"loss_left * {BPS} // max({BPS} - floor_bps, 1)",
        # One unit is left for the rounding of an amount of the base token.
        "allowed": "min(max_swap, turnover_left, losable, total // 2) - 1",
        "prudent": "min(gap, min(max_swap, depth // 200) // 2 ** min(streak, 8)) // 10**18",
        "most": "min(allowed // 10**18, max(prudent, least))",
        "probe_token": f"quote if share_bps >= {BPS // 2} else base",
        "probe_amount": "min_swap if probe_token == quote else min_swap * 10**18 // price + 1",
    }


def _report() -> Action:
    return Action(
        name="report",
        purpose="Ask the account for its balances and a price.",
        function="requestReport()",
        when="report_due or (total == 0 and report_allowed)",
        parameters=[],
        arguments=[],
        routine=True,
        probe=False,
    )


def _probes(brief: PolicyBrief) -> list[Action]:
    def probe(name: str, purpose: str, guard: str, views: list[str], order: list[str]) -> list[Action]:
        wanted = [goal for view in views for goal in _reading(brief, view) if goal.least]
        if not wanted:
            return []
        unmet = " or ".join(f"kpi({goal.name!r}) < {goal.least}" for goal in wanted)
        action = Action(
            name=name,
            purpose=purpose,
            function=f"requestProbe{ORDER}",
            when=f"{guard} and ({unmet})",
            parameters=[],
            arguments=["request_id", *order],
            routine=True,
            probe=True,
        )
        return [action]

    return [
        *probe(
            "probe_refusal",
            "Show that the mandate refuses an oversized request.",
            "can_trade",
            ["refusedCount()"],
            ["quote", "max_probe + 1", "10**36"],
        ),
        *probe(
            "probe_failure",
            "Show that the books balance after a swap whose minimum no pool can fill.",
            "can_trade and probes_left > 0 and allowed >= min_swap",
            ["reconciledCount()", "failedCount()"],
            ["probe_token", "probe_amount", "10**36"],
        ),
    ]


def _swap(token: str, side: str, amount_in: str, fair_out: str) -> Action:
    return Action(
        name=f"sell_{token}",
        purpose=f"Sell the {token} token, which is above its share.",
        function=f"requestSwap{ORDER}",
        when=f"wants_swap and {side}",
        parameters=[
            Parameter(
                name="value",
                meaning="The value to sell, in whole quote tokens.",
                minimum="least",
                maximum="most",
                suggested="gap // max(swaps_left, 1) // 10**18",
            ),
            Parameter(
                name="slippage_bps",
                meaning="How far the output may fall short of the proven price, fee included.",
                minimum=f"min(100, {BPS} - floor_bps - 1)",
                maximum=f"{BPS} - floor_bps - 1",
                suggested="300 + 100 * streak",
            ),
        ],
        arguments=["request_id", token, amount_in, f"{fair_out} * ({BPS} - slippage_bps) // {BPS}"],
        routine=False,
        probe=False,
    )


def _reading(brief: PolicyBrief, view: str) -> list[Goal]:
    return [goal for goal in brief.key_results if goal.selector == to_hex(abi.selector(view))]


def _met(goal: Goal) -> str:
    return f"met({goal.name!r})"


def _targets(goal: Goal) -> list[Target]:
    targets = [Target(kpi=goal.name, direction="at_least", value=str(goal.least or 0))]
    if goal.most is not None:
        targets.append(Target(kpi=goal.name, direction="at_most", value=str(goal.most)))
    return targets


def _pace(brief: PolicyBrief) -> list[Target]:
    swaps = max(brief.review_period_s // SECONDS_PER_SWAP, 1)
    return [
        Target(kpi="mandate-executed", direction="at_least", value=str(swaps), basis="growth"),
        Target(
            kpi="mandate-failed",
            direction="at_most",
            value=str(MAX_FAILURES_BPS),
            basis="growth",
            excluding="mandate-failed-probes",
            out_of="mandate-accepted",
        ),
    ]
