"""Bytes that are almost right, since random ones are refused at once."""

from random import Random
from typing import Any

from satsuma_pallets.primitives import codec
from satsuma_pallets.primitives.codec import Codec, encode_compact

MAX_DEPTH = 12
EDGES = b"\x00", b"\x01", b"\x3f", b"\x80", b"\xfc", b"\xff", b"\xfe\xff\xff\xff", b"\x13" + b"\xff" * 8


def mutated(rng: Random, data: bytes) -> bytes:
    """Up to four small changes, and sometimes none."""
    for _ in range(rng.choice([0, 1, 1, 1, 2, 4])):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 1, 1, 4, 32, len(data)])
        part, elsewhere = data[start:end], data[rng.randint(0, len(data)) :]
        replacements = (
            b"",
            rng.choice(EDGES),
            rng.randbytes(len(part)),
            bytes([part[0] ^ 1 << rng.randrange(8)]) + part[1:] if part else b"",
            part[:64] * rng.choice([2, 3, 200]),
            elsewhere[: len(part)],
        )
        data = data[:start] + rng.choice(replacements) + data[end:]
    return data


def specimen(rng: Random, kind: Codec[Any], depth: int = 0) -> bytes:
    """An encoding that has the type's shape."""

    def each(parts: list[Codec[Any]]) -> bytes:
        return b"".join([specimen(rng, part, depth + 1) for part in parts])

    match kind.shape:
        case codec.PrimitiveShape("bool"):
            return kind.encode(rng.random() < 0.5)
        case codec.PrimitiveShape("str"):
            return kind.encode(rng.choice(["", "a", "é"]))
        case codec.PrimitiveShape(name) | codec.CompactShape(Codec(shape=codec.PrimitiveShape(name))):
            top = (1 << int(name[1:])) - 1
            return kind.encode(top & rng.choice([0, 1, 2, 100, 500_000, top, rng.randint(0, top)]))
        case codec.ArrayShape(size, _):
            return rng.choice([bytes(size), b"\x01" * size, rng.randbytes(size)])
        case codec.SequenceShape(item):
            lengths = [0, 4, 20, 36] if item is codec.uint(8) else [0, 1, 1, 2]
            length = rng.choice(lengths) if depth < MAX_DEPTH else 0
            return encode_compact(length) + each([item] * length)
        case codec.TupleShape(items):
            return each(list(items))
        case codec.CompositeShape(fields):
            return each([field.codec for field in fields])
        case codec.VariantShape(variants):
            variant = rng.choice(variants)
            return bytes([variant.index]) + each([field.codec for field in variant.fields])
    raise TypeError(kind.shape)
