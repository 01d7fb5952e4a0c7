"""SS58, the text form of an account."""

from hashlib import blake2b

from base58 import b58decode

PREFIX = 42
_MAX_CHARACTERS = 50


def parse_account(text: str) -> bytes:
    """An account from its SS58 address, under any network's prefix, or from 0x and 64 hex digits."""
    try:
        account = bytes.fromhex(text[2:]) if text.startswith("0x") else _decode(text)
    except ValueError:
        account = b""
    if len(account) != 32:
        raise ValueError(f"{text[:70]!r} is neither an SS58 address nor 32 bytes of hex")
    return account


def _decode(text: str) -> bytes:
    raw = b58decode(text) if len(text) <= _MAX_CHARACTERS else b""  # Decoding takes quadratic time.
    body, checksum = raw[:-2], raw[-2:]
    if not body or blake2b(b"SS58PRE" + body).digest()[:2] != checksum:
        raise ValueError("wrong checksum")
    return body[1:] if body[0] < 64 else body[2:]
