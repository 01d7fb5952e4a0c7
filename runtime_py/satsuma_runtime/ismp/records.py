"""What a node says about ISMP. A chain is named as in `SUBSTRATE-tang`, and a timeout of 0 means never."""

from dataclasses import dataclass

from satsuma_runtime.addresses import Hash


@dataclass(frozen=True, slots=True)
class PostRequest:
    source: str
    dest: str
    nonce: int
    from_: bytes
    to: bytes
    timeout_timestamp: int
    body: bytes


@dataclass(frozen=True, slots=True)
class GetRequest:
    source: str
    dest: str
    nonce: int
    from_: bytes
    keys: tuple[bytes, ...]
    height: int
    context: bytes
    timeout_timestamp: int


Request = PostRequest | GetRequest


@dataclass(frozen=True, slots=True)
class Client:
    """One chain's light client of another. `usable_height` is its highest block past the challenge period."""

    height: int
    usable_height: int | None
    updated_at_s: int
    expires_at_s: int
    challenge_period_s: int
    unbonding_period_s: int
    frozen: bool


@dataclass(frozen=True, slots=True)
class Status:
    """A block, as a relayer sees it. `child_root` changes whenever the record of any request does."""

    host: str
    number: int
    hash: Hash
    time_s: int
    child_root: Hash
    client: Client | None


@dataclass(frozen=True, slots=True)
class Outstanding:
    """A request that its source has not seen settled. `height` is that of a GET, and None for a POST.

    `size` is in bytes. After a failed callback at the source, it waits until `retry_at_s`.
    """

    commitment: Hash
    nonce: int
    timeout_timestamp: int
    height: int | None
    size: int
    retry_at_s: int

    def expired(self, time_s: int) -> bool:
        return 0 < self.timeout_timestamp <= time_s


@dataclass(frozen=True, slots=True)
class Progress:
    """A request at its destination. After a failed callback there, it waits until `retry_at_s`."""

    received: bool
    failures: int
    retry_at_s: int


@dataclass(frozen=True, slots=True)
class Finality:
    """Proof that a chain has finalised its blocks up to `height`."""

    chain: str
    height: int
    encoded: bytes


@dataclass(frozen=True, slots=True)
class Proof:
    """Proof of some keys of a chain's state, for a light client that knows the block at `height`."""

    chain: str
    height: int
    encoded: bytes
