"""The validator set: the one place from which Aura and Grandpa get their keys."""

from dataclasses import field
from typing import Annotated

from satsuma_pallets.aura import Aura
from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import OptionalValue, Value
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.primitives.types import U32, AccountId, Bytes32, MaxLen, Record

MAX_VALIDATORS = 100


class Validator(Record):
    """A validator's account is its Aura key."""

    aura: AccountId
    grandpa: Bytes32


Validators = Annotated[list[Validator], MaxLen(MAX_VALIDATORS)]


class Session(Pallet):
    """The validators. Clients name a block's author from this list and the block's slot.

    A chain whose validators nobody runs makes no more blocks, and nothing on chain can undo that.
    """

    class Genesis(Record):
        validators: Validators = field(default_factory=list)

    validators = Value[list[AccountId]]("The validators, in the order in which they author.", default=[])
    current_index = Value[U32]("How many times the validators have changed.", default=0)
    queued = OptionalValue[Validators]("The validators that take over when the current block ends.")

    class NewSession(Event):
        """Other validators make the next block."""

        session_index: U32

    NoValidators = Error("A chain needs at least one validator.")
    DuplicatedKey = Error("Two validators share a key.")

    @call(weight=200_000)
    def set_validators(self, origin: Origin, validators: Validators) -> None:
        """Hand the chain to these validators from the next block on. Only root may."""
        origin.ensure_root()
        if not validators:
            raise self.NoValidators()
        self._ensure_distinct(validators)
        self.queued.put(validators)

    def on_genesis(self, genesis: Genesis) -> None:
        self._ensure_distinct(genesis.validators)
        self._seat(genesis.validators)

    def on_finalize(self) -> None:
        validators = self.queued.get()
        if validators is not None:
            self.queued.remove()
            self._seat(validators)
            self.runtime[Aura].announce()
            self.runtime[Grandpa].announce()
            self.current_index.put(index := self.current_index.get() + 1)
            self.emit(self.NewSession(index))

    def _ensure_distinct(self, validators: Validators) -> None:
        for keys in ({each.aura for each in validators}, {each.grandpa for each in validators}):
            if len(keys) < len(validators):
                raise self.DuplicatedKey("two validators share a key")

    def _seat(self, validators: Validators) -> None:
        authors = [each.aura for each in validators]
        self.validators.put(authors)
        self.runtime[Aura].authorities.put(authors)
        self.runtime[Grandpa].authorities.put([(each.grandpa, 1) for each in validators])
