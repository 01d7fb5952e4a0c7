"""A trie node and its encoding.

    header, partial key, [bitmap of children], [value], [children]

Keys are strings of hex digits, one a nibble. The header's high bits give the kind of node, and its
low bits count the nibbles of the partial key, spilling into further bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from satsuma_pallets.primitives.codec import DecodeError, encode_compact, read_compact
from satsuma_pallets.primitives.hashing import blake2_256

HASH_SIZE = 32
EMPTY_ROOT = blake2_256(b"\x00")
NO_CHILDREN: Sequence[bytes] = (b"",) * 16

# A kind of node is its marker, and the mask of the header bits below the marker.
_LEAF = 0b01_000000, 0b111111
_BRANCH = 0b10_000000, 0b111111
_VALUE_BRANCH = 0b11_000000, 0b111111
_HASHED_LEAF = 0b001_00000, 0b11111
_HASHED_BRANCH = 0b0001_0000, 0b1111
_KINDS = _LEAF, _BRANCH, _VALUE_BRANCH, _HASHED_LEAF, _HASHED_BRANCH


class TrieError(ValueError):
    """The nodes at hand do not answer the question."""


@dataclass(slots=True)
class Node:
    """Never changed once made, since every version of a trie may share it."""

    partial: str
    """The nibbles that follow the parent's key and this node's index in the parent."""
    value: bytes | None
    hashed: bool
    """Whether `value` is the hash of a value that is stored beside the nodes."""
    bitmap: int
    children: Sequence[bytes]
    """Sixteen references, empty where there is no child. See `reference`."""


def reference(hash_or_encoding: bytes) -> bytes:
    """How a parent holds a child: a length, then the child's hash, or the child itself if shorter."""
    return encode_compact(len(hash_or_encoding)) + hash_or_encoding


def encode(node: Node) -> bytes:
    value = node.value
    if value is None:
        kind, value = _BRANCH, b""
    elif node.hashed:
        kind = _HASHED_BRANCH if node.bitmap else _HASHED_LEAF
    else:
        kind, value = _VALUE_BRANCH if node.bitmap else _LEAF, encode_compact(len(value)) + value
    nibbles = len(node.partial)
    head = _header(kind, nibbles) + bytes.fromhex("0" + node.partial if nibbles & 1 else node.partial)
    if not node.bitmap:
        return head + value
    return head + node.bitmap.to_bytes(2, "little") + value + b"".join(node.children)


@lru_cache(maxsize=1024)
def _header(kind: tuple[int, int], nibbles: int) -> bytes:
    marker, mask = kind
    if nibbles < mask:
        return bytes([marker | nibbles])
    full, rest = divmod(nibbles - mask, 255)
    return bytes([marker | mask, *[255] * full, rest])


def decode(data: bytes) -> Node:
    """Safe on any bytes: what is not exactly one node raises `TrieError`."""
    try:
        return _decode(data)
    except (DecodeError, IndexError):
        raise TrieError("a trie node is malformed") from None


def _decode(data: bytes) -> Node:
    kind, nibbles, start = _read_header(data)

    position = start + (nibbles + 1) // 2
    partial = data[start:position].hex()
    if nibbles & 1:
        if partial[0] != "0":  # Or two encodings would stand for one key.
            raise TrieError("a trie node's key has padding that is not zero")
        partial = partial[1:]

    bitmap = 0
    if kind not in (_LEAF, _HASHED_LEAF):
        bitmap = data[position] | data[position + 1] << 8
        position += 2
        if not bitmap:
            raise TrieError("a trie branch has no children")

    value, hashed = None, kind in (_HASHED_LEAF, _HASHED_BRANCH)
    if kind is not _BRANCH:
        size, start = (HASH_SIZE, position) if hashed else read_compact(data, position)
        position = start + size
        value = data[start:position]

    children = NO_CHILDREN
    if bitmap:
        children, position = _read_children(data, position, bitmap)

    if position != len(data):
        raise TrieError("a trie node is shorter or longer than its contents")
    return Node(partial, value, hashed, bitmap, children)


def _read_header(data: bytes) -> tuple[tuple[int, int], int, int]:
    for kind in _KINDS:
        marker, mask = kind
        if data[0] & ~mask == marker:
            break
    else:
        raise TrieError("a trie node is of no known kind")
    nibbles, position = data[0] & mask, 1
    more = nibbles == mask
    while more:
        nibbles += data[position]
        more = data[position] == 255
        position += 1
    return kind, nibbles, position


def _read_children(data: bytes, position: int, bitmap: int) -> tuple[list[bytes], int]:
    children = list(NO_CHILDREN)
    for index in range(16):
        if bitmap >> index & 1:
            size, mode = divmod(data[position], 4)  # A compact length under 64 takes one byte.
            if mode or size > HASH_SIZE:
                raise TrieError("a trie node's child is longer than a hash")
            children[index] = data[position : position + 1 + size]
            position += 1 + size
    return children, position
