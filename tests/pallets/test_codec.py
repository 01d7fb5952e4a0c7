import random
from enum import IntEnum
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scalecodec.base import RuntimeConfigurationObject, ScaleBytes
from scalecodec.type_registry import load_type_registry_preset

from satsuma_pallets.frame.outer import MAX_CALL_DEPTH, MAX_NESTED_CALLS
from satsuma_pallets.primitives.codec import DecodeError, EncodeError, encode_compact
from satsuma_pallets.primitives.extrinsic import Era, split
from satsuma_pallets.primitives.scale import codec_of
from satsuma_pallets.primitives.types import (
    H160,
    U8,
    U16,
    U32,
    U64,
    U128,
    U256,
    Choice,
    Compact32,
    Compact128,
    MaxLen,
    Record,
)
from satsuma_pallets.runtimes import RUNTIMES
from satsuma_pallets.system import System
from satsuma_pallets.utility import MAX_BATCH, Utility
from tests.support.memory_chain import ALICE, MemoryChain, base_runtime

seeded = settings(derandomize=True, max_examples=50, deadline=None, database=None)


class Colour(IntEnum):
    Red = 0
    Blue = 7


class Figure(Choice):
    pass


class Dot(Figure):
    pass


class Line(Figure, index=4):
    length: Compact32


class Drawing(Record):
    title: str
    colour: Colour | None
    figures: list[Figure]


def unsigned(bits):
    """Any integer of that width, with the values around each change in a compact's length."""
    edges = [2**power - less for power in (6, 14, 30, 32, 40, 64, bits) for less in (0, 1)]
    return st.integers(0, 2**bits - 1) | st.sampled_from([edge for edge in edges if edge < 2**bits])


TYPES = {
    "u8": (U8, unsigned(8)),
    "u16": (U16, unsigned(16)),
    "u64": (U64, unsigned(64)),
    "u128": (U128, unsigned(128)),
    "u256": (U256, unsigned(256)),
    "bool": (bool, st.booleans()),
    "Compact<u32>": (Compact32, unsigned(32)),
    "Compact<u128>": (Compact128, unsigned(128)),
    "Option<u32>": (U32 | None, st.none() | unsigned(32)),
    "Vec<u16>": (list[U16], st.lists(unsigned(16), max_size=70)),
    "Vec<(u32, bool)>": (list[tuple[U32, bool]], st.lists(st.tuples(unsigned(32), st.booleans()))),
    "String": (
        str,
        st.text().filter(lambda text: not text.startswith("0x")),
    ),  # scalecodec reads that as hex.
}

drawings = st.builds(
    Drawing,
    st.text(),
    st.none() | st.sampled_from(Colour),
    st.lists(st.builds(Dot) | st.builds(Line, unsigned(32))),
)


@pytest.fixture(scope="module")
def oracle():
    configuration = RuntimeConfigurationObject()
    configuration.update_type_registry(load_type_registry_preset("core"))
    return configuration


@pytest.mark.parametrize("name", TYPES)
@seeded
@given(data=st.data())
def test_values_round_trip_in_the_bytes_that_scalecodec_gives(oracle, name, data):
    hint, values = TYPES[name]
    value = data.draw(values)
    theirs = bytes(oracle.create_scale_object(name).encode(value).data)
    assert codec_of(hint).encode(value) == theirs
    assert codec_of(hint).decode(theirs) == value


@pytest.mark.parametrize("era", [Era(4, 3), Era(64, 42), Era(4096, 4095), Era(32768, 20000), Era(65536, 16)])
def test_scalecodec_reads_a_mortal_era(oracle, era):
    encoded = codec_of(Era).encode(era)
    assert oracle.create_scale_object("Era", ScaleBytes(encoded)).decode() == (era.period, era.phase)
    assert codec_of(Era).decode(encoded) == era


def test_a_record_is_its_fields_and_a_variant_begins_with_its_index():
    encoded = codec_of(Drawing).encode(Drawing("a", Colour.Blue, [Dot(), Line(1)]))
    assert encoded == bytes.fromhex("0461 0107 08 00 0404")


