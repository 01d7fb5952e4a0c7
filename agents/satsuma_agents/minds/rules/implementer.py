"""Rules write no code. They apply what a tool has written, once."""

from satsuma_agents.roles.nightly.implementer import Implementation, ImplementationBrief


def answer(brief: ImplementationBrief) -> Implementation:
    if brief.tool_patch is None or brief.refusals:
        summary = "No tool has a patch that works, and writing one needs a model: use --mind claude."
        return Implementation(summary=summary, approach="give up", write=[], delete=[])
    return Implementation(
        summary="The tool's own patch.", approach="apply the tool's patch", write=[], delete=[]
    )
