"""The claude mind, through the real SDK, against a server on loopback."""

import os
import socket
import sys
from decimal import Decimal

import anthropic
import pytest

from satsuma_agents.jobs import Jobs
from satsuma_agents.journal import Outcome, Tokens
from satsuma_agents.minds import Adviser, BudgetSpent, MindError, MindSettings, preflight
from satsuma_agents.minds.consultation import MAX_PAUSE_S
from satsuma_agents.roles import Form, all_roles
from tests.support import anthropic_server as api
from tests.support.minds import RIDDLE, SOLVER, YES, Riddle, Unwaited

# 1,000 in at $4, 300 out at $20, 200 written at $5 and 4,000 read at $0.40, each a million.
ONE_ANSWER_USD = Decimal("0.0126")
LIMITED = api.fails(429, "rate_limit_error", retry_after=5 * 3_600)


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("ANTHROPIC_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    server = api.AnthropicServer()
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path / "no-profiles"))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", api.KEY)
    yield server
    server.close()


def claude(folder, name="claude", **settings):
    jobs = Jobs()
    jobs.stopping = Unwaited()
    return Adviser(folder, jobs, MindSettings(name, **settings))


def test_a_streamed_answer_is_read_past_the_thinking_and_costed_exactly(server, tmp_path):
    server.script.append(api.answers(YES))
    adviser = claude(tmp_path)

    result = adviser.consult(SOLVER, RIDDLE)

    assert (result.answer.verdict, result.mind) == ("yes", "claude:claude-opus-5-5")
    (spending,) = adviser.journal.spending()
    assert (spending.role, spending.calls, spending.cost_usd) == ("solver", 1, ONE_ANSWER_USD)
    assert spending.tokens == Tokens(input=1_000, output=300, cache_write=200, cache_read=4_000)


