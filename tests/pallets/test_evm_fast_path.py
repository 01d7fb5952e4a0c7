"""The fast path must be invisible: py-evm alone is the oracle."""

from itertools import product
from unittest.mock import patch

from hypothesis import example, given, settings
from hypothesis import strategies as st

from satsuma_pallets.evm import engine
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.types import Message
from tests.support.memory_chain import MemoryChain, base_runtime

EDGES = [0, 1, 31, 32, 33, 255, 256, 257, 2**255, 2**256 - 1]
WORDS = st.sampled_from(EDGES) | st.integers(0, 2**256 - 1)
PUSHES = WORDS.map(lambda word: b"\x7f" + word.to_bytes(32))
ARITHMETIC = bytes.fromhex("01 02 03 04 06 10 11 12 13 14 15 16 17 18 19 1b 1c")
OPCODES = ARITHMETIC + bytes.fromhex("33 50 58 59 5a 5f 80 81 8f 90 91 9f")
OPERATIONS = st.sampled_from(OPCODES).map("{:02x}".format)
MEMORY = st.builds("60{:02x}{}".format, st.integers(0, 100), st.sampled_from(["51", "52"]))
# Each jumps forward by a distance, over a push whose data looks like a destination, to a real one or not.
JUMPS = st.builds("5860{:02x}01{}605b5b".format, st.sampled_from([7, 7, 7, 6]), st.sampled_from(["56", "57"]))
STEPS = PUSHES | (OPERATIONS | MEMORY | JUMPS).map(bytes.fromhex)

RETURN_MEMORY_AND_TOP_OF_STACK = bytes.fromhex("5952" * 4 + "595ff3")
ADDRESS = b"\x51" * 20


def test_the_fast_path_changes_no_result_and_no_gas():
    chain = MemoryChain(base_runtime(EVM))
    evm = chain[EVM]

    @settings(derandomize=True, max_examples=400, deadline=None, database=None)
    @given(st.lists(PUSHES, min_size=18, max_size=18), st.lists(STEPS, max_size=30), st.integers(0, 1500))
    @example([b"\x5f"] * 1023, [b"\x50"], 10_000)
    @example([b"\x5f"] * 1024, [b"\x5f", b"\x50\x50"], 10_000)
    @example([b"\x5f"] * 1024, [b"\x80", b"\x50\x50"], 10_000)
    @example([b"\x5f"], [b"\x01"], 10_000)
    @example([b"\x5f"] * 16, [b"\x9f"], 10_000)
    @example([b"\x5f"] * 16, [b"\x7f"], 10_000)
    def check(stack, steps, gas):
        evm.account_codes.put(ADDRESS, b"".join(stack + steps) + RETURN_MEMORY_AND_TOP_OF_STACK)
        message = Message(ADDRESS, ADDRESS, b"", gas)
        with patch.object(engine, "advance", lambda program, position, gas, *_: (position, gas)):
            expected = evm.execute(message)

        assert evm.execute(message) == expected

    for opcode, left, right in product(ARITHMETIC, EDGES, EDGES):
        operands = [b"\x7f" + word.to_bytes(32) for word in (0, 0, 0, right, left)]
        check.hypothesis.inner_test(operands, [bytes([opcode])], 10_000)
    check()
