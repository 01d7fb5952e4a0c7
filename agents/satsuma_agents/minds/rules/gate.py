"""Rules cannot review code, so they pass only what a tool wrote."""

from satsuma_agents.roles.nightly.gate import GateBrief, GateReview


def answer(brief: GateBrief) -> GateReview:
    if brief.written_by_a_tool:
        return GateReview(explanation="It is exactly a tool's own patch, and is proven.", decision="approve")
    return GateReview(
        explanation="Rules cannot review a mind's code: use --role gate=claude.", decision="send back"
    )
