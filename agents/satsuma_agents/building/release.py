"""The document that an attestation names: all that later builds and other roles know of a deployment."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from satsuma_agents.building.abi import Entry
from satsuma_agents.building.lessons import Lesson
from satsuma_agents.building.plan import FixPath, Initializer, SetupCall, Step
from satsuma_agents.building.records import Address, ChainName, Document, Hex, Record
from satsuma_agents.building.slither import Finding
from satsuma_agents.charter import Product
from satsuma_agents.roles.security_reviewer import Review

TAKEOVER = "takeover"
"""In place of a builder's name, for code that the charter supplied and no gate judged."""


class ReleasedContract(Record):
    name: str
    chain: ChainName
    address: Address
    abi: list[Entry]
    compiled: Hex
    """The hash of its code as the compiler gave it, before the constructor filled in any immutables."""


class Change(Record):
    """How a fix's release follows the one before it."""

    issue: int
    path: FixPath
    replaced: list[str]
    """The steps that have new code. The others are the contracts that were there."""


class Release(Document):
    """An attested build. With the charter, it is enough to compile the same code."""

    component: str
    builder: str
    product: Product
    generation: int
    contracts: list[ReleasedContract]
    tests_passed: int
    conformance_passed: int
    static_analysis: list[Finding]
    reviewer: str | None
    review: Review | None
    """None for a takeover."""
    change: Change | None = None
    lessons: list[Lesson] = Field(default=[])
    """From this product's fixes, and the last from this one. Their tests gate the next."""

    @model_validator(mode="after")
    def _contracts_are_the_plans(self) -> Self:
        if [each.name for each in self.contracts] != [step.name for step in self.product.plan.steps]:
            raise ValueError("the release's contracts are not the steps of its plan")
        if self.change and not self.lessons:
            raise ValueError("a fix's release carries the tests that reproduce its issue")
        return self

    def contract(self, name: str) -> ReleasedContract:
        return {contract.name: contract for contract in self.contracts}[name]

    def digest(self) -> str:
        """The plan, the gates' results and the manual in words, without sources or ABIs."""
        plan = self.product.plan
        return "\n".join(
            [
                f"Release of {self.component}, built by {self.builder}.",
                *map(self._deployed, plan.steps),
                *(f"- Setup call: {call.step}.{_call(call)}." for call in plan.setup),
                *self._evidence(),
                f"\nOperating manual:\n{self.product.manual}",
            ]
        )

    def _evidence(self) -> Iterator[str]:
        if self.review is None:
            yield "\nThis is the charter's own code, taken over as it is. No test or review has judged it."
            return
        if change := self.change:
            yield (
                f"\nIt mends issue {change.issue} by {change.path}, and replaces only "
                f"{', '.join(change.replaced)}. These tests fail on the deployed release, and pass on this: "
                f"{', '.join(self.lessons[-1].tests)}."
            )
        yield (
            f"\n{self.tests_passed} of the builder's tests and {self.conformance_passed} conformance "
            "tests passed, and none failed. Slither found nothing of High impact."
        )
        yield f"\nSecurity review by {self.reviewer}: {self.review.summary}"
        yield from (f"- {each.severity}, {each.location}: {each.problem}" for each in self.review.concerns)

    def _deployed(self, step: Step) -> str:
        made = f"{step.contract}({', '.join(step.arguments)})"
        if step.initializer:
            made += f" behind a proxy, with {_call(step.initializer)}"
        place = f"on {step.chain} at {self.contract(step.name).address}"
        power = "governed" if step.governed else "no admin"
        return f"- {step.name} {place}: {made}; {power}; change path {step.change_path}."


def _call(call: Initializer | SetupCall) -> str:
    return f"{call.function}({', '.join(call.arguments)})"
