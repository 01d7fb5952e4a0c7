"""Chains and requests, as ISMP encodes them and commits to them."""

from typing import Annotated, Any

from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.primitives.types import U64, Bytes4, Choice, MaxLen, Record

MAX_BODY_BYTES = 128 * 1024
MAX_KEYS = 64
MAX_KEY_BYTES = 256
NEVER = 0
"""As a timeout: the request does not expire."""

ModuleId = Annotated[bytes, MaxLen(32)]
"""8 bytes name a pallet, and 20 a contract."""
Body = Annotated[bytes, MaxLen(MAX_BODY_BYTES)]
StorageKey = Annotated[bytes, MaxLen(MAX_KEY_BYTES)]

POST_ABI = "(bytes,bytes,uint64,bytes,bytes,uint64,bytes)"
GET_ABI = "(bytes,bytes,uint64,bytes,uint64,bytes[],uint64,bytes)"
RESPONSE_ABI = f"({GET_ABI},(bytes,bytes)[])"


_SUBSTRATE = b"SUBSTRATE-"


class StateMachine(Choice, path="ismp::host::StateMachine"):
    """A chain. ISMP numbers six kinds; these runtimes can follow only a standalone Substrate chain."""

    @property
    def text(self) -> bytes:
        """The name that contracts and commitments use, such as `SUBSTRATE-tang`."""
        raise NotImplementedError

    @staticmethod
    def parse(text: bytes | str) -> "Substrate":
        raw = text.encode() if isinstance(text, str) else text
        if not raw.startswith(_SUBSTRATE) or len(raw) != len(_SUBSTRATE) + 4:
            raise ValueError(f"{raw[:64]!r} does not name a chain: write SUBSTRATE- and four characters")
        return Substrate(raw[-4:])

    def __str__(self) -> str:
        return self.text.decode(errors="replace")


class Substrate(StateMachine, index=3, unnamed=True):
    id: Bytes4

    @property
    def text(self) -> bytes:
        return _SUBSTRATE + self.id


class PostRequest(Record, path="ismp::router::PostRequest"):
    """Bytes from a module of one chain to a module of another."""

    source: StateMachine
    dest: StateMachine
    nonce: U64
    from_: ModuleId
    to: ModuleId
    timeout_timestamp: U64
    body: Body

    def abi_value(self) -> tuple[Any, ...]:
        chains = self.source.text, self.dest.text
        return *chains, self.nonce, self.from_, self.to, self.timeout_timestamp, self.body

    def commitment(self) -> bytes:
        return _commit(POST_ABI, self.abi_value())


class GetRequest(Record, path="ismp::router::GetRequest"):
    """A read of another chain's storage at one height. That chain takes no part."""

    source: StateMachine
    dest: StateMachine
    nonce: U64
    from_: ModuleId
    keys: Annotated[list[StorageKey], MaxLen(MAX_KEYS)]
    height: U64
    context: Body
    timeout_timestamp: U64

    def abi_value(self) -> tuple[Any, ...]:
        chains = self.source.text, self.dest.text
        return *chains, self.nonce, self.from_, self.timeout_timestamp, self.keys, self.height, self.context

    def commitment(self) -> bytes:
        return _commit(GET_ABI, self.abi_value())


class StorageValue(Record, path="ismp::router::StorageValue"):
    key: bytes
    value: bytes | None


class GetResponse(Record, path="ismp::router::GetResponse"):
    get: GetRequest
    values: list[StorageValue]

    def abi_value(self) -> tuple[Any, ...]:
        """Solidity cannot tell an absent value from an empty one."""
        return self.get.abi_value(), [(each.key, each.value or b"") for each in self.values]

    def commitment(self) -> bytes:
        return _commit(RESPONSE_ABI, self.abi_value())


class Request(Choice, path="ismp::router::Request"):
    """Either kind of request, as the node keeps and serves it."""


class Post(Request, unnamed=True):
    request: PostRequest


class Get(Request, unnamed=True):
    request: GetRequest


def expired(request: PostRequest | GetRequest, time_s: int) -> bool:
    """Delivery needs this to be false and a timeout needs it true, so no instant allows both."""
    return request.timeout_timestamp != NEVER and time_s >= request.timeout_timestamp


def _commit(abi_type: str, value: tuple[Any, ...]) -> bytes:
    from satsuma_pallets.evm import abi

    return keccak_256(abi.encode([abi_type], [value]))
