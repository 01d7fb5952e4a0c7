"""The codecs of a runtime's outer enums: a pallet's index, then one of its calls or events."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from satsuma_pallets.frame.calls import CallSpec, RuntimeCall
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.primitives import codec
from satsuma_pallets.primitives.codec import Arm, Codec, DecodeError, VariantShape
from satsuma_pallets.primitives.scale import Codecs, docs_of

MAX_CALL_DEPTH = 8
MAX_NESTED_CALLS = 16_384
"""In one outermost call. Decoding comes before the signature is checked, so nobody pays for it."""


@dataclass(frozen=True)
class PalletEnums:
    """None where the pallet declares nothing of the kind."""

    calls: Codec[Any] | None
    events: Codec[Any] | None
    errors: Codec[Any] | None


class OuterEnum:
    """A codec that can be used before its variants are known, since a call may hold other calls."""

    def __init__(self, path: str) -> None:
        self._depth = 0
        self._nested = 0
        self.codec: Codec[Any] = Codec(self._encode, self._read, VariantShape([]), path)

    def fill(self, members: Iterable[tuple[Pallet, Codec[Any]]], owner: Callable[[Any], Hashable]) -> None:
        arms = [Arm(pallet.index, pallet.name, pallet, codec.wrapper(inner)) for pallet, inner in members]
        self._filled = codec.enumeration(arms, owner, self.codec.path)
        self.codec.shape = self._filled.shape

    def _encode(self, value: Any) -> bytes:
        return self._filled.encode(value)

    def _read(self, data: bytes, position: int) -> tuple[Any, int]:
        if self._depth >= MAX_CALL_DEPTH:
            raise DecodeError(f"calls are nested more than {MAX_CALL_DEPTH} deep")
        self._nested = self._nested + 1 if self._depth else 0
        if self._nested > MAX_NESTED_CALLS:
            raise DecodeError(f"a call holds more than {MAX_NESTED_CALLS} others")
        self._depth += 1
        try:
            return self._filled.read(data, position)
        finally:
            self._depth -= 1


def pallet_enums(pallet: Pallet, codecs: Codecs) -> PalletEnums:
    crate = "frame_system" if pallet.name == "System" else f"pallet_{pallet.name.lower()}"

    def enum(kind: str, arms: list[Arm], select: Callable[[Any], Hashable]) -> Codec[Any] | None:
        return codec.enumeration(arms, select, f"{crate}::pallet::{kind}", docs_of(pallet)) if arms else None

    calls = [
        Arm(spec.index, spec.name, spec, _call_body(spec, codecs), docs_of(spec.method))
        for spec in pallet.declared_calls
    ]
    events = [
        Arm(index, event.__name__, event, codecs.body(event), docs_of(event))
        for index, event in enumerate(pallet.declared_events)
    ]
    errors = [
        Arm(each.index, each.name, each, codec.constant(each), each.docs) for each in pallet.declared_errors
    ]
    return PalletEnums(
        enum("Call", calls, lambda call: call.spec),
        enum("Event", events, type),
        enum("Error", errors, lambda error: error),
    )


def _call_body(spec: CallSpec, codecs: Codecs) -> Codec[RuntimeCall]:
    return codec.composite(
        codecs.fields(spec.parameters), partial(_make_call, spec), lambda call: call.arguments
    )


def _make_call(spec: CallSpec, *arguments: Any) -> RuntimeCall:
    return RuntimeCall(spec, arguments)
