"""From an extrinsic's bytes to a checked transaction: the work that the pool does once."""

from dataclasses import dataclass

from satsuma_pallets.frame.calls import RuntimeCall
from satsuma_pallets.frame.limits import MAX_CALL_WEIGHT, MAX_EXTRINSIC_BYTES
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError, Validity
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.extrinsic import Context, Signing, signing_payload, split
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.system import System
from satsuma_pallets.transaction_payment import TransactionPayment


@dataclass(slots=True)
class Decoded:
    """An extrinsic that is well formed and could fit in a block. Nobody has checked its signature."""

    raw: bytes
    signing: Signing | None
    encoded_call: bytes
    call: RuntimeCall
    weight: int


@dataclass(slots=True)
class Signer:
    """What a verified signature agreed to."""

    account: bytes
    fee: int  # For the whole declared weight, with the tip.
    tip: int
    last_block: int | None


@dataclass(slots=True, eq=False)
class Transaction:
    """An extrinsic whose signature, if it has one, is good. A block checks its nonce and fee again."""

    raw: bytes
    call: RuntimeCall
    weight: int
    signer: Signer | None
    validity: Validity

    @property
    def hash(self) -> bytes:
        return blake2_256(self.raw)


def decode(runtime: Runtime, raw: bytes) -> Decoded:
    if len(raw) > MAX_EXTRINSIC_BYTES:
        detail = f"{len(raw)} bytes are more than an extrinsic's limit of {MAX_EXTRINSIC_BYTES}"
        raise TransactionValidityError(Invalid.ExhaustsResources, detail)
    try:
        signing, encoded_call = split(raw)
        call = runtime.call_codec.decode(encoded_call)
    except DecodeError as error:
        raise TransactionValidityError(Invalid.Call, f"the extrinsic does not decode: {error}") from None
    weight = call.weight
    if weight > MAX_CALL_WEIGHT:
        detail = f"a weight of {weight} gas is more than a call's limit of {MAX_CALL_WEIGHT}"
        raise TransactionValidityError(Invalid.ExhaustsResources, detail)
    return Decoded(raw, signing, encoded_call, call, weight)


def authenticate(runtime: Runtime, decoded: Decoded, parent: Header) -> Transaction:
    """Verify the signature for a child of `parent`. An unsigned extrinsic passes unexamined."""
    signing = decoded.signing
    if signing is None:
        return Transaction(decoded.raw, decoded.call, decoded.weight, None, Validity())

    terms, version = signing.terms, runtime.version
    birth = terms.era.birth(parent.number + 1)
    genesis_hash = _block_hash(runtime, parent, 0)
    birth_hash = _block_hash(runtime, parent, birth) if birth else genesis_hash
    context = Context(version.spec_version, version.transaction_version, genesis_hash, birth_hash)
    if not signing.signature.verify(signing_payload(decoded.encoded_call, terms, context), signing.account):
        detail = "the signature is wrong, or was made for another chain, runtime version or era"
        raise TransactionValidityError(Invalid.BadProof, detail)

    fee = runtime[TransactionPayment].inclusion_fee(decoded.weight, len(decoded.raw)).total + terms.tip
    lifetime = min(terms.era.period - 1, runtime[System].block_hash_count.value)
    signer = Signer(signing.account, fee, terms.tip, birth + lifetime if terms.era.period else None)
    validity = Validity(signing.account, terms.nonce, priority=terms.tip)
    return Transaction(decoded.raw, decoded.call, decoded.weight, signer, validity)


def stale(nonce: int, expected: int) -> TransactionValidityError:
    return TransactionValidityError(Invalid.Stale, f"nonce {nonce} is used; the account's next is {expected}")


def _block_hash(runtime: Runtime, parent: Header, number: int) -> bytes:
    """A block's state cannot hold its own hash, so the parent's comes from its header."""
    system = runtime[System]
    in_reach = number == 0 or parent.number - number < system.block_hash_count.value
    known = parent.hash if number == parent.number else system.block_hash.get(number)
    if known is None or not in_reach:
        detail = f"the extrinsic's era has ended, or begins at a block ({number}) that is not known"
        raise TransactionValidityError(Invalid.AncientBirthBlock, detail)
    return known
