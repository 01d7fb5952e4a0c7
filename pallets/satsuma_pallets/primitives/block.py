"""Headers and their digests."""

from functools import cached_property

from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.primitives.types import H256, Bytes4, Choice, Compact32, Record


class DigestItem(Choice, path="sp_runtime::generic::digest::DigestItem"):
    """A note in a header, for those who read headers without state."""


class Other(DigestItem, index=0, unnamed=True):
    data: bytes


class Consensus(DigestItem, index=4, unnamed=True):
    """From the runtime to a consensus engine or a light client."""

    engine: Bytes4
    data: bytes


class Seal(DigestItem, index=5, unnamed=True):
    """The author's signature over the rest of the header. It comes last."""

    engine: Bytes4
    data: bytes


class PreRuntime(DigestItem, index=6, unnamed=True):
    """What a consensus engine settled before the block was executed."""

    engine: Bytes4
    data: bytes


class RuntimeEnvironmentUpdated(DigestItem, index=8):
    pass


class Digest(Record, path="sp_runtime::generic::digest::Digest"):
    logs: list[DigestItem]


class Header(Record, path="sp_runtime::generic::header::Header"):
    """Never change one: its hash is remembered."""

    parent_hash: H256
    number: Compact32
    state_root: H256
    extrinsics_root: H256
    digest: list[DigestItem]

    @cached_property
    def hash(self) -> bytes:
        return blake2_256(encode(self))

    def sealed(self, seal: Seal) -> "Header":
        return self._with_digest([*self.digest, seal])

    def unsealed(self) -> "Header":
        return self._with_digest([item for item in self.digest if not isinstance(item, Seal)])

    def _with_digest(self, digest: list[DigestItem]) -> "Header":
        return Header(self.parent_hash, self.number, self.state_root, self.extrinsics_root, digest)
