"""An authority's two keys, derived from a secret URI as Substrate derives them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import sr25519
from nacl.signing import SigningKey

from satsuma_node.errors import SetupError
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.scale import codec_of

DEV_NAMES = "Alice", "Bob", "Charlie", "Dave", "Eve", "Ferdie"
DEV_SEED = bytes.fromhex("fac7959dbfe72f052e5a0c3c8d6530f202b02fd8f9f5ca3580ec8deb7797479e")
"""Public knowledge: the seed of the phrase behind `//Alice` and the rest."""

_URI = re.compile(r"(?P<secret>[^/]*)(?P<path>(//[^/]+)*)")
_SEED = re.compile(r"0x[0-9a-fA-F]{64}")


@dataclass(frozen=True)
class AuthorityKeys:
    """The sr25519 key that seals blocks, and the ed25519 key that finalises them."""

    aura_public: bytes
    aura_secret: bytes = field(repr=False)
    grandpa: SigningKey = field(repr=False)

    @classmethod
    def from_uri(cls, uri: str) -> "AuthorityKeys":
        """A hex seed, a BIP-39 phrase or nothing (the dev phrase), then any hard junctions: `//Alice`."""
        parts = _URI.fullmatch(uri)
        if not uri or parts is None:
            raise ValueError("a secret URI is a 0x seed or a phrase, then any //hard junctions")
        seed = _seed(parts["secret"])
        public, secret = sr25519.pair_from_seed(seed)
        for junction in parts["path"].split("//")[1:]:
            code = _chain_code(junction)
            _, public, secret = sr25519.hard_derive_keypair((code, public, secret), b"")
            seed = blake2_256(codec_of(str).encode("Ed25519HDKD") + seed + code)
        return cls(public, secret, SigningKey(seed))

    @classmethod
    def load(cls, path: Path) -> "AuthorityKeys":
        """From a file that holds a secret URI, and that only its owner can read."""
        try:
            if path.stat().st_mode & 0o077:
                raise SetupError(f"others have access to the key file {path}: run chmod 600 on it")
            return cls.from_uri(path.read_text(encoding="utf-8", errors="replace").strip())
        except (OSError, ValueError) as error:
            raise SetupError(f"cannot use the key file {path} ({error}): give another --key-file") from None

    @property
    def grandpa_public(self) -> bytes:
        return bytes(self.grandpa.verify_key)

    def validator(self) -> dict[str, str]:
        """This authority as an item of `Session.validators` in a chain spec."""
        return {"aura": f"0x{self.aura_public.hex()}", "grandpa": f"0x{self.grandpa_public.hex()}"}

    def seal(self, block_hash: bytes) -> bytes:
        signature: bytes = sr25519.sign((self.aura_public, self.aura_secret), block_hash)
        return signature


def _seed(secret: str) -> bytes:
    if not secret:
        return DEV_SEED
    if _SEED.fullmatch(secret):
        return bytes.fromhex(secret[2:])
    from bip39 import bip39_to_mini_secret, bip39_validate

    if not bip39_validate(secret):  # The message must not quote what may be a mistyped secret.
        raise ValueError("the secret is neither a 32-byte 0x seed nor a BIP-39 phrase")
    return bytes(bip39_to_mini_secret(secret, ""))


def _chain_code(junction: str) -> bytes:
    numeric = junction.isascii() and junction.isdigit() and int(junction) < 1 << 64
    code = int(junction).to_bytes(8, "little") if numeric else codec_of(str).encode(junction)
    return blake2_256(code) if len(code) > 32 else code.ljust(32, b"\x00")
