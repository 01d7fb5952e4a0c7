"""The mind that is a Claude model, through the Anthropic SDK."""

import asyncio
import json
from collections.abc import Collection
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from threading import Event
from typing import Literal, cast, get_args

import anthropic
import httpx2
from anthropic.types import Message, OutputConfigParam

from satsuma_agents.journal import Outcome, Reply, Tokens
from satsuma_agents.minds.mind import Mind, MindError
from satsuma_agents.minds.prices import model_id, price_of
from satsuma_agents.minds.question import Question
from satsuma_agents.minds.settings import MindSettings

Effort = Literal["low", "medium", "high", "xhigh", "max"]

DEFAULT_MODEL = "claude-opus-5-5"
PREFLIGHT_TIMEOUT_S = 15
POLL_S = 0.05
FRAMING_TOKENS = 2_000
"""Covers what the API adds to a request, such as its own instructions for structured output."""
PASSING_ERRORS = ("overloaded_error", "rate_limit_error", "api_error", "timeout_error")
"""Error events in mid-stream arrive under status 200, so only their type tells whether to ask again."""


class ClaudeMind(Mind):
    def __init__(self, model: str, effort: str, settings: MindSettings) -> None:
        if effort and effort not in get_args(Effort):
            raise MindError(f"{effort!r} is not an effort; use one of {', '.join(get_args(Effort))}")
        self._model = model_id(model) or DEFAULT_MODEL
        self._effort: OutputConfigParam = {"effort": cast(Effort, effort)} if effort else {}
        self._price = price_of(self._model, settings.prices)
        self._timeout_s = settings.timeout_s
        self.label = f"claude:{self._model}{effort and f':{effort}'}"

    def preflight(self, roles: Collection[str]) -> None:
        try:
            with anthropic.Anthropic(max_retries=0, timeout=PREFLIGHT_TIMEOUT_S) as client:
                if not (client.api_key or client.auth_token or client.credentials):
                    raise MindError("the claude mind has no credentials; set ANTHROPIC_API_KEY")
                # Counting tokens is free.
                client.messages.count_tokens(
                    model=self._model, messages=[{"role": "user", "content": "Hello."}]
                )
        except anthropic.APIStatusError as error:
            # A gateway may serve messages and nothing else.
            no_such_route = error.status_code in (404, 405) and self._model not in _said(error)
            if not (no_such_route or _will_pass(error)):
                raise MindError(
                    f"the Anthropic API refused {self._model} ({_said(error)}); "
                    "check ANTHROPIC_API_KEY, its billing and the model's name"
                ) from error
        except anthropic.APIConnectionError as error:
            raise MindError(
                f"cannot reach the Anthropic API at {error.request.url.host}; "
                "check the network and ANTHROPIC_BASE_URL"
            ) from error
        except anthropic.AnthropicError as error:
            raise MindError(f"the claude mind cannot use its credentials: {_said(error)}") from error

    def worst_cost_usd(self, question: Question) -> Decimal:
        # No token is shorter than a byte.
        sent = question.system + question.prompt + json.dumps(self._output_config(question))
        return self._price.at_most(len(sent.encode()) + FRAMING_TOKENS, question.role.max_tokens)

    def reply(self, question: Question, stopping: Event) -> Reply:
        return asyncio.run(self._until_stopped(question, stopping))

    async def _until_stopped(self, question: Question, stopping: Event) -> Reply:
        """A task, unlike a blocking read, can be cancelled while the server is silent."""
        call = asyncio.create_task(self._call(question))
        while not call.done():
            if stopping.is_set():
                raise CancelledError
            await asyncio.wait([call], timeout=POLL_S)
        return call.result()

    async def _call(self, question: Question) -> Reply:
        message: Message | None = None
        try:
            # The caller retries: its waits can be interrupted, and it accounts for every attempt.
            async with (
                asyncio.timeout(self._timeout_s),
                anthropic.AsyncAnthropic(max_retries=0) as client,
                client.messages.stream(
                    model=self._model,
                    max_tokens=question.role.max_tokens,
                    system=[
                        {"type": "text", "text": question.system, "cache_control": {"type": "ephemeral"}}
                    ],
                    messages=[{"role": "user", "content": question.prompt}],
                    output_config=self._output_config(question),
                ) as stream,
            ):
                async for _ in stream:
                    message = stream.current_message_snapshot
        except anthropic.APIStatusError as error:
            outcome = Outcome.BUSY if _will_pass(error) else Outcome.FAILED
            reply = Reply(outcome, problem=_said(error), retry_after_s=_retry_after_s(error.response.headers))
            return reply if message is None else self._billed(reply, message)
        except TimeoutError:
            cut = Reply(Outcome.FAILED, problem=f"no answer came in {self._timeout_s:g} s")
        except (anthropic.APIConnectionError, httpx2.TransportError) as error:
            cut = Reply(Outcome.BUSY, problem=f"the connection failed: {type(error).__name__}")
        except anthropic.AnthropicError as error:
            cut = Reply(Outcome.FAILED, problem=_said(error))
        else:
            if message is None:
                return Reply(Outcome.FAILED, problem="the reply is not a stream of message events")
            if message.stop_reason is not None:
                return self._billed(_read(message), message)
            cut = Reply(Outcome.BUSY, problem="the stream ended early")
        # A stream that is cut off never reports what it produced, so the cap must assume the most.
        return cut if message is None else self._billed(cut, message, question.role.max_tokens)

    def _output_config(self, question: Question) -> OutputConfigParam:
        # The SDK's typed form would raise on a refusal or a truncation, and lose the reason and the usage.
        schema = anthropic.transform_schema(question.role.answer)
        return {**self._effort, "format": {"type": "json_schema", "schema": schema}}

    def _billed(self, reply: Reply, message: Message, assumed_output: int = 0) -> Reply:
        usage = message.usage
        tokens = Tokens(
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_creation_input_tokens or 0,
            usage.cache_read_input_tokens or 0,
        )
        billed = replace(tokens, output=max(tokens.output, assumed_output))
        return replace(reply, tokens=tokens, cost_usd=self._price.of(billed))


def _read(message: Message) -> Reply:
    text = "".join(block.text for block in message.content if block.type == "text")
    match message.stop_reason:
        case "end_turn":
            return Reply(Outcome.ANSWERED, text)
        case "refusal":
            category = message.stop_details and message.stop_details.category
            return Reply(Outcome.REFUSED, text, f"the model declined ({category or 'no category given'})")
        case "max_tokens" | "model_context_window_exceeded":
            return Reply(Outcome.INVALID, text, "the answer was cut off at the token limit; be briefer")
    return Reply(Outcome.INVALID, text, f"the answer stopped early ({message.stop_reason})")


def _will_pass(error: anthropic.APIStatusError) -> bool:
    return error.status_code in (408, 409, 429) or error.status_code >= 500 or error.type in PASSING_ERRORS


def _retry_after_s(headers: httpx2.Headers) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    return 0


def _said(error: anthropic.AnthropicError) -> str:
    match getattr(error, "body", None):
        case {"error": {"type": kind, "message": message}}:
            text = f"{kind}: {message}"
        case _:
            text = str(error)
    return " ".join(text.split())[:300]
