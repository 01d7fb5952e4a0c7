import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from satsuma_pallets.primitives.codec import encode_compact
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.trie import (
    CHILD_PREFIX,
    EMPTY_ROOT,
    MissingNode,
    NodeCache,
    Proof,
    StateTrie,
    Trie,
    TrieError,
    ordered_root,
    prove,
    root_of,
    update,
)
from tests.support.javascript import run_script

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)

# Few symbols, so that keys often share nibbles and are prefixes of one another.
keys = st.lists(st.sampled_from([0x00, 0x01, 0x10, 0xFF]), max_size=4).map(bytes)
values = st.sampled_from([b"", b"x", b"y" * 32, b"z" * 33])
batches = st.lists(st.dictionaries(keys, st.none() | values, max_size=12), min_size=1, max_size=5)


def grow(*changes, version=1):
    """A trie after each batch of changes in turn, and a dictionary after the same."""
    nodes, entries = {}, {}
    trie = Trie(nodes.get, cache=NodeCache(capacity=16))
    for batch in changes:
        updated = update(trie, batch, version)
        nodes.update(updated.created)
        trie = Trie(nodes.get, updated.root, trie.cache)
        entries |= batch
    return trie, {key: value for key, value in entries.items() if value is not None}


def random_case(rng):
    stem = rng.randbytes(rng.choice([0, 0, 7, 8, 15, 31, 32, 135, 160]))  # Each header's count spills over.
    pool = [stem[: rng.randint(0, len(stem))] + rng.randbytes(rng.choice([0, 1, 2])) for _ in range(20)]
    pool += [rng.randbytes(1) + stem for _ in range(10)]

    def value():
        return None if rng.random() < 0.35 else rng.randbytes(rng.choice([0, 1, 20, 31, 32, 33, 70]))

    changes = [
        {key: value() for key in rng.sample(pool, rng.randint(1, 30))} for _ in range(rng.randint(1, 4))
    ]
    version = rng.choice([0, 1, 1])
    return *grow(*changes, version=version), version, rng.sample(pool, 5)


def hexed(data):
    return "0x" + data.hex()


def question(entries, version, proof=()):
    pairs = [[hexed(key), hexed(value)] for key, value in entries.items()]
    return {"entries": pairs, "version": version, "proof": [hexed(node) for node in proof]}


def test_roots_and_proofs_agree_with_smoldot_after_random_writes_and_deletions():
    cases = [random_case(random.Random(seed)) for seed in range(400)]
    questions = [question(entries, version, prove(trie, asked)) for trie, entries, version, asked in cases]

    answers = run_script("trie/smoldot.js", questions)

    for seed, ((trie, entries, _, asked), answer) in enumerate(zip(cases, answers, strict=True)):
        assert answer["root"] == hexed(trie.root), seed
        proven = dict(answer["proven"])
        for key in asked:
            assert proven.get(hexed(key)) == (hexed(entries[key]) if key in entries else None), seed


def test_the_root_of_a_list_agrees_with_smoldot():
    lists = [
        [random.Random(index).randbytes(index % 90) for index in range(size)] for size in (0, 1, 70, 300)
    ]
    indexed = [{encode_compact(index): item for index, item in enumerate(items)} for items in lists]

    answers = run_script("trie/smoldot.js", [question(entries, version=0) for entries in indexed])

    assert [answer["root"] for answer in answers] == [hexed(ordered_root(items)) for items in lists]


@seeded
@given(batches)
def test_the_root_depends_on_the_entries_and_not_on_their_history(changes):
    trie, entries = grow(*changes)
    assert trie.root == root_of(entries)
    assert update(trie, dict.fromkeys(entries)).root == EMPTY_ROOT


@seeded
@given(batches, keys, st.none() | keys)
def test_keys_come_in_order_from_a_prefix_and_a_starting_point(changes, prefix, after):
    trie, entries = grow(*changes)
    wanted = [key for key in sorted(entries) if key.startswith(prefix) and (after is None or key > after)]
    assert list(trie.keys(prefix, after)) == wanted


@seeded
@given(batches, st.lists(keys, min_size=1, max_size=5))
def test_a_proof_shows_presence_and_absence_and_needs_each_of_its_nodes(changes, asked):
    trie, entries = grow(*changes)
    nodes = prove(trie, asked)

    proof = Proof(trie.root, nodes)
    assert [proof.get(key) for key in asked] == [entries.get(key) for key in asked]
    proof.finish()

    for lost in nodes:
        truncated = Proof(trie.root, [node for node in nodes if node != lost])
        with pytest.raises(MissingNode):
            list(map(truncated.get, asked))


