"""The deploy plan: what a builder asks to have deployed, as data. Nothing in it runs on the host."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from satsuma_agents.building.records import ChainName, Identifier, Name, Record, require_distinct

MAX_STEPS = 8
MAX_SETUP_CALLS = 8
PREVIOUS = "previous."

ChangePath = Literal["stateless", "upgradeable", "migratable", "none"]
FixPath = Literal["redeploy", "upgrade", "migration"]
Arguments = Annotated[
    list[Annotated[str, StringConstraints(max_length=2048)]],
    Field(
        max_length=64,
        description="One string for each value: structs flattened in order, an array as its length and "
        "then its items. An address may be a reference such as @governance.",
    ),
]


class Initializer(Record):
    function: Identifier
    arguments: Arguments


class Step(Record):
    """One contract to create."""

    name: Name = Field(description="A claim's contract is the step of the same name.")
    chain: ChainName
    contract: Identifier = Field(description="The name of a contract under src/.")
    arguments: Arguments
    initializer: Initializer | None = Field(
        description="If given, the contract sits behind an ERC-1967 proxy whose constructor makes this call."
    )
    governed: bool = Field(
        description="True: admin() returns this chain's governance. False: the contract has no admin."
    )
    change_path: ChangePath

    @property
    def all_arguments(self) -> list[str]:
        return self.arguments + (self.initializer.arguments if self.initializer else [])


class SetupCall(Record):
    """A call that governance makes in the proposal that attests the deployment."""

    step: Name
    function: Identifier
    arguments: Arguments


class Plan(Record):
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
    setup: list[SetupCall] = Field(max_length=MAX_SETUP_CALLS)

    @property
    def names_previous(self) -> bool:
        """Whether it can be deployed as a successor."""
        arguments = [*(step.all_arguments for step in self.steps), *(call.arguments for call in self.setup)]
        return any(each.startswith(f"@{PREVIOUS}") for group in arguments for each in group)

    def step(self, name: str) -> Step:
        return {step.name: step for step in self.steps}[name]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [step.name for step in self.steps]
        require_distinct("step", names)
        for call in self.setup:
            if call.step not in names:
                raise ValueError(f"the setup call {call.function} names {call.step}, which is not a step")
        return self
