import pytest

from satsuma_pallets.frame.state import State
from satsuma_pallets.primitives.trie import EMPTY_ROOT, StateTrie, Trie


@pytest.fixture
def state():
    empty = StateTrie(Trie({}.get, EMPTY_ROOT))
    update = empty.update({b"old": b"1"}, {b"child": {b"old": b"2"}})
    return State(StateTrie(Trie(update.created.get, update.root)))


def root(state):
    return state.backend.update(state.main, state.children).root


def test_writes_and_deletions_hide_the_backend_and_leave_it_alone(state):
    state.put(b"old", None)
    state.child_put(b"child", b"old", b"3")
    assert (state.get(b"old"), state.child_get(b"child", b"old")) == (None, b"3")
    assert (state.backend.get(b"old"), state.backend.get(b"old", b"child")) == (b"1", b"2")


def test_a_rollback_undoes_every_kind_of_write(state):
    before, checkpoint = root(state), state.checkpoint()
    state.put(b"old", None)
    state.put(b"new", b"1")
    state.child_put(b"child", b"old", None)
    state.child_put(b"another", b"new", b"1")
    state.index(b"document", b"text")
    state.set_scratch("note", 1)
    state.events.append("event")
    assert root(state) != before
    state.rollback(checkpoint)
    assert root(state) == before
    assert (state.indexed, state.scratch, state.events) == ({}, {}, [])


def test_a_failed_transaction_keeps_what_came_before_and_undoes_those_inside(state):
    def write_and_fail():
        state.put(b"key", b"outer")
        with state.transaction():
            state.put(b"key", b"inner")
        assert state.get(b"key") == b"inner"
        raise KeyError

    state.put(b"key", b"before")
    with pytest.raises(KeyError), state.transaction():
        write_and_fail()
    assert state.get(b"key") == b"before"


def test_writing_the_same_value_is_no_change(state):
    state.put(b"old", b"1")
    state.put(b"new", b"1")
    assert (state.changed(b"old"), state.changed(b"new")) == (False, True)


def test_an_outer_recording_includes_the_reads_of_an_inner_one(state):
    with state.recording_reads() as outer:
        state.get(b"first")
        with state.recording_reads() as inner:
            state.get(b"second")
    state.get(b"third")
    assert (outer, inner) == ({b"first", b"second"}, {b"second"})
