import pytest
from eth_abi import encode as reference_encode
from eth_utils import keccak

from satsuma_runtime import BadValue, Log, abi

ALICE, BOB = b"\xaa" * 20, b"0x000000000000000000"  # The second reads as text, and as hex.
TRANSFER = "Transfer(address indexed from, address indexed to, uint256 value)"


@pytest.mark.parametrize(
    "signature",
    [
        "transfer(address,uint256)",
        "transfer(address,uint)(bool)",
        " transfer(address to, uint256 amount) (bool ok)",
    ],
)
def test_names_outputs_and_aliases_leave_the_selector_alone(signature):
    assert abi.selector(signature).hex() == "a9059cbb"


def test_addresses_stay_bytes_at_any_depth():
    signature = "route(address, (address, string)[] hops, bytes)"
    arguments = (BOB, ((ALICE, "0xff"), (BOB, "")), b"text")

    data = abi.encode_call(signature, *arguments)

    assert data[:4] == keccak(text="route(address,(address,string)[],bytes)")[:4]
    assert data[4:] == reference_encode(["address", "(address,string)[]", "bytes"], arguments)
    assert abi.decode_call(signature, data) == arguments


@pytest.mark.parametrize(
    ("signature", "result"), [("f()", None), ("f()(uint8)", 7), ("f()(uint8,uint8)", (7, 7))]
)
def test_a_result_is_none_one_value_or_a_tuple(signature, result):
    assert abi.decode_result(signature, (7).to_bytes(32) * 2) == result


@pytest.mark.parametrize(
    "signature",
    ["", "f", "f(", "f())", "(uint256)", "f(uint7)", "f(,bool)", "f()()()", "f()x", "f(tuple)", "f((bool)"],
)
def test_a_malformed_signature_is_refused(signature):
    with pytest.raises(BadValue, match=r"signature|ABI type"):
        abi.parse(signature)


@pytest.mark.parametrize(
    "arguments", [(), (ALICE,), (ALICE, -1), (ALICE, 1.5), (ALICE[:19], 1), (ALICE, "1")]
)
def test_arguments_that_do_not_fit_are_refused(arguments):
    with pytest.raises(BadValue, match=r"\(address,uint256\)"):
        abi.encode_call("transfer(address,uint256)", *arguments)


def test_a_log_decodes_by_name_and_only_as_its_own_event():
    topic = keccak(text="Transfer(address,address,uint256)")
    log = Log(ALICE, (topic, ALICE.rjust(32, b"\0"), BOB.rjust(32, b"\0")), (5).to_bytes(32))

    assert abi.decode_log(TRANSFER, log) == {"from": ALICE, "to": BOB, "value": 5}
    assert abi.decode_log(TRANSFER.replace("Transfer", "Approval"), log) is None
    assert abi.decode_log(TRANSFER.replace("uint256", "uint256 indexed"), log) is None  # ERC-721's.


def test_an_indexed_string_is_its_hash():
    log = Log(ALICE, (keccak(text="Named(string)"), keccak(text="alice")), b"")
    assert abi.decode_log("Named(string indexed name)", log) == {"name": keccak(text="alice")}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (abi.encode_call("Error(string)", "too late"), "too late"),
        (abi.encode_call("Panic(uint256)", 17), "Panic(17)"),
        (abi.encode_call("Over(address,uint256)", ALICE, 9), f"Over(0x{ALICE.hex()}, 9)"),
        (b"\x01\x02\x03\x04", "0x01020304"),
        (b"", "no reason given"),
    ],
)
def test_revert_data_is_put_in_words(data, words):
    assert abi.explain_revert(data, ["Over(address who, uint256 amount)"]) == words


@pytest.mark.parametrize(
    "tail", [b"", b"\xff" * 64, (32).to_bytes(32) + b"\xff" * 64, abi.encode(["bytes"], [b"\xff"])]
)
def test_a_malformed_reason_is_shown_in_hex(tail):
    data = abi.selector("Error(string)") + tail
    assert abi.explain_revert(data) == "0x" + data.hex()
