"""The document that an attestation names: all that later builds and other roles know of a deployment."""

from typing import Self

from pydantic import model_validator

from satsuma_agents.building.abi import Entry
from satsuma_agents.building.plan import Initializer, SetupCall, Step
from satsuma_agents.building.records import Address, ChainName, Document, Record
from satsuma_agents.building.slither import Finding
from satsuma_agents.charter import Product
from satsuma_agents.roles.security_reviewer import Review


class ReleasedContract(Record):
    name: str
    chain: ChainName
    address: Address
    abi: list[Entry]


class Release(Document):
    """An attested build. With the charter, it is enough to compile the same code to the same addresses."""

    component: str
    builder: str
    product: Product
    generation: int
    contracts: list[ReleasedContract]
    tests_passed: int
    conformance_passed: int
    static_analysis: list[Finding]
    reviewer: str
    review: Review

    @model_validator(mode="after")
    def _contracts_are_the_plans(self) -> Self:
        if [each.name for each in self.contracts] != [step.name for step in self.product.plan.steps]:
            raise ValueError("the release's contracts are not the steps of its plan")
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
                f"\n{self.tests_passed} of the builder's tests and {self.conformance_passed} conformance "
                "tests passed, and none failed. Slither found nothing of High impact.",
                f"\nSecurity review by {self.reviewer}: {self.review.summary}",
                *(f"- {each.severity}, {each.location}: {each.problem}" for each in self.review.concerns),
                f"\nOperating manual:\n{self.product.manual}",
            ]
        )

    def _deployed(self, step: Step) -> str:
        made = f"{step.contract}({', '.join(step.arguments)})"
        if step.initializer:
            made += f" behind a proxy, with {_call(step.initializer)}"
        place = f"on {step.chain} at {self.contract(step.name).address}"
        power = "governed" if step.governed else "no admin"
        return f"- {step.name} {place}: {made}; {power}; change path {step.change_path}."


def _call(call: Initializer | SetupCall) -> str:
    return f"{call.function}({', '.join(call.arguments)})"
