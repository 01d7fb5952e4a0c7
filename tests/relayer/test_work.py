"""Choosing what goes in a batch."""

from satsuma_relayer.work import MAX_BATCH_BYTES, batch_of
from satsuma_runtime.ismp import MAX_REQUESTS, Outstanding


def chosen(sizes):
    requests = [Outstanding(nonce.to_bytes(32), nonce, 0, None, size, 0) for nonce, size in enumerate(sizes)]
    return [int.from_bytes(commitment) for commitment in batch_of(requests).commitments]


def test_requests_that_all_fit_keep_their_order():
    assert chosen([100] * 5) == [0, 1, 2, 3, 4]


def test_a_backlog_shares_its_batch_with_the_newest_requests():
    batch = chosen([100] * 10_000)
    assert len(batch) == MAX_REQUESTS
    assert sorted(batch) == [*range(750), *range(9_750, 10_000)]


def test_large_requests_are_cut_off_by_size_and_none_is_chosen_twice():
    assert chosen([MAX_BATCH_BYTES // 4] * 6) == [5, 0, 1, 2]
    assert chosen([MAX_BATCH_BYTES // 2 + 1, 1, 1, MAX_BATCH_BYTES // 2]) == [3, 1, 2]