def test_the_request_streams_caches_the_instructions_and_carries_model_and_effort(server, tmp_path):
    server.script.append(api.answers(YES))
    claude(tmp_path, "claude:haiku-4-5:high").consult(SOLVER, RIDDLE)

    (request,) = server.requests
    assert (request["model"], request["output_config"]["effort"]) == ("claude-haiku-4-5", "high")
    assert request["stream"]
    assert request["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert RIDDLE.question in request["messages"][0]["content"]
    assert RIDDLE.question not in request["system"][0]["text"]


def test_a_refusal_is_billed_and_is_neither_an_answer_nor_asked_again(server, tmp_path):
    server.script.append(api.answers(YES, "refusal", {"type": "refusal", "category": "cyber"}))

    results = [claude(tmp_path).consult(SOLVER, RIDDLE) for _ in range(2)]

    assert [result.outcome for result in results] == [Outcome.REFUSED] * 2
    assert "cyber" in results[0].reason
    assert claude(tmp_path).journal.spent_usd() == ONE_ANSWER_USD


@pytest.mark.parametrize(
    ("stop_reason", "told"), [("max_tokens", "cut off"), ("schema_enforcement_failed", "early")]
)
def test_an_unfinished_reply_is_discarded_even_if_it_parses(server, tmp_path, stop_reason, told):
    server.script += [api.answers(YES, stop_reason), api.answers('{"verdict": "no", "confidence": 1}')]
    adviser = claude(tmp_path)

    assert adviser.consult(SOLVER, RIDDLE).answer.verdict == "no"
    assert told in server.requests[1]["messages"][0]["content"]
    assert adviser.journal.spent_usd() == 2 * ONE_ANSWER_USD


def test_limits_and_overload_are_waited_out_without_using_up_attempts(server, tmp_path):
    overloaded_midway = api.streams(
        [*api.message_events(YES)[:7], api.error_body("overloaded_error", "busy")]
    )
    server.script += [
        api.fails(429, "rate_limit_error", retry_after=17),
        api.fails(529, "overloaded_error"),
        overloaded_midway,
        api.fails(500, "api_error"),
        api.answers(YES),
    ]
    adviser = claude(tmp_path)

    assert adviser.consult(SOLVER, RIDDLE).answer.verdict == "yes"
    assert adviser.jobs.stopping.pauses_s == [17, 2, 4, 8]
    assert all(request == server.requests[0] for request in server.requests)
    assert adviser.journal.spent_usd() == ONE_ANSWER_USD + Decimal("0.00662")


def test_a_limit_of_hours_loses_and_doubles_nothing(server, tmp_path):
    server.script += [LIMITED] * 36 + [api.answers(YES)]
    adviser = claude(tmp_path)

    answered = adviser.consult(SOLVER, RIDDLE)

    assert adviser.jobs.stopping.pauses_s == [MAX_PAUSE_S] * 36
    assert claude(tmp_path).consult(SOLVER, RIDDLE) == answered
    (spending,) = adviser.journal.spending()
    assert (spending.calls, spending.cost_usd, len(server.requests)) == (1, ONE_ANSWER_USD, 37)


def test_a_limit_that_outlasts_patience_ends_the_question_until_a_restart(server, tmp_path):
    server.script += [LIMITED] * 3 + [api.answers(YES)]

    assert claude(tmp_path, patience_s=500).consult(SOLVER, RIDDLE).outcome is Outcome.FAILED
    assert claude(tmp_path).consult(SOLVER, RIDDLE).answer.verdict == "yes"


def _limited_then_silent(handler):
    LIMITED(handler)
    handler.server.silent.set()


@pytest.mark.parametrize("stall", [_limited_then_silent, api.falls_silent])
def test_closing_ends_a_stalled_call_and_the_next_run_answers(server, tmp_path, stall):
    server.script += [stall, api.answers(YES)]
    jobs = Jobs()
    Adviser(tmp_path, jobs, MindSettings("claude")).ask(SOLVER, RIDDLE, 0)
    assert server.silent.wait(20)

    jobs.close()

    assert jobs.wait(10)
    assert claude(tmp_path).consult(SOLVER, RIDDLE).answer.verdict == "yes"


def test_a_stream_that_is_cut_counts_at_the_most_it_could_have_cost(server, tmp_path):
    server.script += [api.streams(api.message_events(YES)[:-2]), api.answers(YES)]
    adviser = claude(tmp_path)

    assert adviser.consult(SOLVER, RIDDLE).answer.verdict == "yes"
    assert adviser.journal.spent_usd() == ONE_ANSWER_USD + Decimal("0.2066")


def test_a_silent_server_is_given_up_on(server, tmp_path):
    server.script.append(api.falls_silent)
    assert "no answer came in 0.3 s" in claude(tmp_path, timeout_s=0.3).consult(SOLVER, RIDDLE).reason


def test_an_error_that_will_not_pass_is_reported_at_once(server, tmp_path):
    server.script.append(api.fails(402, "billing_error", "credit is too low"))
    adviser = claude(tmp_path)

    assert "credit is too low" in adviser.consult(SOLVER, RIDDLE).reason
    assert (adviser.journal.spent_usd(), adviser.jobs.stopping.pauses_s) == (0, [])


def test_the_cap_stops_a_call_that_could_pass_it_and_a_higher_cap_resumes(server, tmp_path):
    server.script += [api.answers(YES)] * 2
    other, cap = Riddle(question="And this?"), Decimal("0.22")
    claude(tmp_path, max_cost_usd=cap).consult(SOLVER, RIDDLE)

    restarted = claude(tmp_path, max_cost_usd=cap)
    with pytest.raises(BudgetSpent, match="--max-cost"):
        restarted.consult(SOLVER, other)

    assert len(server.requests) == 1
    assert restarted.consult(SOLVER, RIDDLE).answer.verdict == "yes"
    assert claude(tmp_path, max_cost_usd=Decimal(1)).consult(SOLVER, other).answer.verdict == "yes"


def test_preflight_passes_without_asking_for_a_message(server):
    preflight(MindSettings("claude"), ["solver"])
    assert server.requests == []


@pytest.mark.parametrize("response", [LIMITED, api.fails(404, "not_found_error", "no such route")])
def test_preflight_lets_a_limit_or_a_plain_gateway_through(server, response):
    server.count_tokens = response
    assert preflight(MindSettings("claude"), ["solver"]) is None


def test_preflight_fails_on_missing_credentials(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(MindError, match="credentials"):
        preflight(MindSettings("claude"), ["solver"])


def test_preflight_fails_on_a_wrong_key_without_showing_it(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-dummy")
    with pytest.raises(MindError, match="authentication_error") as refusal:
        preflight(MindSettings(roles={"solver": "claude"}), ["solver"])
    assert "another-dummy" not in str(refusal.value)


def test_preflight_fails_on_billing(server):
    server.count_tokens = api.fails(402, "billing_error", "credit is too low")
    with pytest.raises(MindError, match="credit is too low"):
        preflight(MindSettings("claude"), ["solver"])


def test_preflight_fails_on_a_model_that_the_api_lacks():
    with pytest.raises(MindError, match="not_found_error"):
        preflight(MindSettings("claude:opus-0", prices={"opus-0": "1/2"}), ["solver"])


def test_preflight_fails_when_the_api_is_out_of_reach(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(MindError, match="cannot reach"):
            preflight(MindSettings("claude"), ["solver"])


def test_preflight_fails_on_a_missing_package(monkeypatch):
    monkeypatch.delitem(sys.modules, "satsuma_agents.minds.claude", raising=False)
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(MindError, match="needs the package anthropic"):
        preflight(MindSettings("claude"), ["solver"])


def test_a_model_with_no_known_price_needs_one_from_the_user(server, tmp_path):
    with pytest.raises(MindError, match="--price claude-mythos-5-2="):
        preflight(MindSettings("claude:mythos-5-2"), ["solver"])

    server.script.append(api.answers(YES))
    adviser = claude(tmp_path, "claude:mythos-5-2", prices={"claude-mythos-5-2": "1/10/100/0.001"})
    adviser.consult(SOLVER, RIDDLE)
    assert adviser.journal.spent_usd() == Decimal("0.024004")


@pytest.mark.parametrize("role", all_roles().values(), ids=lambda role: role.name)
def test_every_answer_fits_structured_output(role):
    assert api.schema_problems(anthropic.transform_schema(role.answer)) == []


def test_the_schema_check_finds_mappings_and_recursion():
    class Tree(Form):
        labels: dict[str, int]
        branches: list["Tree"]

    assert sorted(api.schema_problems(anthropic.transform_schema(Tree))) == [
        "Labels has no fixed keys",
        "Tree is recursive",
    ]
