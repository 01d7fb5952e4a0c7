import pytest
import sr25519

from satsuma_pallets.evm import addresses as chain_addresses
from satsuma_pallets.frame import origin
from satsuma_runtime import (
    BadValue,
    Key,
    account_of,
    address_of,
    create2_address,
    from_hex,
    from_ss58,
    keyless,
)

ALICE_SS58 = "5GrwvaEF5zXb26Fz9rcQpDWS57CtERHpNehXCPcNoHGKutQY"
ALICE_SEED = "0xe5be9a5092b81bca64be81d212e7f2f9eba183bb7a90954f7b76361f6edb5c0a"


@pytest.mark.parametrize("uri", ["//Alice", ALICE_SEED])
def test_a_uri_gives_the_key_that_substrate_derives(uri):
    key = Key.from_uri(uri)
    assert (key.ss58, key.account) == (ALICE_SS58, from_ss58(ALICE_SS58))


def test_a_saved_key_is_private_and_signs_as_before(tmp_path):
    key, path = Key.generate(), tmp_path / "key"
    key.save(path)

    assert path.stat().st_mode & 0o777 == 0o600
    assert sr25519.verify(Key.load(path).sign(b"0xff"), b"0xff", key.account)
    assert key.account != Key.generate().account


def test_saving_never_replaces_a_key(tmp_path):
    first = Key.generate()
    first.save(tmp_path / "key")
    with pytest.raises(FileExistsError):
        Key.generate().save(tmp_path / "key")
    assert Key.load(tmp_path / "key").account == first.account


def test_a_key_file_that_is_missing_or_open_to_others_is_refused(tmp_path):
    with pytest.raises(BadValue, match="cannot read"):
        Key.load(tmp_path / "key")
    Key.generate().save(tmp_path / "key")
    (tmp_path / "key").chmod(0o640)
    with pytest.raises(BadValue, match="chmod 600"):
        Key.load(tmp_path / "key")


def test_a_key_shows_only_its_address():
    assert (
        f"{Key.from_uri(ALICE_SEED)} {Key.from_uri(ALICE_SEED)!r}" == f"Key({ALICE_SS58}) Key({ALICE_SS58})"
    )


@pytest.mark.parametrize(
    "secret",
    ["", " ", "//", "hunter2", ALICE_SEED[:-2], ALICE_SEED[:-1] + "z", "//Alice///hunter2", "hunter2 " * 12],
)
def test_a_bad_secret_is_refused_without_being_quoted(secret):
    with pytest.raises(BadValue) as refusal:
        Key.from_uri(secret)
    assert str(refusal.value) == "a key is a phrase, a URI such as //Alice, or 0x and a 32-byte seed"
    assert refusal.value.__suppress_context__


def test_addresses_are_derived_as_the_chain_derives_them():
    for account in (keyless("timelock"), from_ss58(ALICE_SS58), account_of(b"\x01" * 20)):
        assert address_of(account) == chain_addresses.address_of(account)
    assert keyless("timelock") == origin.keyless("timelock")
    assert create2_address(b"init", bytes(32)) == chain_addresses.create2_address(b"init", bytes(32))


@pytest.mark.parametrize(
    ("parse", "text"), [(from_ss58, ""), (from_ss58, ALICE_SS58[:-1] + "Z"), (from_hex, "0xf")]
)
def test_a_mistyped_address_is_refused(parse, text):
    with pytest.raises(BadValue, match="is not"):
        parse(text)
