"""Ethereum transactions: legacy, with an access list (EIP-2930), and with a fee cap (EIP-1559)."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from coincurve import PublicKey

from satsuma_pallets.evm import rlp
from satsuma_pallets.evm.addresses import create_address
from satsuma_pallets.evm.types import AccessList, Message
from satsuma_pallets.primitives.codec import Codec, DecodeError, blob
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.primitives.scale import Codecs

MAX_TRANSACTION_BYTES = 128 * 1024

_CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141


class Kind(IntEnum):
    Legacy = 0
    AccessList = 1
    FeeCap = 2


_INTENT, _SIGNATURE = ("gas", "to", "value", "input"), ("v", "r", "s")

_FIELDS = {
    Kind.Legacy: ("nonce", "max_fee", *_INTENT, *_SIGNATURE),
    Kind.AccessList: ("chain_id", "nonce", "max_fee", *_INTENT, "access_list", *_SIGNATURE),
    Kind.FeeCap: ("chain_id", "nonce", "max_tip", "max_fee", *_INTENT, "access_list", *_SIGNATURE),
}


@dataclass(frozen=True)
class Intent:
    """What a transaction asks for, signed or not. With no `to`, it deploys `input`."""

    to: bytes | None
    input: bytes
    value: int
    gas_limit: int
    access_list: AccessList

    @cached_property
    def intrinsic_gas(self) -> int:
        """The cost before any code runs."""
        zeros = self.input.count(0)
        data = 4 * zeros + 16 * (len(self.input) - zeros)
        creation = 32_000 + 2 * ((len(self.input) + 31) // 32) if self.to is None else 0
        return 21_000 + data + creation + sum(2400 + 1900 * len(slots) for _, slots in self.access_list)

    def message(self, sender: bytes, nonce: int, gas_price: int) -> Message:
        return Message(
            sender,
            self.to or create_address(sender, nonce),
            self.input,
            self.gas_limit - self.intrinsic_gas,
            self.value,
            creates=self.to is None,
            gas_price=gas_price,
            access_list=self.access_list,
        )


@dataclass(frozen=True)
class Transaction(Intent):
    """A signed transaction. In SCALE it is its raw bytes. `chain_id` is None if it was signed for none."""

    raw: bytes
    kind: Kind
    chain_id: int | None
    nonce: int
    max_tip: int
    max_fee: int
    v: int
    r: int
    s: int
    signed_hash: bytes

    @classmethod
    def __codec__(cls, codecs: Codecs) -> Codec["Transaction"]:
        raw = blob(MAX_TRANSACTION_BYTES)

        def read(data: bytes, position: int) -> tuple[Transaction, int]:
            encoded, end = raw.read(data, position)
            return decode_transaction(encoded), end

        return Codec(lambda transaction: raw.encode(transaction.raw), read, raw.shape)

    @cached_property
    def hash(self) -> bytes:
        return keccak_256(self.raw)

    @cached_property
    def sender(self) -> bytes | None:
        """None unless the signature is valid, and in the one form that EIP-2 allows."""
        parity = 1 - self.v % 2 if self.kind is Kind.Legacy else self.v
        if parity > 1 or self.s > _CURVE_ORDER // 2:
            return None
        signature = self.r.to_bytes(32) + self.s.to_bytes(32) + bytes([parity])
        try:
            key = PublicKey.from_signature_and_message(signature, self.signed_hash, hasher=None)
        except ValueError:
            return None
        return keccak_256(key.format(compressed=False)[1:])[12:]

    def gas_price(self, base_fee: int) -> int:
        return min(self.max_fee, base_fee + self.max_tip)


@lru_cache(maxsize=1)  # The RPC reads a transaction, and then at once the pool does.
def decode_transaction(raw: bytes) -> Transaction:
    """Raises `DecodeError`. It checks the form alone, and not the signature."""
    if not 0 < len(raw) <= MAX_TRANSACTION_BYTES:
        raise DecodeError(f"a transaction is 1 to {MAX_TRANSACTION_BYTES} bytes, not {len(raw)}")
    if raw[0] < 0xC0 and raw[0] not in (Kind.AccessList, Kind.FeeCap):
        raise DecodeError(f"transaction type {raw[0]} is not supported: use legacy, 1 or 2")
    kind, prefix = (Kind.Legacy, b"") if raw[0] >= 0xC0 else (Kind(raw[0]), raw[:1])
    items = rlp.decode(raw[len(prefix) :], max_depth=4)
    if not isinstance(items, list) or len(items) != len(_FIELDS[kind]):
        raise DecodeError(f"expected an RLP list of {', '.join(_FIELDS[kind])}")

    fields = dict(zip(_FIELDS[kind], items, strict=True))
    signed, v = items[:-3], _integer(fields["v"], 9)
    chain_id: int | None
    if kind is not Kind.Legacy:
        chain_id = _integer(fields["chain_id"], 8)
    elif v >= 35:  # EIP-155
        chain_id = (v - 35) // 2
        signed += [rlp.digits(chain_id), b"", b""]
    else:
        chain_id = None
    return Transaction(
        to=None if fields["to"] == b"" else _string(fields["to"], 20),
        input=_string(fields["input"]),
        value=_integer(fields["value"]),
        gas_limit=_integer(fields["gas"], 8),
        access_list=_access_list(fields.get("access_list", [])),
        raw=raw,
        kind=kind,
        chain_id=chain_id,
        nonce=_integer(fields["nonce"], 8),
        max_tip=_integer(fields.get("max_tip", fields["max_fee"])),
        max_fee=_integer(fields["max_fee"]),
        v=v,
        r=_integer(fields["r"]),
        s=_integer(fields["s"]),
        signed_hash=keccak_256(prefix + rlp.encode(signed)),
    )


def _string(item: object, size: int | None = None) -> bytes:
    if not isinstance(item, bytes) or size not in (None, len(item)):
        raise DecodeError(f"expected {size or 'a string of'} bytes in the transaction")
    return item


def _integer(item: object, max_bytes: int = 32) -> int:
    digits = _string(item)
    if len(digits) > max_bytes or digits.startswith(b"\x00"):
        raise DecodeError(f"expected an integer of at most {max_bytes} bytes, without leading zeros")
    return int.from_bytes(digits)


def _access_list(item: object) -> AccessList:
    if not isinstance(item, list):
        raise DecodeError("an access list is a list")
    return [_access(entry) for entry in item]


def _access(entry: object) -> tuple[bytes, list[int]]:
    match entry:
        case [address, [*slots]]:
            return _string(address, 20), [int.from_bytes(_string(slot, 32)) for slot in slots]
    raise DecodeError("an access list pairs each address with a list of slots")
