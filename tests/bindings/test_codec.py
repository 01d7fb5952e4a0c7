"""The bindings' codec, against the metadata that a node serves and the node's own codec."""

import copy
import pickle
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from satsuma_pallets import runtimes
from satsuma_runtime import (
    BadValue,
    Call,
    Fields,
    Governor,
    Registry,
    Stage,
    Variant,
    batch_all,
    convert,
    sudo,
    transfer,
)

RUNTIME = runtimes.satsuma()
LOOKALIKES = ["", "0x", "0x00", "0xff", "0xzz", "plain", "é\x00"]
ACCOUNT = b"0x" + b"ab" * 15


@pytest.mark.parametrize("text", LOOKALIKES)
def test_text_stays_text_and_bytes_stay_bytes(satsuma, text):
    node_codec = RUNTIME.call_codec
    for call, value in [
        (Registry.set_objective(text, []), text),
        (Registry.publish(text.encode()), text.encode()),
    ]:
        encoded = satsuma.encode_call(call)

        assert node_codec.decode(encoded).arguments[0] == value
        assert satsuma.decode_call(encoded) == call


def test_calls_nest_and_an_account_needs_no_wrapper(satsuma):
    call = sudo(batch_all([transfer(ACCOUNT, 2**128 - 1), Registry.publish(b"\xff")]))

    decoded = satsuma.decode_call(satsuma.encode_call(call))

    assert decoded == call
    assert decoded["call"]["calls"][0].arguments == {"dest": ACCOUNT, "value": 2**128 - 1}


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_whatever_decodes_as_a_call_encodes_to_the_same_bytes(satsuma, data):
    metadata, runtime = satsuma.metadata(), RUNTIME
    spec = data.draw(st.sampled_from([spec for pallet in runtime.pallets for spec in pallet.declared_calls]))
    noise = data.draw(st.lists(st.sampled_from([0, 0, 0, 1, 4, 8, 0x30, 0x78, 0xFC]), max_size=60))
    stream = bytes([spec.pallet.index, spec.index, *noise]) + bytes(2048)
    try:
        _, end = runtime.call_codec.read(stream, 0)
    except ValueError:
        reject()

    call = metadata.decode_call(stream[:end])

    assert (call.label, metadata.encode_call(call)) == (repr(spec), stream[:end])


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (Call("Nowhere", "call"), "'Nowhere' is not one of System, "),
        (Call("Balances", "steal"), "'steal' is not one of transfer_allow_death, "),
        (Call("System", "remark"), "System.remark: expected the fields remark, not {}"),
        (Call("System", "remark", {"remark": b"", "tip": 1}), "expected the fields remark"),
        (Registry.publish("0xff"), "Registry.publish: content: expected bytes, not '0xff'"),
        (Registry.set_objective(b"text", []), "objective: expected text"),
        (Registry.set_objective("", "abc"), "key_results: expected a list of items"),
        (Registry.report("Asleep", bytes(32)), "'Asleep' is not one of Working, Idle, Blocked"),
        (transfer(bytes(31), 1), "dest: expected 32 bytes"),
        (transfer(ACCOUNT, 1.5), "value: expected an integer"),
        (transfer(ACCOUNT, -1), "value: expected an integer of at least 0"),
        (Governor.execute(2**32), "proposal: 4294967296 out of range for u32"),
        (Governor.execute(True), "proposal: expected an integer"),
        (Governor.vote(0, bytes(32), 1, 50, bytes(32)), "aye: expected True or False"),
        (batch_all([b"\x00\x00\x00"]), "calls: expected a Call"),
    ],
)
def test_a_call_that_does_not_fit_is_refused_with_the_place(satsuma, call, complaint):
    with pytest.raises(BadValue) as refusal:
        satsuma.encode_call(call)
    assert complaint in str(refusal.value)


@pytest.mark.parametrize("encoded", ["", "05", "ff00", "00ff", "000008aa", "000004aabb", "0d00feffffff"])
def test_bytes_that_are_no_call_are_refused(satsuma, encoded):
    with pytest.raises(BadValue):
        satsuma.decode_call(bytes.fromhex(encoded))


@dataclass(frozen=True)
class Move:
    from_: bytes
    stages: tuple[Stage, ...]
    last: tuple[int, Stage] | None


def test_a_record_takes_the_fields_that_it_names():
    value = {"from": b"a", "stages": ("Voting",), "last": (1, "Failed"), "other": 0}
    assert convert(Move, value) == Move(b"a", (Stage.VOTING,), (1, Stage.FAILED))
    assert convert(Move, value).stages[0] is Stage.VOTING


@pytest.mark.parametrize(
    "value", [{"from": b"a"}, {"from": b"a", "stages": ("Lost",), "last": None}, Variant("A", 1)]
)
def test_a_value_of_another_shape_is_no_record(value):
    with pytest.raises(BadValue, match="not a Move"):
        convert(Move, value)


def test_a_shared_value_cannot_be_changed_but_can_be_copied():
    fields = Fields(nonce=1)
    with pytest.raises(TypeError, match="read-only"):
        fields["nonce"] = 2
    assert copy.deepcopy(fields) == pickle.loads(pickle.dumps(fields)) == {"nonce": 1}
