from ast import literal_eval

import pytest

from satsuma_pallets.balances import Balances
from satsuma_pallets.frame.events import EventRecord
from satsuma_pallets.frame.limits import MAX_CALL_WEIGHT
from satsuma_pallets.frame.origin import ROOT, Origin
from satsuma_pallets.frame.rehearsal import (
    MAX_ADVANCE_BLOCKS,
    MAX_STEPS,
    Advance,
    Deliver,
    Dispatch,
    RehearsalError,
    rehearse,
)
from satsuma_pallets.frame.runtime import Runtime
from satsuma_pallets.ismp.types import PostRequest
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.runtimes import BASE, BRIDGE
from satsuma_pallets.timestamp import START_OF_2025_MS
from tests.support.faulty import Faulty
from tests.support.mailbox import SATSUMA, TANGERINE, Mailbox
from tests.support.memory_chain import ALICE, BOB, ENDOWMENT, MemoryChain


@pytest.fixture
def chain():
    return MemoryChain(Runtime("satsuma", [*BASE, (100, Faulty), (101, Mailbox), *BRIDGE]))


def run(chain, *steps):
    return rehearse(chain.runtime, chain.head, chain.state_at(), steps)


def step(chain, method, *arguments, origin=ROOT):
    return Dispatch(origin, chain.runtime.call_codec.encode(chain.call(method, *arguments)))


def delivery(body):
    return Deliver(encode(PostRequest(TANGERINE, SATSUMA, 0, b"stranger", Mailbox.module_id, 0, body)))


def events(chain, outcome):
    return [record.event for record in chain.runtime.codecs.of(list[EventRecord]).decode(outcome.events)]


def test_steps_build_on_each_other_and_are_then_forgotten(chain):
    write = step(chain, Faulty.write)
    for _ in range(2):
        outcomes = run(chain, write, write)
        assert [outcome.output for outcome in outcomes] == [b"\x01", b"\x02"]
        assert events(chain, outcomes[1]) == [Faulty.Wrote(2)]
    assert chain[Faulty].writes.get() == 0


def test_any_account_acts_without_a_fee(chain):
    everything = step(
        chain, Balances.transfer_keep_alive, ALICE.account, ENDOWMENT, origin=Origin(BOB.account)
    )
    assert [outcome.error for outcome in run(chain, everything, everything)] == [
        None,
        "Balances.InsufficientBalance",
    ]


@pytest.mark.parametrize(
    ("method", "error", "detail"),
    [
        (Faulty.refuse, "Faulty.Refused", b"on principle"),
        (Faulty.crash, "Invalid", b"a bug"),
        (Faulty.emit_unencodable, "Invalid", b"256 does not fit u8"),
        (Faulty.unweighable, "Invalid", b"ZeroDivisionError"),
    ],
)
def test_a_step_that_fails_or_trips_a_bug_is_an_outcome_and_changes_nothing(chain, method, error, detail):
    failed, following = run(chain, step(chain, method), step(chain, Faulty.write))
    assert (failed.ok, failed.error, events(chain, failed)) == (False, error, [])
    assert detail in failed.detail
    assert (following.ok, following.output) == (True, b"\x01")


def test_steps_see_the_next_block_until_they_advance(chain):
    chain.next_block()
    describe = step(chain, Faulty.describe_block)
    before, _, after = run(chain, describe, Advance(10), describe)
    assert literal_eval(before.output.decode()) == (2, START_OF_2025_MS + 4_000, chain.head.hash)
    assert literal_eval(after.output.decode()) == (12, START_OF_2025_MS + 24_000, None)


def test_a_request_reaches_its_module_without_a_proof(chain):
    outcomes = run(chain, delivery(b"hello"), delivery(b"poison"))
    assert [outcome.error for outcome in outcomes] == [None, "Mailbox.Refused"]


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([Advance(1)] * (MAX_STEPS + 1), f"the limit is {MAX_STEPS}"),
        ([Advance(1)] * 17, "together they weigh"),
        ([delivery(b"heavy")] * 9, "together they weigh"),
        ([Advance(0)], "step 0 must advance"),
        ([Advance(MAX_ADVANCE_BLOCKS + 1)], "step 0 must advance"),
        ([Advance(1), Dispatch(ROOT, b"\xff")], "step 1 does not decode"),
        ([Deliver(b"")], "step 0 does not decode"),
    ],
)
def test_malformed_or_excessive_steps_are_refused_whole(chain, steps, reason):
    with pytest.raises(RehearsalError, match=reason):
        run(chain, *steps)


def test_a_call_too_heavy_for_a_block_is_not_rehearsed(chain):
    with pytest.raises(RehearsalError, match="step 0 weighs more"):
        run(chain, step(chain, Faulty.weigh, MAX_CALL_WEIGHT + 1, 0))
