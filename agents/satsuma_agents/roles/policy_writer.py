"""The policy writer: turns the case for an operation into the policy that its operator obeys."""

from typing import Annotated

from pydantic import Field

from satsuma_agents.policy.document import Policy
from satsuma_agents.roles import UNTRUSTED, Form, Role, Untrusted
from satsuma_agents.roles.evidence import Evidence
from satsuma_agents.roles.situation import Measure


class Goal(Measure):
    selector: str
    """The first four bytes of the view call that the chain reads."""


class Readable(Form):
    name: str
    chain: str
    about: str


class Manual(Form):
    claims: list[str]
    interface: str
    """What root requires of these claims' contracts, as a conformance suite has checked."""
    manual: Untrusted
    """The builder's own account of them."""


class Amending(Form):
    in_force: Annotated[Policy | None, UNTRUSTED]
    """The policy to replace. Null if its document cannot be read."""
    change: Untrusted
    """What the review asked for, and the council approved."""
    evidence: Evidence


class PolicyBrief(Form):
    objective: str
    mission_brief: str
    purpose: Untrusted
    """The researcher's case for the operation."""
    key_results: list[Goal]
    """Those that the operation exists to move."""
    kpis: list[str]
    """What the chain measures already. A target may name these, and the policy's own KPIs."""
    ceilings: list[Measure]
    mandate: str
    """The contract that every action calls."""
    decisions: int
    """How many the budget pays for. Routine actions and holds count."""
    review_period_s: int
    funding: list[str]
    """What the treasury sends before the operation opens, in each token's smallest unit."""
    contracts: list[Readable]
    manuals: list[Manual]
    refusals: list[Untrusted]
    """Why each earlier policy was refused, oldest first."""
    last_refused: Annotated[Policy | None, UNTRUSTED]
    amending: Amending | None = None
    """Null for an operation's first policy."""


class PolicyAnswer(Form):
    policy: Policy
    explanation: str = Field(min_length=1, max_length=3_000)
    """For the council: how the policy reaches each target, what bounds its losses, and when it stops."""
    confidence: int = Field(ge=0, le=100)
    """In percent, that it meets its targets within the budget."""


def check(brief: PolicyBrief, answer: PolicyAnswer) -> None:
    targets = {target.kpi for target in answer.policy.targets}
    if missing := [goal.name for goal in brief.key_results if goal.name not in targets]:
        raise ValueError(f"no target covers the key results {', '.join(missing)}")
    if brief.amending and answer.policy == brief.amending.in_force:
        raise ValueError("this is the policy in force, unchanged")


POLICY_WRITER = Role(
    "policy_writer",
    PolicyBrief,
    PolicyAnswer,
    prompts=("system", "policy_writer"),
    check=check,
    max_tokens=32_000,
)