def test_children_held_inside_their_parent_are_proven_by_that_node_alone():
    trie, entries = grow({b"\x10": b"a", b"\x20": b"b"})
    (root,) = prove(trie, list(entries))
    proof = Proof(trie.root, [root])
    assert [proof.get(key) for key in (b"\x10", b"\x20", b"\x30")] == [b"a", b"b", None]


def test_a_partial_key_of_odd_length_is_not_taken_for_its_padded_form():
    trie, entries = grow({b"\x1a\xbc": b"x" * 33, b"\x2a\xbc": b"y" * 33})  # Each leaf holds the nibbles abc.
    aliases = [b"\x0a\xbc", b"\x10\xab", b"\x10\xab\xc0", b"\x1a\xbc\x00", b"\x1a"]
    proof = Proof(trie.root, prove(trie, [*entries, *aliases]))
    assert [proof.get(key) for key in [*entries, *aliases]] == [*entries.values(), *[None] * len(aliases)]


def test_an_empty_value_is_not_absence():
    trie, _ = grow({b"empty": b"", b"other": b"x"})
    proof = Proof(trie.root, prove(trie, [b"empty", b"emptier"]))
    assert (proof.get(b"empty"), proof.get(b"emptier")) == (b"", None)


@pytest.mark.parametrize("nodes", [[], [b"\x00"]])
def test_the_empty_trie_proves_every_key_absent(nodes):
    proof = Proof(EMPTY_ROOT, nodes)
    assert proof.get(b"anything") is None
    proof.finish()


def test_a_proof_with_a_changed_value_proves_nothing():
    trie, _ = grow({b"balance": b"100"})
    forged = [node.replace(b"100", b"999") for node in prove(trie, [b"balance"])]
    with pytest.raises(MissingNode):
        Proof(trie.root, forged).get(b"balance")


def test_a_padded_proof_is_refused():
    trie, _ = grow({b"a": b"1" * 40, b"b": b"2" * 40})
    nodes = prove(trie, [b"a", b"b"])
    with pytest.raises(TrieError, match="repeats"):
        Proof(trie.root, nodes + nodes[:1])
    proof = Proof(trie.root, nodes)
    proof.get(b"a")
    with pytest.raises(TrieError, match="unused"):
        proof.finish()


@pytest.mark.parametrize(
    "node",
    [
        pytest.param("", id="no bytes"),
        pytest.param("01", id="unknown kind"),
        pytest.param("411100", id="padding that is not zero"),
        pytest.param("42aa0401ff", id="trailing byte"),
        pytest.param("42aa0801", id="value cut short"),
        pytest.param("7fffff", id="endless key length"),
        pytest.param("800000", id="branch without children"),
        pytest.param("80000484" + "00" * 33, id="child longer than a hash"),
        pytest.param("80000400", id="child of no bytes"),
    ],
)
def test_a_malformed_node_is_refused(node):
    data = bytes.fromhex(node)
    with pytest.raises(TrieError):
        Proof(blake2_256(data), [data]).get(b"\xaa")


@seeded
@given(batches, keys, st.integers(0, 200), st.binary(max_size=3), st.integers(0, 3))
@example([{b"\x00": b"x", b"\x10": b"x"}], b"\x00", 3, b"\xff", 1)
def test_a_damaged_node_under_a_matching_root_is_read_or_refused(changes, key, position, patch, removed):
    trie, _ = grow(*changes)
    for node in prove(trie, [key]):
        at = position % len(node)
        damaged = node[:at] + patch + node[at + removed :]
        try:
            value = Proof(blake2_256(damaged), [damaged]).get(key)
        except TrieError:
            continue
        assert value is None or value in damaged


def test_a_child_trie_is_proven_through_its_root_in_the_main_trie():
    nodes = {}
    updated = StateTrie(Trie(nodes.get)).update({b"key": b"main"}, {b"child": {b"key": b"child"}})
    nodes.update(updated.created)
    state = StateTrie(Trie(nodes.get, updated.root))

    proof = state.prove([b"key"], b"child")
    child_root = Proof(updated.root, proof).get(CHILD_PREFIX + b"child")

    assert Proof(child_root, proof).get(b"key") == b"child"
    assert state.get(b"key") == b"main"
    assert state.update({}, {b"child": {b"key": None}}).root == root_of({b"key": b"main"})
