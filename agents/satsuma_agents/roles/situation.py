"""What the researcher and the seats are told about the chain."""

from typing import Literal

from satsuma_agents.roles import Form, Untrusted

Verdict = Literal["Met", "Missed", "TooLittleEvidence"]


class Measure(Form):
    name: str
    description: str
    claim: str | None
    """The claim whose contract the chain reads this from."""
    least: int | None
    most: int | None


class KeyResult(Measure):
    value: int | None
    """The chain's own reading. Null while it cannot be read."""
    met: bool


class LedgerContract(Form):
    name: str
    chain: Literal["satsuma", "tangerine"]
    address: str
    custody: bool
    """Whether the treasury's funds for the claim go to this contract."""


class LedgerClaim(Form):
    name: str
    status: Literal["Claimed", "Building", "Deployed"]
    proposal: int
    requires: list[str]
    contracts: list[LedgerContract]


class OpenReview(Form):
    review: int
    verdict: Verdict
    """The chain's own verdict on the period."""
    need: bool
    """Whether the operator had filed a need."""


class OperationSummary(Form):
    operation: int
    name: Untrusted
    state: Literal["Active", "Paused", "Retired"]
    uses: list[str]
    key_results: list[str]
    closed_because: Untrusted | None
    """Why its operator stopped, if it has."""
    open_review: OpenReview | None = None
    amendment_wanted: bool = False
    """Whether a review has asked for its present policy to be replaced."""


class Allowance(Form):
    """What root lets the treasury give to one claim of one token, in the token's smallest unit."""

    claim: str
    token: str
    cap: int
    funded: int


class Funds(Form):
    """Budgets are in compute units. Whatever a build or an operation does not spend comes back."""

    free_compute: int
    max_budget: int
    build_attempt_cost: int
    max_build_attempts: int
    decision_cost: int
    """What each of an operator's decisions costs."""
    allowances: list[Allowance]


class Situation(Form):
    objective: str
    mission_brief: str
    key_results: list[KeyResult]
    ceilings: list[Measure]
    ledger: list[LedgerClaim]
    operations: list[OperationSummary]
    treasury: Funds


class EarlierRefusal(Form):
    """A proposal that the council rejected, the guardian cancelled or the chain failed."""

    subject: str
    reason: Untrusted
