"""The version 4 extrinsic: a length, a version byte, a signature with its terms if signed, and a call."""

from dataclasses import dataclass
from typing import Annotated

from satsuma_pallets.primitives import codec
from satsuma_pallets.primitives.codec import Arm, Codec, DecodeError, Field, Variant, VariantShape
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.scale import UNBOUNDED, Codecs, codec_of
from satsuma_pallets.primitives.signatures import MultiSignature
from satsuma_pallets.primitives.types import (
    H256,
    U32,
    AccountId,
    Bytes32,
    Choice,
    Compact32,
    Compact128,
    Record,
)

VERSION = 4
_UNSIGNED, _SIGNED = bytes([VERSION]), bytes([0x80 | VERSION])
_LONGEST_UNHASHED_PAYLOAD = 256


def _address_codec() -> Codec[bytes]:
    account = codec_of(AccountId)
    arms = [Arm(0, "Id", "Id", codec.wrapper(account))]
    built: Codec[bytes] = codec.enumeration(arms, lambda _: "Id", "sp_runtime::multiaddress::MultiAddress")
    built.parameters = [Field("AccountId", account), Field("AccountIndex", codec_of(tuple[()]))]
    return built


MultiAddress = Annotated[bytes, _address_codec()]
"""An account, where clients send a `MultiAddress`. Of its variants, only `Id` exists here."""


def _extrinsic_codec() -> Codec[bytes]:
    body = codec_of(bytes)

    def read(data: bytes, position: int) -> tuple[bytes, int]:
        _, end = body.read(data, position)
        return data[position:end], end

    return Codec(bytes, read, body.shape)


Extrinsic = Annotated[bytes, _extrinsic_codec()]
"""A whole extrinsic as an argument. Its length is part of the value."""


@dataclass(frozen=True, slots=True)
class Era:
    """When an extrinsic is valid: for `period` blocks from a birth whose number is `phase` modulo `period`.

    The period is a power of two from 4 to 65,536, or zero for ever.
    """

    period: int = 0
    phase: int = 0

    def birth(self, number: int) -> int:
        """The latest birth that block `number` can descend from."""
        if not self.period:
            return 0
        return (max(number, self.phase) - self.phase) // self.period * self.period + self.phase

    @classmethod
    def __codec__(cls, codecs: Codecs) -> "Codec[Era]":
        mortal = [Variant(n, f"Mortal{n}", [Field(None, codec.uint(8))]) for n in range(1, 256)]
        shape = VariantShape([Variant(0, "Immortal"), *mortal])
        return Codec(_encode_era, _read_era, shape, "sp_runtime::generic::era::Era")


IMMORTAL = Era()


def _encode_era(era: Era) -> bytes:
    if not era.period:
        return b"\x00"
    steps = era.phase // max(era.period >> 12, 1)
    return codec.uint(16).encode(steps << 4 | era.period.bit_length() - 2)


def _read_era(data: bytes, position: int) -> tuple[Era, int]:
    if data[position : position + 1] == b"\x00":
        return IMMORTAL, position + 1
    packed, end = codec.uint(16).read(data, position)
    period = 2 << (packed & 15)
    phase = (packed >> 4) * max(period >> 12, 1)
    if period < 4 or phase >= period:
        raise DecodeError(f"no era has period {period} and phase {phase}")
    return Era(period, phase), end


class MetadataHashMode(Choice, path="frame_metadata_hash_extension::Mode"):
    """The runtime has no metadata hash, so a signature cannot cover one."""


class Disabled(MetadataHashMode):
    pass


class Terms(Record):
    """What a signer states beside the call."""

    era: Era
    nonce: Compact32
    tip: Compact128
    mode: MetadataHashMode


class Context(Record):
    """What a signature covers although the extrinsic does not carry it."""

    spec_version: U32
    transaction_version: U32
    genesis_hash: H256
    birth_hash: H256
    metadata_hash: Bytes32 | None = None


class Signing(Record):
    account: MultiAddress
    signature: MultiSignature
    terms: Terms


_OPAQUE = codec.blob(UNBOUNDED)
_SIGNING: Codec[Signing] = codec_of(Signing)
_TERMS: Codec[Terms] = codec_of(Terms)
_CONTEXT: Codec[Context] = codec_of(Context)


def join(signing: Signing | None, call: bytes) -> bytes:
    return _OPAQUE.encode(_UNSIGNED + call if signing is None else _SIGNED + _SIGNING.encode(signing) + call)


def split(extrinsic: bytes) -> tuple[Signing | None, bytes]:
    """The signature, if there is one, and the encoded call."""
    body = _OPAQUE.decode(extrinsic)
    if body.startswith(_SIGNED):
        signing, position = _SIGNING.read(body, 1)
        return signing, body[position:]
    if body.startswith(_UNSIGNED):
        return None, body[1:]
    raise DecodeError(f"only extrinsics of version {VERSION} are understood")


def signing_payload(call: bytes, terms: Terms, context: Context) -> bytes:
    payload = call + _TERMS.encode(terms) + _CONTEXT.encode(context)
    return blake2_256(payload) if len(payload) > _LONGEST_UNHASHED_PAYLOAD else payload
