"""The validator set: the one place from which Aura and Grandpa get their keys."""

from dataclasses import field
from typing import Annotated

from satsuma_pallets.aura import Aura
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Value
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.primitives.types import AccountId, Bytes32, MaxLen, Record

MAX_VALIDATORS = 100


class Validator(Record):
    """A validator's account is its Aura key."""

    aura: AccountId
    grandpa: Bytes32


class Session(Pallet):
    """The validators. Clients name a block's author from this list and the block's slot."""

    class Genesis(Record):
        validators: Annotated[list[Validator], MaxLen(MAX_VALIDATORS)] = field(default_factory=list)

    validators = Value[list[AccountId]]("The validators, in the order in which they author.", default=[])

    def on_genesis(self, genesis: Genesis) -> None:
        authors = [validator.aura for validator in genesis.validators]
        voters = [validator.grandpa for validator in genesis.validators]
        if len(set(authors)) < len(authors) or len(set(voters)) < len(voters):
            raise ValueError("two validators share a key")
        self.validators.put(authors)
        self.runtime[Aura].authorities.put(authors)
        self.runtime[Grandpa].authorities.put([(voter, 1) for voter in voters])
