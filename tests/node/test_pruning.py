import random

import lmdb
import pytest

from satsuma_node.database import Access, Database, Table
from satsuma_node.errors import SetupError
from satsuma_node.pruning import References
from satsuma_pallets.primitives.trie import EMPTY_ROOT, StateTrie, Trie
from tests.support.inner_node import inner_node
from tests.support.nodes import RpcFailure
from tests.support.wire import ALICE, FERDIE, Wire

KEPT = 3


def needed_by(database, roots):
    """Every hash that reading these states whole asks for."""
    asked = set()

    def fetch(digest):
        asked.add(digest)
        return database.trie_node(digest)

    for root in roots:
        state = StateTrie(Trie(fetch, root))
        for trie in (state.main, state.trie(b"c")):
            assert None not in map(trie.get, trie.keys())
    return asked


@pytest.mark.parametrize("seed", range(3))
def test_exactly_the_nodes_of_the_kept_states_remain(tmp_path, seed):
    rng, database, roots, values = random.Random(seed), Database(tmp_path, Access.THROWAWAY), [], [b"a" * 40]

    def changes():
        keys = [bytes(rng.choices(b"\x00\x01\x10", k=rng.randint(1, 3))) for _ in range(rng.randint(0, 6))]
        return {key: rng.choice([None, None, b"short", values[0], rng.choice(values[-6:])]) for key in keys}

    for _ in range(150):
        update = StateTrie(Trie(database.trie_node, roots[-1] if roots else EMPTY_ROOT)).update(
            changes(), {b"c": changes()}
        )
        values += update.created.values()  # So that some values are the very bytes of a node.
        references = References(database, update.created)
        references.keep(update.root)
        roots.append(update.root)
        if len(roots) > KEPT:
            references.release(roots.pop(0))
        database.write(references.rows())
        needed = needed_by(database, roots)
    database.close()

    with lmdb.open(str(tmp_path), max_dbs=len(Table)) as env, env.begin(env.open_db(b"trie")) as reader:
        assert {key for key, _ in reader.cursor()} == needed


def test_a_pruned_node_keeps_every_block_and_only_the_newest_states(tmp_path):
    with inner_node(base_path=tmp_path, pruning=40) as node:
        wire = Wire(node)
        sent = wire.transfer(ALICE, amount=7)
        wire.submit(sent)
        first = node.seal()
        node.seal(30)
        assert wire.balance(FERDIE.aura_public, first) == 10**24 + 7
    with inner_node(base_path=tmp_path, pruning=KEPT) as node:
        node.seal(5)
    with inner_node(base_path=tmp_path) as node:
        wire = Wire(node)
        node.seal(4)
        assert wire.balance(FERDIE.aura_public, node.rpc("chain_getBlockHash", 38)) == 10**24 + 7
        with pytest.raises(RpcFailure, match="State already discarded for block 37: the oldest is 38"):
            wire.balance(FERDIE.aura_public, node.rpc("chain_getBlockHash", 37))
        assert wire.body(first) == [sent]
        assert node.rpc("state_getMetadata", first) == node.rpc("state_getMetadata")


def test_an_archive_is_not_pruned_by_mistake(tmp_path):
    with inner_node(base_path=tmp_path):
        pass
    with pytest.raises(SetupError, match="is an archive"), inner_node(base_path=tmp_path, pruning=KEPT):
        pass
