"""`satsuma node`: its flags, its keys and its chain specs."""

import json
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
from eth_account import Account
from substrateinterface import Keypair
from typer.testing import CliRunner

from satsuma_lab.cli import app
from satsuma_lab.commands import Mistake
from satsuma_node.errors import SetupError
from satsuma_node.keys import DEV_NAMES, AuthorityKeys
from satsuma_node.node import Settings, open_node
from satsuma_node.rpc.dispatch import Dispatcher
from satsuma_node.rpc.modules import served_methods
from satsuma_node.sealing import Manual
from satsuma_node.spec import SHIPPED, ChainSpec
from satsuma_pallets.primitives.ss58 import parse_account
from satsuma_runtime.addresses import to_ss58
from tests.support.inner_node import inner_node
from tests.support.nodes import refusal_of, request, to_json
from tests.support.wire import ALICE, BOB, Wire

DEV_PHRASE = "bottom drive obey lake curtain smoke basket hold race lonely fit walk"
SECRET = "0x" + "5e" * 32 + "//validator"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "give --chain"),
        (["--dev", "--frobnicate"], "No such option"),
        (["--dev", "--rpc-port", "70000"], "--rpc-port"),
        (["--dev", "--tmp", "--base-path", "here"], "contradict"),
        (["--dev", "--read-only"], "--read-only"),
        (["--dev", "--rpc-external", "--sealing", "manual"], "engine_createBlock off"),
        (["--dev", "--sealing", "0"], "not a sealing mode"),
        (["--chain", "mandarin", "--tmp"], "one of satsuma-dev, tangerine-dev"),
    ],
)
def test_a_mistake_is_told_in_one_line(flags, said):
    assert said in refusal_of("node", *flags)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} (it is in use)" in refusal_of("node", "--dev", "--rpc-port", str(port))


def test_the_command_loads_no_heavy_library_before_it_needs_one():
    script = "import sys, satsuma_lab.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"satsuma_pallets", "aiohttp", "substrateinterface", "pydantic", "anthropic"} & set(loaded)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format": 2}, "its format is 2"),
        ({"id": "../up"}, "its id may hold only"),
        ({"genesis": []}, "its genesis must be an object"),
        ({"bootNodes": []}, "unknown field, bootNodes"),
        ({"runtime": "clementine"}, "give one of satsuma, tangerine"),
        ({"genesis": {"Balances": {"balance": []}}}, "Balances"),
        ({"genesis": {}}, "has 0 validators"),
        ({"chainType": "Live"}, "--key-file"),
    ],
)
def test_a_spec_that_cannot_run_is_refused_by_its_fault(tmp_path, change, said):
    path = tmp_path / "spec.json"
    path.write_text(json.dumps(json.loads((SHIPPED / "satsuma-dev.json").read_text()) | change))
    with pytest.raises(SetupError, match=said), open_node(Settings(ChainSpec.load(path), None, Manual())):
        pass


@pytest.mark.parametrize("name", ["satsuma-dev", "tangerine-dev"])
def test_a_dev_spec_funds_the_well_known_accounts(name):
    Account.enable_unaudited_hdwallet_features()
    paths = [f"m/44'/60'/0'/0/{index}" for index in range(10)]
    addresses = [Account.from_mnemonic("test " * 11 + "junk", account_path=path).address for path in paths]
    accounts = [Keypair.create_from_uri(f"//{name}").public_key for name in DEV_NAMES]
    accounts += [bytes.fromhex(address[2:]) + b"\xee" * 12 for address in addresses]

    assert [parse_account(who) for who, _ in ChainSpec.load(name).genesis["Balances"]["balances"]] == accounts


@pytest.mark.parametrize(
    "uri", ["//Alice//stash", f"{DEV_PHRASE}//Bob", "//" + "long" * 10, "//7", DEV_PHRASE]
)
def test_keys_derive_as_in_other_substrate_software(uri):
    assert AuthorityKeys.from_uri(uri).aura_public == Keypair.create_from_uri(uri).public_key


def test_a_chain_of_ones_own_is_sealed_with_its_key_file(start_node, tmp_path):
    validator = AuthorityKeys.from_uri(SECRET).validator()
    spec = replace(ChainSpec.load("tangerine-dev"), chain_type="Live")
    spec = spec.with_genesis(Session={"validators": [validator]})
    key_file = tmp_path / "key"
    key_file.touch()
    key_file.chmod(0o640)
    assert "run chmod 600" in refusal_of("node", "--dev", "--rpc-port", "0", "--key-file", key_file)
    key_file.chmod(0o600)

    for wrong in (SECRET + "2", SECRET[1:]):
        key_file.write_text(wrong)
        with pytest.raises(SetupError) as refusal, open_node(Settings(spec, None, Manual(), [key_file])):
            pass
        assert "--key-file" in str(refusal.value)
        assert "5e5e" not in str(refusal.value)

    key_file.write_text(SECRET + "\n")
    node = start_node(spec, flags=["--key-file", key_file])
    node.seal()
    assert node.height() == 1


def test_unsafe_methods_are_withheld_from_an_external_interface():
    with open_node(Settings(ChainSpec.load("tangerine-dev"), None, Manual())) as node:
        dispatcher = Dispatcher(node, served_methods(node), allow_unsafe=False)
        assert b"is unsafe" in dispatcher.answer(to_json(request("engine_createBlock")))
        assert b"engine_" not in dispatcher.answer(to_json(request("rpc_methods")))
        assert node.chain.head.number == 0


@pytest.mark.parametrize("template", ["satsuma-dev", "tangerine-dev"])
def test_a_generated_key_and_spec_start_a_chain_that_trusts_no_well_known_key(tmp_path, template):
    def printed(*arguments):
        return CliRunner().invoke(app, ["node", *map(str, arguments)], catch_exceptions=False).stdout

    key_file, spec_file, friend = tmp_path / "key", tmp_path / "spec.json", b"\x07" * 32
    public = printed("generate-key", key_file)
    secret, owner = key_file.read_text().strip(), parse_account(json.loads(public)["account"])
    flags = "--chain", template, "--name", "My chain!", "--key-file", key_file, "--fund", "0x" + friend.hex()
    spec_file.write_text(printed("build-spec", *flags))

    with inner_node(spec_file, key_files=[key_file]) as node:
        wire = Wire(node)
        wire.submit(wire.transfer(AuthorityKeys.load(key_file), to=friend))
        node.seal()
        assert (node.spec.id, node.spec.chain_type) == ("my-chain", "Live")
        assert wire.balance(friend) == 10**24 + 1
        assert parse_account(node.spec.genesis["Sudo"]["key"]) == owner
    for known in (ALICE, BOB):
        assert known.grandpa_public.hex() not in spec_file.read_text()
        assert to_ss58(known.aura_public) not in spec_file.read_text()
    assert secret[2:] not in public + spec_file.read_text()
    assert json.loads(printed("build-spec", "--chain", template))["id"] == template
    with pytest.raises(Mistake, match="File exists"):
        printed("generate-key", key_file)
    with pytest.raises(Mistake, match="is not an account"):
        printed("build-spec", *flags, "--root", "Alice")
    with pytest.raises(Mistake, match="give --name and --key-file"):
        printed("build-spec", "--name", "Keyless")
