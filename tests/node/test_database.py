import signal

import lmdb
import pytest

from satsuma_node.spec import ChainSpec
from tests.support.nodes import RpcFailure, refusal_of
from tests.support.wire import ALICE, BOB, FERDIE, Wire


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("how", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_restart_continues_the_chain(start_node, tmp_path, how, status):
    node = start_node(base_path=tmp_path)
    wire = Wire(node)
    wire.submit(wire.transfer(ALICE, amount=7))
    head = node.seal(2)
    block, time_ms = node.rpc("chain_getBlock"), wire.time_ms()

    assert node.stop(how) == status
    node.start()

    assert node.rpc("chain_getBlock") == block
    wire.submit(wire.transfer(ALICE, amount=5))
    node.seal()
    assert node.rpc("chain_getHeader")["parentHash"] == head
    assert wire.time_ms() == time_ms + 2000
    assert wire.balance(FERDIE.aura_public) - wire.balance(FERDIE.aura_public, wire.genesis) == 12
    assert node.log == ""


def test_a_folder_serves_one_node_and_one_chain(start_node, tmp_path):
    folder, altered = tmp_path / "chain", tmp_path / "altered.json"
    node = start_node(base_path=folder)
    flags = "--base-path", folder, "--rpc-port", "0"

    assert f"another node is using {folder}" in refusal_of("node", "--chain", "satsuma-dev", *flags)
    node.stop()

    ChainSpec.load("satsuma-dev").with_genesis(Sudo={"key": "0x" + BOB.aura_public.hex()}).write(altered)
    for other in ("tangerine-dev", altered):
        assert f"{folder} holds satsuma-dev" in refusal_of("node", "--chain", other, *flags)


def test_a_database_of_another_format_is_refused(tmp_path):
    with lmdb.open(str(tmp_path), max_dbs=1) as env, env.begin(env.open_db(b"meta"), write=True) as writer:
        writer.put(b"format", b"99")
    assert "has format 99" in refusal_of("node", "--dev", "--base-path", tmp_path, "--rpc-port", "0")


def test_a_read_only_node_serves_a_stored_chain_and_changes_nothing(start_node, tmp_path):
    writer = start_node(base_path=tmp_path)
    head = writer.seal(2)
    writer.stop()
    before = contents(tmp_path)

    reader = start_node(base_path=tmp_path, sealing=None, flags=["--read-only"])
    wire = Wire(reader)

    assert reader.rpc("chain_getFinalizedHead") == head
    assert wire.balance(ALICE.aura_public, wire.genesis) == 10**24
    assert wire.submit(wire.transfer(ALICE))[0].data == "this node is read-only"
    with pytest.raises(RpcFailure, match="Method not found"):
        reader.seal()
    assert reader.stop() == 0
    assert contents(tmp_path) == before


def test_a_temporary_chain_leaves_nothing_behind(start_node, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    node = start_node()
    assert list(tmp_path.glob("*/data.mdb"))
    node.stop()
    assert not list(tmp_path.glob("*/data.mdb"))
