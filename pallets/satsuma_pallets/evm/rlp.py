"""Ethereum's RLP, in its one canonical form.

The `rlp` package either decodes eagerly, in memory that grows with the square of the nesting, or lazily, at
several times the cost of checking a signature.
"""

from satsuma_pallets.primitives.codec import DecodeError

Item = bytes | list["Item"]

_STRING, _LIST = 0x80, 0xC0
_LONGEST_SHORT = 55


def encode(item: Item) -> bytes:
    if isinstance(item, list):
        base, payload = _LIST, b"".join(map(encode, item))
    elif len(item) == 1 and item[0] < _STRING:
        return item
    else:
        base, payload = _STRING, item
    if len(payload) <= _LONGEST_SHORT:
        return bytes([base + len(payload)]) + payload
    length = digits(len(payload))
    return bytes([base + _LONGEST_SHORT + len(length)]) + length + payload


def digits(number: int) -> bytes:
    """An integer as an item."""
    return number.to_bytes((number.bit_length() + 7) // 8)


def decode(data: bytes, max_depth: int) -> Item:
    """Raises `DecodeError` unless `encode` would give exactly these bytes."""
    items = _items(data, 0, len(data), max_depth)
    if len(items) != 1:
        raise DecodeError(f"expected one item of RLP, not {len(items)}")
    return items[0]


def _items(data: bytes, position: int, end: int, depth: int) -> list[Item]:
    items: list[Item] = []
    while position < end:
        first, start = data[position], position + 1
        if first < _STRING:
            items.append(data[position:start])
            position = start
            continue
        length = first - (_LIST if first >= _LIST else _STRING)
        if length > _LONGEST_SHORT:
            written = data[start : start + length - _LONGEST_SHORT]
            start, length = start + length - _LONGEST_SHORT, int.from_bytes(written)
            if length <= _LONGEST_SHORT or written[0] == 0:
                raise DecodeError("a length is not in RLP's shortest form")
        position = start + length
        if position > end:
            raise DecodeError("an item of RLP is cut short")
        if first < _LIST:
            if length == 1 and data[start] < _STRING:
                raise DecodeError("a byte is not in RLP's shortest form")
            items.append(data[start:position])
        elif depth:
            items.append(_items(data, start, position, depth - 1))
        else:
            raise DecodeError("RLP's lists nest too deeply")
    return items
