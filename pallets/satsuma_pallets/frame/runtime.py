"""A runtime: a list of pallets, working on one state at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from satsuma_pallets.frame.calls import RuntimeCall
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.outer import OuterEnum, pallet_enums
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.state import State
from satsuma_pallets.frame.version import SPEC_VERSION, RuntimeVersion
from satsuma_pallets.primitives.codec import Codec
from satsuma_pallets.primitives.scale import Codecs

P = TypeVar("P")


class Runtime:
    """Hooks run in the order of `pallets`. One runtime belongs to one thread."""

    state: State

    def __init__(
        self, name: str, pallets: Sequence[tuple[int, type[Pallet]]], spec_version: int = SPEC_VERSION
    ) -> None:
        self.name = name
        self.version = RuntimeVersion.of(name, spec_version)
        self.codecs = Codecs()
        calls, events = OuterEnum(f"{name}_runtime::RuntimeCall"), OuterEnum(f"{name}_runtime::RuntimeEvent")
        self.call_codec: Codec[RuntimeCall] = calls.codec
        self.codecs.define(RuntimeCall, calls.codec)
        self.codecs.define(Event, events.codec)

        self.pallets = [kind(self, index) for index, kind in pallets]
        self._by_class: dict[type, Any] = {type(pallet): pallet for pallet in self.pallets}
        self._specs = {spec.method: spec for pallet in self.pallets for spec in pallet.declared_calls}

        self.enums = {pallet: pallet_enums(pallet, self.codecs) for pallet in self.pallets}
        emitters = {event: pallet for pallet in self.pallets for event in pallet.declared_events}
        calls.fill(((p, e.calls) for p, e in self.enums.items() if e.calls), lambda call: call.spec.pallet)
        events.fill(((p, e.events) for p, e in self.enums.items() if e.events), lambda e: emitters[type(e)])

    def __getitem__(self, kind: type[P]) -> P:
        pallet: P = self._by_class[kind]
        return pallet

    def implementing(self, kind: type[P]) -> list[P]:
        """The pallets that subclass `kind`: how one pallet reaches others that it cannot import."""
        return [pallet for pallet in self.pallets if isinstance(pallet, kind)]

    @contextmanager
    def on(self, state: State) -> Iterator[State]:
        """Let the pallets read and write `state` for a while."""
        outer = vars(self).get("state")
        self.state = state
        try:
            yield state
        finally:
            if outer is None:
                del self.state
            else:
                self.state = outer

    def initialize(self) -> None:
        for pallet in self.pallets:
            pallet.on_initialize()

    def finalize(self) -> None:
        for pallet in self.pallets:
            pallet.on_finalize()

    def call(self, method: Callable[..., bytes | None], *arguments: Any, **named: Any) -> RuntimeCall:
        """Build a call: `runtime.call(System.remark, remark=b"hello")`."""
        spec = self._specs[method]
        rest = list(spec.parameters)[len(arguments) :]
        if set(rest) != set(named) or len(arguments) > len(spec.parameters):
            raise TypeError(f"{spec} takes {', '.join(spec.parameters) or 'no arguments'}")
        return RuntimeCall(spec, (*arguments, *(named[name] for name in rest)))

    def dispatch(self, call: RuntimeCall, origin: Origin) -> bytes | None:
        """Run a call, all or nothing. It fails by raising `DispatchError`."""
        state, spec = self.state, call.spec
        checkpoint = state.checkpoint()
        try:
            return spec.method(spec.pallet, origin, *call.arguments)
        except BaseException:
            state.rollback(checkpoint)
            raise
