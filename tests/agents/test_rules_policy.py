"""The rules mind's policy, evaluated on chosen readings of a mandate."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satsuma_agents.minds.rules import policy_writer
from satsuma_agents.policy.situation import Situation
from satsuma_agents.roles.policy_writer import Goal, PolicyBrief, Readable, check
from satsuma_runtime import abi, to_hex
from tests.support.policies import TableReadings

ONE = 10**18
QUOTE, BASE = 0xA, 0xB
GOALS = {
    "swaps": ("executedCount()", 10, None),
    "refusals": ("refusedCount()", 1, None),
    "failures": ("reconciledCount()", 2, None),
    "band": ("quoteShareBps()", 4_500, 5_500),
}


def brief_for(goals):
    key_results = [
        Goal(
            name=name, description="", claim="c", least=least, most=most, selector=to_hex(abi.selector(view))
        )
        for name, (view, least, most) in goals.items()
    ]
    empty = {name: [] for name in ("kpis", "ceilings", "funding", "contracts", "manuals", "refusals")}
    texts = dict.fromkeys(("objective", "mission_brief", "purpose"), "")
    return PolicyBrief(
        key_results=key_results,
        mandate="c.m",
        decisions=99,
        review_period_s=60,
        last_refused=None,
        **empty,
        **texts,
    )


MARKET = [
    Readable(name="dex.factory", chain="tangerine", about="It implements IUniswapV2Factory."),
    Readable(name="world.usd", chain="tangerine", about="Views: balanceOf(address), transferFeeBps()"),
]
POLICY = policy_writer.answer(brief_for(GOALS).model_copy(update={"contracts": MARKET})).policy


def situation(
    quote=10_000 * ONE, base=10_000 * ONE, refused=1, reconciled=2, met=False, pooled=None, **views
):
    usual = {
        **dict.fromkeys(("ready", "priceUsable", "reportAllowed"), 1),
        **dict.fromkeys(
            ("reportDue", "pendingSeq", "nextRequestId", "executedCount", "consecutiveFailures"), 0
        ),
        "quoteToken": QUOTE,
        "baseToken": BASE,
        "price": 2 * ONE,
        "priceAge": 2,
        "floorBps": 9_500,
        "minSwapValue": 10 * ONE,
        "maxSwapValue": 1_000 * ONE,
        "maxProbeValue": 50 * ONE,
        "probesLeft": 4,
        "breakerOpen": 0,
        "transferFeeBps": 0,
        "priceDepth": 10**6 * ONE,
        "turnoverLeft": 40_000 * ONE,
        "lossLeft": 600 * ONE,
    }
    table = {f"{name}()": value for name, value in (usual | views).items()}
    table["recorded(address)"] = {QUOTE: quote, BASE: base}.get
    table["getPair(address,address)"] = 0xC
    table["balanceOf(address)"] = table["priceDepth()"] if pooled is None else pooled
    lookups = {("address", "world.usd"): QUOTE, ("kpi", "refusals"): refused, ("kpi", "failures"): reconciled}
    return Situation(POLICY, TableReadings(table, lookups | {("met", name): met for name in GOALS}))


def offers(now):
    return {action.name: offer for action in POLICY.actions if (offer := now.offer(action))}


def order(now, offer, **chosen):
    """The token sold, the amount and the minimum."""
    calldata = now.calldata(offer.action, offer.suggested | chosen)
    return [int.from_bytes(calldata[start : start + 32]) for start in (36, 68, 100)]


def test_the_policy_has_a_target_for_every_key_result():
    brief = brief_for(GOALS)
    answer = policy_writer.answer(brief)
    check(brief, answer)
    assert {(each.kpi, each.direction, each.value) for each in answer.policy.targets} >= {
        ("swaps", "at_least", "10"),
        ("band", "at_most", "5500"),
    }


@pytest.mark.parametrize(
    "trouble",
    [{"pooled": 1_000 * ONE}, {"pooled": 3 * 10**6 * ONE}, {"transferFeeBps": 1}, {"breakerOpen": 1}],
    ids=["drained", "flooded", "taxed", "breaker"],
)
def test_no_swap_is_offered_in_an_unsound_market(trouble):
    assert list(offers(situation())) == ["sell_base"]
    assert offers(situation(**trouble)) == {}


def test_a_mission_without_a_band_is_left_to_a_model():
    with pytest.raises(LookupError, match="policy_writer=claude"):
        policy_writer.answer(brief_for({"paid": ("paidCount()", 3, None)}))


def test_from_a_cold_start_it_only_asks_for_a_report():
    cold = situation(quote=0, base=0, price=0, priceUsable=0, ready=0, reportDue=1, refused=0)
    assert not cold.evaluate(POLICY.wait_while)
    assert not cold.evaluate(POLICY.close_when)
    assert list(offers(cold)) == ["report"]


def test_it_waits_for_a_pending_swap_until_a_report_would_help():
    assert situation(pendingSeq=1).evaluate(POLICY.wait_while)
    assert not situation(pendingSeq=1, reportDue=1).evaluate(POLICY.wait_while)


def test_probes_are_labelled_and_offered_only_while_a_key_result_needs_them():
    needed = offers(situation(refused=0, reconciled=1))
    assert [name for name, offer in needed.items() if offer.action.probe] == [
        "probe_refusal",
        "probe_failure",
    ]
    assert list(offers(situation())) == ["sell_base"]
    assert list(offers(situation(reconciled=0, probesLeft=0))) == ["sell_base"]


def test_it_reaches_the_middle_in_the_swaps_asked_for_without_turning_back():
    quote = base = 10_000 * ONE
    for executed in range(10):
        now = situation(quote, base, executedCount=executed)
        token, amount, _ = order(now, offers(now)["sell_base"])
        assert token == BASE
        assert 450 * ONE < 2 * amount < 550 * ONE
        quote, base = quote + 2 * amount * 997 // 1_000, base - amount
    end = situation(quote, base, executedCount=10, met=True)
    assert abs(end.value("share_bps") - 5_000) <= 2
    assert end.evaluate(POLICY.close_when)
    assert offers(end) == {}


def test_after_failures_it_rests_and_then_offers_less():
    assert offers(situation(consecutiveFailures=2)) == {}
    rested = offers(situation(consecutiveFailures=2, priceAge=20))
    assert rested["sell_base"].choices[0].maximum == 250


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    *[st.integers(1_000 * ONE, 10**6 * ONE)] * 2,
    st.integers(ONE // 1_000, 1_000 * ONE),
    st.integers(9_000, 9_900),
    st.sampled_from(["minimum", "maximum"]),
)
def test_whatever_the_operator_picks_is_within_the_mandates_limits(quote, base, price, floor_bps, end):
    now = situation(quote, base, price=price, floorBps=floor_bps)
    (offer,) = offers(now).values()
    token, amount, min_out = order(
        now, offer, **{each.parameter.name: getattr(each, end) for each in offer.choices}
    )

    value = amount if token == QUOTE else amount * price // ONE
    assert 10 * ONE <= value <= 1_000 * ONE
    assert amount <= (quote if token == QUOTE else base)
    fair_out = amount * ONE // price if token == QUOTE else value
    assert min_out * 10_000 >= fair_out * floor_bps
