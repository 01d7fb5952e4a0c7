"""When GRANDPA's votes make a block final."""

from dataclasses import replace

import pytest

from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.justification import (
    Authority,
    InvalidJustification,
    Precommit,
    justify,
    precommit_message,
    verify,
)
from tests.support.memory_chain import grandpa_key

KEYS = [grandpa_key(name) for name in "abcd"]
TARGET = Header(bytes(32), 7, bytes(32), bytes(32), [])
CHILD = replace(TARGET, parent_hash=TARGET.hash, number=8)


def weighted(*weights):
    return [Authority(bytes(key.verify_key), weight) for key, weight in zip(KEYS, weights, strict=False)]


def votes(*voters):
    return justify(TARGET.hash, TARGET.number, 0, [KEYS[voter] for voter in voters])


def vote_for(header):
    signature = KEYS[0].sign(precommit_message(header.hash, header.number, TARGET.number, 0)).signature
    return Precommit(header.hash, header.number, signature, bytes(KEYS[0].verify_key))


def test_a_precommit_signs_its_kind_target_round_and_set():
    expected = "01" + "aa" * 32 + "02000000" + "0300000000000000" + "0400000000000000"
    assert precommit_message(b"\xaa" * 32, 2, 3, 4).hex() == expected


@pytest.mark.parametrize(("weights", "voters"), [((1,), [0]), ((1, 1, 1, 1), [0, 1, 3]), ((201, 100), [0])])
def test_just_over_two_thirds_of_the_weight_is_enough(weights, voters):
    justification = votes(*voters)
    verify(justification, weighted(*weights), 0)
    with pytest.raises(InvalidJustification, match="signature"):
        verify(justification, weighted(*weights), 1)


@pytest.mark.parametrize(
    ("weights", "voters", "reason"),
    [
        ((1, 1, 1), [0, 1], "two thirds"),
        ((200, 100), [0], "two thirds"),
        ((1, 1, 1, 1), [0, 1], "two thirds"),
        ((), [], "two thirds"),
        ((1, 1, 1, 1), [0, 0, 0], "twice"),
        ((1, 1, 1), [0, 1, 2, 3], "not in the authority set"),
    ],
)
def test_too_few_repeated_or_unknown_voters_are_refused(weights, voters, reason):
    with pytest.raises(InvalidJustification, match=reason):
        verify(votes(*voters), weighted(*weights), 0)


def test_a_vote_for_a_descendant_counts_only_with_exactly_its_ancestry():
    justification = replace(votes(), precommits=[vote_for(CHILD)], votes_ancestries=[CHILD])
    verify(justification, weighted(1), 0)
    stranger = replace(CHILD, parent_hash=b"\x01" * 32)
    for spoilt in (
        replace(justification, votes_ancestries=[]),
        replace(justification, votes_ancestries=[CHILD, CHILD]),
        replace(justification, votes_ancestries=[CHILD, stranger]),
        replace(justification, precommits=[vote_for(stranger)], votes_ancestries=[stranger]),
    ):
        with pytest.raises(InvalidJustification, match=r"ancestry|descend"):
            verify(spoilt, weighted(1), 0)
