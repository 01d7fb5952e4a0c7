"""sr25519 keys."""

import os
import secrets
from pathlib import Path
from typing import Self

from satsuma_runtime.addresses import AccountId, Address, address_of, from_hex, to_hex, to_ss58
from satsuma_runtime.errors import BadValue

_MAX_FILE_BYTES = 4096


class Key:
    """A signing key. Its secret leaves only by `save`: no `repr` and no error shows it."""

    def __init__(self, secret: str) -> None:
        from substrateinterface import Keypair

        try:
            if secret.startswith("0x"):
                self._pair = Keypair.create_from_seed(from_hex(secret))
            else:
                self._pair = Keypair.create_from_uri(secret)
        except (ValueError, AttributeError, IndexError, NotImplementedError):
            raise BadValue("a key is a phrase, a URI such as //Alice, or 0x and a 32-byte seed") from None
        self._secret = secret
        self.account: AccountId = bytes(self._pair.public_key)
        self.address: Address = address_of(self.account)
        self.ss58 = to_ss58(self.account)

    @classmethod
    def generate(cls) -> Self:
        return cls(to_hex(secrets.token_bytes(32)))

    @classmethod
    def from_uri(cls, uri: str) -> Self:
        """From `//Alice`, a phrase with or without a derivation path, or `0x` and a 32-byte seed."""
        return cls(uri)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """From a file that holds the secret on one line, and that only its owner can read."""
        try:
            with Path(path).open(encoding="utf-8", errors="replace") as file:
                mode, secret = os.fstat(file.fileno()).st_mode, file.read(_MAX_FILE_BYTES).strip()
        except OSError as error:
            raise BadValue(f"cannot read the key file {path}: {error.strerror}") from None
        if mode & 0o077:
            raise BadValue(f"others have access to the key file {path}: run chmod 600 on it")
        try:
            return cls(secret)
        except BadValue as error:
            raise BadValue(f"{path} holds no key: {error}") from None

    def save(self, path: Path | str) -> None:
        """Write a new file that only its owner can read. An existing one raises `FileExistsError`."""
        with open(
            path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(self._secret + "\n")
            file.flush()
            os.fsync(file.fileno())

    def sign(self, message: bytes) -> bytes:
        return bytes(self._pair.sign(message))

    def __repr__(self) -> str:
        return f"Key({self.ss58})"
