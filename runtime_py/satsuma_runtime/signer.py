"""Acting on a chain with a key."""

from satsuma_runtime.addresses import blake2_256
from satsuma_runtime.chain import Chain
from satsuma_runtime.extrinsics import LIFETIME_BLOCKS, SIGNED, Receipt, Submission, submit
from satsuma_runtime.keys import Key
from satsuma_runtime.values import Call, Head

_ACCOUNT_ID, _SR25519 = b"\x00", b"\x01"  # Variants of MultiAddress and of MultiSignature.
_MAX_UNHASHED_BYTES = 256


class Signer:
    """Signs and submits calls. It keeps no state, so a restarted program carries on where it was."""

    def __init__(self, chain: Chain, key: Key) -> None:
        self.chain = chain
        self.key = key

    def idle(self, at: Head | None = None) -> bool:
        """Whether the state at `at` shows everything that this key has submitted."""
        return self.chain.nonce(self.key.account, at) == self._next_nonce()

    def submit(self, call: Call, at: Head | None = None) -> Submission:
        """Hand a call to the pool, behind this key's pending ones, and return at once.

        Its lifetime counts from `at`. Raises `Refused` if the pool does not take it.
        """
        at = at or self.chain.head()
        return submit(self.chain, self._sign(call, at), at)

    def send(self, call: Call, timeout_s: float = 60) -> Receipt:
        """Submit a call and block until it has succeeded. See `Submission.wait`."""
        return self.submit(call).wait(timeout_s)

    def _next_nonce(self) -> int:
        return int(self.chain.rpc("system_accountNextIndex", self.key.ss58))

    def _sign(self, call: Call, at: Head) -> bytes:
        metadata = self.chain.metadata(at)
        encode, version = metadata.types.encode, metadata.constant("System", "Version")
        encoded_call = metadata.encode_call(call)
        no_metadata_hash = b"\x00" if "CheckMetadataHash" in metadata.extensions else b""
        era = encode("Era", (LIFETIME_BLOCKS, at.number % LIFETIME_BLOCKS))
        extra = (
            era + encode("Compact", self._next_nonce()) + encode("Compact", 0) + no_metadata_hash
        )  # No tip.
        implied = (
            version["spec_version"].to_bytes(4, "little")
            + version["transaction_version"].to_bytes(4, "little")
            + self.chain.genesis_hash
            + at.hash
            + no_metadata_hash
        )
        payload = encoded_call + extra + implied
        signature = self.key.sign(blake2_256(payload) if len(payload) > _MAX_UNHASHED_BYTES else payload)
        return SIGNED + _ACCOUNT_ID + self.key.account + _SR25519 + signature + extra + encoded_call
