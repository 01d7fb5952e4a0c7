"""The three signature schemes by which an account can sign an extrinsic."""

from typing import Annotated

import sr25519
from coincurve import PublicKey
from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.types import Array, Bytes64, Choice


class MultiSignature(Choice, path="sp_runtime::MultiSignature"):
    def verify(self, message: bytes, account: bytes) -> bool:
        """Whether `account` signed `message`. Malformed keys and signatures are merely false."""
        raise NotImplementedError


class Ed25519(MultiSignature, unnamed=True):
    signature: Bytes64

    def verify(self, message: bytes, account: bytes) -> bool:
        try:
            VerifyKey(account).verify(message, self.signature)
        except BadSignatureError:
            return False
        return True


class Sr25519(MultiSignature, unnamed=True):
    signature: Bytes64

    def verify(self, message: bytes, account: bytes) -> bool:
        if not any(account):  # The identity point, for which anyone can sign.
            return False
        try:
            return bool(sr25519.verify(self.signature, message, account))
        except ValueError:
            return False


class Ecdsa(MultiSignature, unnamed=True):
    """The account is the blake2-256 of the compressed secp256k1 key."""

    signature: Annotated[bytes, Array(65)]

    def verify(self, message: bytes, account: bytes) -> bool:
        recovery = self.signature[64]  # Ethereum's tools add 27 to it.
        recoverable = self.signature[:64] + bytes([recovery - 27 if recovery >= 27 else recovery])
        try:
            key = PublicKey.from_signature_and_message(recoverable, message, hasher=blake2_256)
        except ValueError:
            return False
        return blake2_256(key.format()) == account
