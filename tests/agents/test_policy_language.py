import eth_abi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satsuma_agents.policy.document import MAX_DEPTH, Policy
from satsuma_agents.policy.expression import MAX_BITS, PolicyError, parse
from satsuma_agents.policy.situation import Situation
from satsuma_agents.policy.words import WrongResult, function_of
from satsuma_runtime import abi
from tests.support.policies import TableReadings, action, meter_policy, read


def value_of(expression, **views):
    policy = meter_policy(close_when=expression)
    return Situation(policy, TableReadings(views)).evaluate(expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("(2**255 + 1) * 3 // 3 - 2**255", 1),
        ("-7 // 2", -4),
        ("1 < 2 <= 2 and not 0", 1),
        ("min(3, 1, 2) + max(1, 5) + abs(-4) + 7 % 4", 13),
        ("1 if 0 else 2", 2),
        ("0 and 1 // 0", 0),
        ("known(1 // 0) + known(level)", 0),
        ("now_s\n  + 1_000", 1_100),
    ],
)
def test_expressions_are_exact(expression, expected):
    assert value_of(expression) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "1; 2", "x = 1", "(x := 1)", "1 +", "\0", "None", "1j", "1 << 2", "1 in x", "~1"),
        *("'text'", "b'x'", "f'{1}'", "[1]", "x.real", "x[0]", "lambda: 1", "[x for x in y]"),
        *("print(1)", "min(1)", "min(*x, 1)", "min(1, 2, key=x)", "kpi(x)", "abs('x')", "0 and open('f')"),
        "1+" * 300 + "1",
        "0x" + "f" * 200,
    ],
    ids=lambda text: repr(text[:20]),
)
def test_anything_outside_the_language_is_refused_before_it_runs(text):
    with pytest.raises(PolicyError):
        parse(text)


@pytest.mark.parametrize("text", ["1e18", "4 / 2"])
def test_fractions_are_refused_with_the_remedy(text):
    with pytest.raises(PolicyError, match=r"write 10\*\*18"):
        parse(text)


@pytest.mark.parametrize("expression", ["9**9**9**9", "2**-1", "2**700 * 2**700", "1 % 0"])
def test_overflow_and_division_by_zero_are_errors(expression):
    with pytest.raises(PolicyError):
        value_of(expression)


OPERATORS = st.sampled_from(["+", "-", "*", "//", "%", "**", "<", "==", "and", "or"])
FORMULAS = st.recursive(
    st.integers(-(2**70), 2**70).map(str),
    lambda inner: st.tuples(inner, OPERATORS, inner).map(lambda parts: f"({' '.join(parts)})"),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(FORMULAS)
def test_any_expression_gives_a_bounded_integer_or_a_policy_error(text):
    try:
        value = parse(text).evaluate(None)
    except PolicyError:
        return
    assert type(value) is int
    assert value.bit_length() <= MAX_BITS
    assert value == eval(text)


def test_calls_are_encoded_as_the_abi_says():
    signature = "f(int8,address,bool,uint256)"
    expected = abi.selector(signature) + eth_abi.encode(
        ["int8", "address", "bool", "uint256"], [-2, bytes(19) + b"\7", True, 2**256 - 1]
    )
    assert function_of(signature).calldata([-2, 7, 1, 2**256 - 1]) == expected


@pytest.mark.parametrize(
    ("kind", "value"), [("uint8", 256), ("uint256", -1), ("bool", 2), ("address", 2**160)]
)
def test_an_argument_is_never_truncated(kind, value):
    with pytest.raises(PolicyError, match="does not fit"):
        function_of(f"f({kind})").calldata([value])


def test_a_result_must_have_the_declared_types():
    returned = eth_abi.encode(["uint256", "int256"], [2, -5])
    assert function_of("f()(uint256,int256)").result(returned, 1) == -5
    for wrong in ("f()(uint256)", "f()(bool,int256)"):
        with pytest.raises(WrongResult):
            function_of(wrong).result(returned, 0)


def chain_of_values(length):
    return [{"name": f"v{n}", "expression": f"-v{n + 1}" if n < length else "1"} for n in range(length + 1)]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"close_when": "levle > 1"}, "close_when names `levle`"),
        ({"close_when": "amount > 1"}, "close_when names `amount`"),
        ({"derived": [{"name": "level", "expression": "1"}]}, "more than one value is named level"),
        ({"derived": [{"name": "a", "expression": "b"}, {"name": "b", "expression": "a"}]}, "each other"),
        ({"derived": chain_of_values(MAX_DEPTH // 2)}, "nests more than"),
        ({"derived": [{"name": "now_s", "expression": "1"}]}, "reserved"),
        ({"shown": [{"name": "ghost", "meaning": ""}]}, "`ghost` is to be shown"),
        ({"reads": [read("level", "level()")]}, "needs return types"),
        ({"reads": [read("level", "level()(string)")]}, "`string`"),
        ({"actions": [action(arguments=["1"])]}, "takes 2 arguments, and 1 are given"),
        ({"actions": [action(routine=True)]}, "nobody chooses"),
        ({"actions": [action(name="hold")]}, "reserved"),
        ({"targets": []}, "at least 1"),
    ],
)
def test_a_malformed_policy_is_refused_with_the_cause(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        meter_policy(**change)


def test_the_deepest_policy_allowed_can_be_evaluated():
    depth = MAX_DEPTH // 2 - 1
    policy = Policy.model_validate_json(meter_policy(derived=chain_of_values(depth)).model_dump_json())
    assert Situation(policy, TableReadings({})).value("v0") == (-1) ** depth


def test_a_value_is_read_once_and_only_if_it_is_reached():
    readings = TableReadings({"level()": 4, "busy()": 0})
    assert Situation(meter_policy(), readings).evaluate("level + level or busy") == 8
    assert readings.asked == ["level()"]


@pytest.mark.parametrize(
    ("level", "chosen", "complaint"),
    [
        (0, {"amount": 6}, "from 1 to 5, not 6"),
        (8, {"amount": 3}, "from 1 to 2, not 3"),
        (0, {}, "takes the parameters"),
        (0, {"amount": 1, "extra": 1}, "takes the parameters"),
        (10, {"amount": 1}, "guard"),
    ],
)
def test_no_call_is_made_outside_the_guard_and_the_bounds(level, chosen, complaint):
    policy = meter_policy()
    situation = Situation(policy, TableReadings({"level()": level, "nextRequestId()": 0}))
    with pytest.raises(PolicyError, match=complaint):
        situation.calldata(policy.actions[0], chosen)