@seeded
@given(drawings)
def test_a_record_round_trips_and_no_part_of_it_decodes(drawing):
    codec = codec_of(Drawing)
    encoded = codec.encode(drawing)
    assert codec.decode(encoded) == drawing
    for length in range(len(encoded)):
        with pytest.raises(DecodeError):
            codec.decode(encoded[:length])


@pytest.mark.parametrize(
    ("hint", "data", "reason"),
    [
        (U8, "0000", "left over"),
        (bool, "02", "neither 0 nor 1"),
        (str, "04ff", "not UTF-8"),
        (U8 | None, "0200", "no variant 2"),
        (Figure, "01", "no variant 1"),
        (Compact32, "0100", "shortest form"),
        (Compact32, "02010000", "shortest form"),
        (Compact128, "07ffffffff00", "shortest form"),
        (Compact32, "070000000001", "does not fit u32"),
        (Era, "4100", "no era"),
        (Annotated[bytes, MaxLen(1)], "080000", "over the limit of 1"),
        (list[U8], "03ffffffff", "ends too soon"),
        (bytes, "ff" * 68, "over the limit"),
    ],
)
def test_malformed_bytes_are_refused_with_the_reason(hint, data, reason):
    with pytest.raises(DecodeError, match=reason):
        codec_of(hint).decode(bytes.fromhex(data))


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (U8, 256),
        (U8, -1),
        (Compact32, 2**32),
        (Compact32, -1),
        (H160, bytes(19)),
        (Annotated[list[U8], MaxLen(1)], [1, 2]),
        (Figure, Colour.Red),
    ],
)
def test_a_value_that_does_not_fit_is_not_encoded(hint, value):
    with pytest.raises(EncodeError):
        codec_of(hint).encode(value)


def test_an_integer_needs_a_width():
    with pytest.raises(TypeError, match="give `int` a width"):
        codec_of(int)


@pytest.mark.parametrize("name", RUNTIMES)
def test_noise_is_either_refused_or_the_one_encoding_of_a_call(name):
    runtime, rng = RUNTIMES[name](), random.Random(1)
    decoded = 0
    for spec in (spec for pallet in runtime.pallets for spec in pallet.declared_calls):
        for _ in range(200):
            noise = bytes(rng.choice([0, 0, 0, 1, 4, rng.randrange(256)]) for _ in range(160))
            data = bytes([spec.pallet.index, spec.index]) + noise
            try:
                call, end = runtime.call_codec.read(data, 0)
            except DecodeError:
                continue
            decoded += 1
            assert runtime.call_codec.encode(call) == data[:end]
    assert decoded > 1_000


def test_no_part_of_an_extrinsic_splits():
    chain = MemoryChain(base_runtime())
    raw = chain.signed(ALICE, chain.call(System.remark, b"hello"))
    for length in range(len(raw)):
        with pytest.raises(DecodeError):
            split(raw[:length])


class TestNestedCalls:
    runtime = base_runtime()
    codec = runtime.call_codec
    remark = codec.encode(runtime.call(System.remark, b""))

    def batch_of(self, count):
        """What comes before a batch's calls."""
        return self.codec.encode(self.runtime.call(Utility.batch, []))[:-1] + encode_compact(count)

    @pytest.mark.parametrize("batches", [MAX_CALL_DEPTH, 100_000])
    def test_depth_is_bounded(self, batches):
        with pytest.raises(DecodeError, match="nested more than"):
            self.codec.decode(self.batch_of(1) * batches + self.remark)
        deepest = self.batch_of(1) * (MAX_CALL_DEPTH - 1) + self.remark
        assert self.codec.encode(self.codec.decode(deepest)) == deepest

    def test_a_batch_is_bounded(self):
        with pytest.raises(DecodeError, match=f"limit of {MAX_BATCH}"):
            self.codec.decode(self.batch_of(MAX_BATCH + 1) + self.remark * (MAX_BATCH + 1))

    def test_batches_of_batches_are_bounded_together_and_afresh_for_each_call(self):
        full = self.batch_of(MAX_BATCH) + self.remark * MAX_BATCH
        with pytest.raises(DecodeError, match=f"more than {MAX_NESTED_CALLS} others"):
            self.codec.decode(self.batch_of(300) + full * 300)
        assert len(self.codec.decode(full).arguments[0]) == MAX_BATCH
