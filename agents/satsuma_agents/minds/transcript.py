"""Each call to a mind as a page that a person can read."""

import re
from pathlib import Path

from satsuma_agents.journal import Reply
from satsuma_agents.minds.question import Question


def write_transcript(folder: Path, call: int, mind: str, question: Question, reply: Reply) -> None:
    """Write `CALL-ROLE.md`, and the role's standing instructions once for each prompt hash."""
    role, tokens = question.role.name, reply.tokens
    instructions = f"prompts/{role}-{question.prompt_hash[:12]}.md"
    (folder / "prompts").mkdir(parents=True, exist_ok=True)
    if not (folder / instructions).exists():
        (folder / instructions).write_text(question.system + "\n", encoding="utf-8")
    page = [
        f"# Call {call}: {role}",
        f"- Mind: {mind}{f', repeating {reply.author}' if reply.author else ''}\n"
        f"- Prompt hash: [{question.prompt_hash}]({instructions})\n"
        f"- Brief hash: {question.brief_hash}\n"
        f"- Outcome: {reply.outcome}\n"
        f"- Tokens: {tokens.input} in, {tokens.output} out, "
        f"{tokens.cache_write} written to cache, {tokens.cache_read} read from cache\n"
        f"- Cost: ${reply.cost_usd:f}",
        *(["## Problem", _verbatim(reply.problem)] if reply.problem else []),
        *("## Prompt", _verbatim(question.prompt)),
        *("## Answer", _verbatim(reply.text)),
    ]
    (folder / f"{call:05}-{role}.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")


def _verbatim(text: str) -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}\n{text}\n{ticks}"
