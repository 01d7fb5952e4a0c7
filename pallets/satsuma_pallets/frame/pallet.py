"""The base of every pallet."""

from typing import TYPE_CHECKING, Any, get_type_hints

from satsuma_pallets.frame.calls import CallSpec, RuntimeCall
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event, EventRecord
from satsuma_pallets.frame.storage import Constant, Declaration, Item
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError, Validity
from satsuma_pallets.primitives.types import Record

if TYPE_CHECKING:
    from satsuma_pallets.frame.runtime import Runtime


class Pallet:
    """One concern of a runtime. Declare, in this order: `Genesis`, constants, storage, events, errors,
    calls and hooks. Docstrings become metadata.
    """

    storage_version = 0
    """Raise it when stored values change their layout, and convert them in `migrate_to`."""

    class Genesis(Record):
        """The pallet's section of a chain spec."""

    def __init__(self, runtime: "Runtime", index: int) -> None:
        self.runtime = runtime
        self.index = index
        self.name = type(self).__name__
        self.declared_constants: list[Constant[Any]] = []
        self.declared_storage: list[Item] = []
        self.declared_events: list[type[Event]] = []
        self.declared_errors: list[Error] = []
        self.declared_calls: list[CallSpec] = []
        for attribute, member in vars(type(self)).items():
            self._declare(attribute, member)

    def on_genesis(self, genesis: Any) -> None:
        """Write the first state, from this pallet's `Genesis`."""

    def migrate_to(self, version: int) -> None:
        """Convert storage from the layout before `version`. It runs once, before any other hook sees it."""
        raise NotImplementedError(f"nothing migrates it to version {version}")

    def on_initialize(self) -> None:
        """Runs before a block's extrinsics. The block's time is not set yet."""

    def on_finalize(self) -> None:
        """Runs after a block's extrinsics. It must not fail, and its work must be bounded."""

    def validate_unsigned(self, call: RuntimeCall) -> Validity:
        """Admit one of this pallet's calls to the pool without a signature, and so without a fee."""
        raise TransactionValidityError(Invalid.Call, f"{call.spec} must be signed")

    def pre_dispatch(self, call: RuntimeCall) -> Validity:
        """Admit an unsigned call to a block. Override it where the call repeats every check itself."""
        return self.validate_unsigned(call)

    def refund(self, weight: int) -> None:
        """Hand back weight that the current call declared and did not use, and the fee for it."""
        self.runtime.state.refunded_weight += weight

    def emit(self, event: Event) -> None:
        state = self.runtime.state
        state.events.append(EventRecord(state.phase, event, []))

    def _declare(self, attribute: str, member: Any) -> None:
        if isinstance(member, Declaration):
            bound = member.bind(self.runtime, self.name, attribute)
            setattr(self, attribute, bound)
            if isinstance(bound, Constant):
                self.declared_constants.append(bound)
            elif isinstance(bound, Item):
                self.declared_storage.append(bound)
        elif isinstance(member, Error):
            error = member.bind(self.name, self.index, attribute, len(self.declared_errors))
            setattr(self, attribute, error)
            self.declared_errors.append(error)
        elif isinstance(member, type) and issubclass(member, Event):
            self.declared_events.append(member)
        elif hasattr(member, "call_weight"):
            hints = get_type_hints(member, include_extras=True)
            parameters = {name: hint for name, hint in hints.items() if name not in ("origin", "return")}
            index = len(self.declared_calls)
            self.declared_calls.append(CallSpec(self, index, member, parameters, member.call_weight))
