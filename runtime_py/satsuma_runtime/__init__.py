"""Typed Python bindings to a live chain, over RPC only. docs/bindings.md is the guide."""

from satsuma_runtime import abi
from satsuma_runtime.abi import Log
from satsuma_runtime.addresses import (
    AccountId,
    Address,
    Hash,
    account_of,
    address_of,
    blake2_256,
    checksum,
    create2_address,
    from_hex,
    from_ss58,
    keccak_256,
    keyless,
    to_hex,
    to_ss58,
)
from satsuma_runtime.chain import Chain
from satsuma_runtime.errors import (
    BadValue,
    ChainError,
    DispatchFailed,
    LinkDown,
    NotIncluded,
    Refused,
    Reverted,
    RpcError,
)
from satsuma_runtime.evm import Evm, logs_in
from satsuma_runtime.extrinsics import Block, Extrinsic, Receipt, Submission
from satsuma_runtime.keys import Key
from satsuma_runtime.rehearsal import (
    ROOT,
    Advance,
    Crossing,
    Deliver,
    Dispatch,
    Outcome,
    Stage,
    Step,
    rehearse_across,
)
from satsuma_runtime.signer import Signer
from satsuma_runtime.values import Call, Event, Fields, Head, Variant, convert, plain

__all__ = [
    "ROOT",
    "AccountId",
    "Address",
    "Advance",
    "BadValue",
    "Block",
    "Call",
    "Chain",
    "ChainError",
    "Crossing",
    "Deliver",
    "Dispatch",
    "DispatchFailed",
    "Event",
    "Evm",
    "Extrinsic",
    "Fields",
    "Hash",
    "Head",
    "Key",
    "LinkDown",
    "Log",
    "NotIncluded",
    "Outcome",
    "Receipt",
    "Refused",
    "Reverted",
    "RpcError",
    "Signer",
    "Stage",
    "Step",
    "Submission",
    "Variant",
    "abi",
    "account_of",
    "address_of",
    "blake2_256",
    "checksum",
    "convert",
    "create2_address",
    "from_hex",
    "from_ss58",
    "keccak_256",
    "keyless",
    "logs_in",
    "plain",
    "rehearse_across",
    "to_hex",
    "to_ss58",
]
