"""The charter, the deploy plan and the encoding of a plan's arguments."""

import json
import re

import pytest

from satsuma_agents.building.abi import Entry, encode_arguments
from satsuma_agents.building.plan import Plan
from satsuma_agents.charter import Charter
from satsuma_runtime import abi
from tests.support.tally import tally_charter

ADDRESS = bytes(range(20))
REFERENCES = {"world.token": "0x" + ADDRESS.hex()}


def function(*kinds):
    inputs = [kind if isinstance(kind, dict) else {"name": "x", "type": kind} for kind in kinds]
    return Entry(type="function", name="f", inputs=inputs)


def test_a_charter_reads_back_as_written():
    charter = tally_charter()
    assert Charter.decode(charter.encode()) == charter
    assert charter.prerequisites(charter.component("tally")) == [charter.provider("signal")]
    assert charter.prerequisites(charter.component("beacon")) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.update(format=2, novelty=1), "has format 2; this release reads format 1"),
        (lambda c: c["components"][1].update(requires=["count"]), "components require each other"),
        (
            lambda c: c["components"][1].update(requires=["x"]),
            "beacon requires x, which no component provides",
        ),
        (lambda c: c["components"][1].update(interface_file="IX.sol"), "IX.sol, which the library lacks"),
        (
            lambda c: c["components"][1]["provides"][0].update(name="count"),
            "more than one claim is named count",
        ),
        (lambda c: c["accounts"].pop(0), "the accounts lack timelock"),
    ],
)
def test_a_charter_that_contradicts_itself_is_refused(change, message):
    document = json.loads(tally_charter().encode())
    change(document)
    with pytest.raises(ValueError, match=message):
        Charter.decode(json.dumps(document).encode())


def test_a_plans_names_must_agree():
    plan = tally_charter().component("tally").blueprint.plan.model_dump()
    with pytest.raises(ValueError, match="more than one step is named tally"):
        Plan.model_validate(plan | {"steps": plan["steps"] * 2})
    with pytest.raises(ValueError, match="names other, which is not a step"):
        Plan.model_validate(plan | {"setup": [plan["setup"][0] | {"step": "other"}]})


def test_flat_arguments_fill_structs_and_arrays_in_order():
    fields = [{"name": "token", "type": "address"}, {"name": "amount", "type": "uint256"}]
    entry = function(
        {"name": "x", "type": "tuple[]", "components": fields}, "bytes", "bytes", "bool[2]", "int8"
    )
    most = 2**256 - 1
    arguments = ["1", "@world.token", str(most), "SUBSTRATE-tang", "0x00ff", "true", "false", "-128"]
    assert entry.signature == "f((address,uint256)[],bytes,bytes,bool[2],int8)"
    assert entry.selector + encode_arguments(entry, arguments, REFERENCES) == abi.encode_call(
        entry.signature, [(ADDRESS, most)], b"SUBSTRATE-tang", b"\x00\xff", [True, False], -128
    )


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("uint256", ["1e18"], "not a whole number"),
        ("uint8", ["256"], "f(uint8 x)"),
        ("uint8", ["1", "2"], "1 too many arguments"),
        ("bool", ["yes"], "neither true nor false"),
        ("address", ["0x12"], "neither an address nor a reference"),
        ("bytes", ["0x123"], "not whole bytes of hex"),
        ("bytes2", ["abc"], "f(bytes2 x)"),
        ("uint8[]", ["99999999999", "1"], "needs 99999999999 items"),
    ],
)
def test_an_argument_that_does_not_fit_is_named(kind, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        encode_arguments(function(kind), arguments, REFERENCES)
