"""`satsuma verify` on a finished run, and on copies that have been changed."""

import json
import shutil
from contextlib import closing

import pytest

from satsuma_node.database import Access, Database, Table, number_key
from satsuma_runtime import from_hex
from tests.support.runs import run, verify


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    done = run(tmp_path_factory.mktemp("verify") / "run", "--scenario", "calm")
    assert done.result["passed"]
    return done.folder


@pytest.fixture
def shared(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run", ignore=shutil.ignore_patterns("keys", "journal.*"))


def fails(folder, words):
    done = verify(folder)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert words in done.stderr


def flip_last_byte(folder, table, key):
    with closing(Database(folder / "chains" / "satsuma", Access.DURABLE)) as database:
        value = database.get(table, key(database) if callable(key) else key)
        database.write(
            {table: {key(database) if callable(key) else key: value[:-1] + bytes([value[-1] ^ 1])}}
        )


def test_a_run_verifies_without_its_keys_and_is_left_as_it_was(shared):
    before = {path: path.read_bytes() for path in shared.rglob("*") if path.is_file()}
    done = verify(shared)
    assert (done.returncode, done.stderr, done.stdout.count("ok ")) == (0, "", 5)
    assert {path: path.read_bytes() for path in shared.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("table", "words"),
    [(Table.BODIES, ""), (Table.HEADERS, "its seal is not"), (Table.JUSTIFICATIONS, "")],
)
def test_a_changed_block_is_named(shared, table, words):
    flip_last_byte(shared, table, number_key(7))
    fails(shared, f"block 7 of satsuma does not hold: {words}")


def test_a_changed_state_is_named(shared):
    flip_last_byte(shared, Table.TRIE, lambda database: database.get(Table.HEADERS, number_key(7))[33:65])
    fails(shared, "block 7 of satsuma does not hold: its stored state has been changed")


def test_a_changed_genesis_is_named(shared):
    spec = shared / "specs" / "satsuma.json"
    spec.write_text(spec.read_text().replace("into balance", "into profit"))
    fails(shared, "block 0 of satsuma")


def test_a_changed_document_is_named(shared):
    changelog = (shared / "products" / "amm-dex" / "CHANGELOG.md").read_text()
    release = changelog.split("Release: ")[1].split()[0]
    flip_last_byte(shared, Table.INDEX, b"document:" + from_hex(release))
    fails(shared, f"the document {release}")


def test_a_changed_source_file_is_named(shared):
    source = shared / "products" / "mandate-account" / "src" / "Mandate.sol"
    source.write_text(source.read_text() + "// Nothing to see.\n")
    fails(shared, "src/Mandate.sol is not the deployed release's")


def test_a_changed_figure_is_named(shared):
    result = json.loads((shared / "result.json").read_text())
    result["holdings"][1]["recorded"] = "1"
    (shared / "result.json").write_text(json.dumps(result))
    fails(shared, 'holdings[1].recorded in result.json is "1"')
