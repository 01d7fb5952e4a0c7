"""The hash functions of the two ecosystems."""

from hashlib import blake2b

from Crypto.Hash import keccak
from xxhash import xxh64_intdigest


def blake2_256(data: bytes) -> bytes:
    return blake2b(data, digest_size=32).digest()


def blake2_128(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


def keccak_256(data: bytes) -> bytes:
    return keccak.new(data=data, digest_bits=256).digest()


def twox_64(data: bytes, seed: int = 0) -> bytes:
    return xxh64_intdigest(data, seed).to_bytes(8, "little")


def twox_128(data: bytes) -> bytes:
    return twox_64(data, 0) + twox_64(data, 1)
