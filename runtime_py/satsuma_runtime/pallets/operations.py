"""The Operations pallet: standing activities, each under a policy, a mandate and a budget."""

from dataclasses import dataclass
from enum import StrEnum

from satsuma_runtime.addresses import Hash
from satsuma_runtime.pallets.facade import Facade
from satsuma_runtime.pallets.views import Bounds
from satsuma_runtime.values import Call, Head


class OperationState(StrEnum):
    ACTIVE = "Active"
    PAUSED = "Paused"
    RETIRED = "Retired"


class PauseCause(StrEnum):
    GUARDIAN = "Guardian"
    VOTE = "Vote"
    REVIEW = "Review"
    RETIRING = "Retiring"


class Basis(StrEnum):
    """The reading once the operator has closed, that at each period's end, or the rise during a period."""

    AT_CLOSE = "AtClose"
    LEVEL = "Level"
    GROWTH = "Growth"


@dataclass(frozen=True)
class OwnKpi:
    """A view of the mandate, which the chain reads at each end of a period."""

    name: str
    input: bytes


@dataclass(frozen=True)
class Target:
    """The KPI, less `excluding`, and in basis points of `out_of`. All three are taken on one basis."""

    kpi: str
    basis: Basis
    bounds: Bounds
    excluding: str | None = None
    out_of: str | None = None


@dataclass(frozen=True)
class Policy:
    """The policy's document, the only functions of the mandate that it may call, and what it is judged by.

    `in_flight` is a view of the mandate that reads zero once all the operator's work has settled.
    """

    document: Hash
    selectors: tuple[bytes, ...]
    targets: tuple[Target, ...] = ()
    kpis: tuple[OwnKpi, ...] = ()
    in_flight: bytes | None = None


@dataclass(frozen=True)
class Terms:
    name: str
    uses: tuple[str, ...]
    key_results: tuple[str, ...]
    mandate_claim: str
    mandate_contract: str
    review_period_s: int


@dataclass(frozen=True)
class Operation:
    """`closed` and `need` are documents: the operator's reason for stopping, and a request to be reviewed."""

    terms: Terms
    state: OperationState
    opened_s: int
    policy: Policy
    policy_version: int
    policy_since_s: int
    pauses: tuple[PauseCause, ...]
    decisions: int
    journal: Hash
    closed: Hash | None
    need: Hash | None


class Operations(Facade):
    def operation(self, operation: int, at: Head | None = None) -> Operation | None:
        return self._optional(Operation, "Operations", operation, at=at)

    def operations(self, at: Head | None = None) -> dict[int, Operation]:
        return self._numbered(Operation, "Operations", "OperationCount", at)

    def live(self, at: Head | None = None) -> dict[int, Operation]:
        """The operations that are not retired."""
        return self._listed(Operation, "Operations", "Live", at)

    def decision_cost(self, at: Head | None = None) -> int:
        return self._constant("DecisionCost", at)

    @classmethod
    def open(cls, terms: Terms, policy: Policy, budget: int) -> Call:
        """By vote."""
        return cls._call("open", terms=terms, policy=policy, budget=budget)

    @classmethod
    def amend(cls, operation: int, replaces: int, policy: Policy) -> Call:
        """By vote: replace version `replaces` of the policy."""
        return cls._call("amend", operation=operation, replaces=replaces, policy=policy)

    @classmethod
    def pause(cls, operation: int) -> Call:
        """By vote."""
        return cls._call("pause", operation=operation)

    @classmethod
    def resume(cls, operation: int) -> Call:
        """By vote: lift the guardian's halt or a voted pause."""
        return cls._call("resume", operation=operation)

    @classmethod
    def retire(cls, operation: int) -> Call:
        """By vote, unless its operator has closed it: then its final review retires it."""
        return cls._call("retire", operation=operation)

    @classmethod
    def halt(cls, operation: int) -> Call:
        """By the guardian: pause at once."""
        return cls._call("halt", operation=operation)

    @classmethod
    def act(cls, operation: int, policy_version: int, input: bytes, reasoning: Hash) -> Call:
        """By the operator: call the mandate, or hold if `input` is empty. `reasoning` must be published."""
        return cls._call(
            "act", operation=operation, policy_version=policy_version, input=input, reasoning=reasoning
        )

    @classmethod
    def close(cls, operation: int, reason: Hash) -> Call:
        """By the operator."""
        return cls._call("close", operation=operation, reason=reason)

    @classmethod
    def file_need(cls, operation: int, need: Hash) -> Call:
        """By the operator."""
        return cls._call("file_need", operation=operation, need=need)
