import pytest
from scalecodec.base import RuntimeConfigurationObject, ScaleBytes
from scalecodec.type_registry import load_type_registry_preset

from satsuma_pallets.balances import Balances
from satsuma_pallets.frame.api import ApiError, FeeDetails, FeeInfo, RuntimeApi, ValidTransaction
from satsuma_pallets.frame.executive import Executive
from satsuma_pallets.frame.limits import BASE_EXTRINSIC_WEIGHT, WireWeight
from satsuma_pallets.frame.validity import Invalid
from satsuma_pallets.frame.version import RuntimeVersion
from satsuma_pallets.primitives.extrinsic import Era
from satsuma_pallets.primitives.scale import codec_of, decode, encode
from satsuma_pallets.primitives.types import U32, U128
from satsuma_pallets.runtimes import RUNTIMES
from satsuma_pallets.system import System
from tests.support.memory_chain import ALICE, ENDOWMENT, MemoryChain, base_runtime

u32 = codec_of(U32).encode


@pytest.fixture
def chain():
    return MemoryChain(base_runtime())


def ask(chain, name, data=b""):
    return RuntimeApi.of(chain.executive).call(name, data, chain.head, chain.state_at())


def validate(chain, raw):
    return ask(chain, "TaggedTransactionQueue_validate_transaction", b"\x02" + raw + chain.head.hash)


@pytest.mark.parametrize("name", RUNTIMES)
def test_scalecodec_reads_every_pallet_from_the_metadata(name):
    runtime, oracle = RUNTIMES[name](), RuntimeConfigurationObject()
    oracle.update_type_registry(load_type_registry_preset("core"))
    metadata = oracle.create_scale_object(
        "MetadataVersioned", ScaleBytes(RuntimeApi.of(Executive(runtime)).formats[14])
    )
    metadata.decode()
    declared = {pallet.name: pallet.index for pallet in runtime.pallets}
    assert {pallet.value["name"]: pallet.value["index"] for pallet in metadata.pallets} == declared


def test_the_version_and_two_formats_of_metadata_are_served(chain):
    assert decode(RuntimeVersion, ask(chain, "Core_version")).spec_name == "test"
    assert ask(chain, "Metadata_metadata_versions") == b"\x08" + u32(14) + u32(15)
    assert ask(chain, "Metadata_metadata_at_version", u32(14)) == b"\x01" + ask(chain, "Metadata_metadata")
    assert ask(chain, "Metadata_metadata_at_version", u32(16)) == b"\x00"


def test_the_nonce_is_that_of_the_finished_block(chain):
    chain.submit(ALICE, System.remark, b"")
    assert ask(chain, "AccountNonceApi_account_nonce", ALICE.account) == u32(0)
    chain.next_block()
    assert ask(chain, "AccountNonceApi_account_nonce", ALICE.account) == u32(1)


def test_every_quote_adds_up_to_the_fee_that_is_charged(chain):
    call = chain.call(System.remark, b"hello")
    raw = chain.signed(ALICE, call)

    def quote(function, data):
        return ask(chain, f"TransactionPaymentApi_query_{function}", data)

    info = decode(FeeInfo, quote("info", raw + u32(len(raw))))
    details = decode(FeeDetails, quote("fee_details", raw + u32(len(raw))))
    parts = [quote("weight_to_fee", encode(info.weight)), quote("length_to_fee", u32(len(raw)))]
    chain.apply(raw)
    charged = ENDOWMENT - chain[Balances].free(ALICE.account)
    assert info.weight == WireWeight.of(BASE_EXTRINSIC_WEIGHT + call.weight)
    assert (
        info.partial_fee == details.inclusion_fee.total == sum(map(codec_of(U128).decode, parts)) == charged
    )


def test_a_later_nonce_requires_what_the_earlier_provides(chain):
    call = chain.call(System.remark, b"")
    answers = [validate(chain, chain.signed(ALICE, call, nonce=n, tip=9, era=Era(8, 0))) for n in (0, 1)]
    assert [answer[0] for answer in answers] == [0, 0]
    first, second = (decode(ValidTransaction, answer[1:]) for answer in answers)
    assert (first.requires, first.priority, first.longevity) == ([], 9, 7)
    assert second.requires == first.provides != second.provides


def test_an_invalid_extrinsic_is_an_answer_not_an_error(chain):
    raw = chain.signed(ALICE, chain.call(System.remark, b""), tip=ENDOWMENT)
    assert validate(chain, raw) == bytes([1, 0, Invalid.Payment])


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("Core_nothing", b"", "no function Core_nothing"),
        ("AccountNonceApi_account_nonce", b"short", "do not decode"),
        ("TransactionPaymentApi_query_info", b"\x04\xff" + u32(2), "does not decode"),
    ],
)
def test_a_bad_request_names_its_fault(chain, name, data, reason):
    with pytest.raises(ApiError, match=reason):
        ask(chain, name, data)
