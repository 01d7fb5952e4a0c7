"""Our RLP against the `rlp` package's."""

import pytest
import rlp as theirs
from hypothesis import example, given, settings
from hypothesis import strategies as st

from satsuma_pallets.evm import rlp
from satsuma_pallets.primitives.codec import DecodeError

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
strings = st.binary(max_size=2) | st.sampled_from([54, 55, 56, 255, 256]).map(bytes)
items = st.recursive(strings, lambda inner: st.lists(inner, max_size=4), max_leaves=8)


@seeded
@given(items)
def test_an_item_is_encoded_as_others_encode_it_and_read_back(item):
    assert rlp.encode(item) == theirs.encode(item)
    assert rlp.decode(rlp.encode(item), max_depth=100) == item


@seeded
@given(items, st.integers(0, 12), st.integers(0, 2), st.binary(max_size=2))
@example(b"\x80", 1, 1, b"\x7f")
@example(bytes(55), 0, 1, b"\xb8\x37")
@example(bytes(56), 0, 1, b"\xb9\x00")
def test_damaged_bytes_are_refused_unless_they_are_another_items_only_encoding(
    item, position, removed, patch
):
    data = bytearray(rlp.encode(item))
    data[position : position + removed] = patch
    try:
        decoded = rlp.decode(bytes(data), max_depth=100)
    except DecodeError:
        return
    assert theirs.encode(decoded) == data


def test_lists_nest_only_as_deeply_as_asked():
    assert rlp.decode(rlp.encode([[[]]]), max_depth=3) == [[[]]]
    with pytest.raises(DecodeError, match="too deeply"):
        rlp.decode(rlp.encode([[[]]]), max_depth=2)
