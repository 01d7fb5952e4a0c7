"""A checklist over the sources, the plan and Slither's findings. It does not understand the code."""

import re
from collections.abc import Iterator

from satsuma_agents.building.imports import code_only
from satsuma_agents.building.plan import Plan
from satsuma_agents.roles.security_reviewer import Concern, Review, ReviewBrief

_MAX_CONCERNS = 30
_ADDRESS = re.compile(r"\b0x(?!0{32})[0-9a-fA-F]{40}\b")  # The lowest addresses are precompiles.
_HAZARDS = (
    (r"\btx\s*\.\s*origin\b", "tx.origin lets any contract that a key calls act as it.", "Use msg.sender."),
    (r"\bselfdestruct\b", "selfdestruct sends away the contract's balance.", "Remove it."),
    (
        r"(?i)delegatecall",
        "delegatecall gives other code this contract's storage.",
        "Use the supplied proxy.",
    ),
    (_ADDRESS.pattern, "An address in the source could be anyone's key.", "Take a reference from the plan."),
)


def answer(brief: ReviewBrief) -> Review:
    code = {file.path: code_only(file.content) for file in brief.build.files}
    concerns = list(_in_sources(code))
    if brief.build.plan:
        concerns += _in_plan(brief, brief.build.plan, "\n".join(code.values()))
    concerns += [
        Concern(
            severity="medium" if finding.confidence == "High" else "low",
            location=f"Slither: {finding.detector}",
            problem=finding.description.partition("\n")[0],
            remedy="Unconfirmed: have a model or a person judge it.",
        )
        for finding in brief.static_analysis
        if finding.impact == "Medium"
    ]
    return Review(
        files_read=list(code),
        summary=(
            f"This is a checklist, not a model's review. It searched {len(code)} files for tx.origin, "
            "selfdestruct, delegatecall and fixed addresses, checked the plan's addresses, proxies and "
            f"custody, and passed on the Medium ones of Slither's {len(brief.static_analysis)} findings. "
            "It cannot judge the logic."
        ),
        concerns=concerns[:_MAX_CONCERNS],
    )


def _in_sources(code: dict[str, str]) -> Iterator[Concern]:
    for path, text in code.items():
        for pattern, problem, remedy in _HAZARDS:
            if found := re.search(pattern, text):
                line = text.count("\n", 0, found.start()) + 1
                yield _blocking(f"{path}:{line}", problem, remedy)


def _in_plan(brief: ReviewBrief, plan: Plan, code: str) -> Iterator[Concern]:
    custodians = {
        each.name for claim in brief.commission.provides for each in claim.contracts if each.custody
    }
    for step in plan.steps:
        where = f"step {step.name}"
        arguments = step.all_arguments
        arguments += [each for call in plan.setup if call.step == step.name for each in call.arguments]
        if any(map(_ADDRESS.fullmatch, arguments)):
            yield _blocking(where, "An address in the plan could be anyone's key.", "Use a reference.")
        if step.initializer and "_disableInitializers" not in code:
            problem = "Anyone can initialise the implementation behind the proxy."
            yield _blocking(where, problem, "Call _disableInitializers() in its constructor.")
        if step.name in custodians and step.change_path not in ("upgradeable", "migratable"):
            problem = "It will hold the treasury's funds, and a defect in it could not be mended."
            yield _blocking(where, problem, "Make it upgradeable or migratable.")


def _blocking(location: str, problem: str, remedy: str) -> Concern:
    return Concern(severity="high", location=location, problem=problem, remedy=remedy)
