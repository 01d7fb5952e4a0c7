"""GRANDPA's proof that a block is final, and the digest by which its authorities hand over."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.types import H256, U32, U64, Bytes32, Bytes64, Choice, MaxLen, Record

GRANDPA_ENGINE = b"FRNK"
MAX_AUTHORITIES = 1024

_PRECOMMIT = b"\x01"


class InvalidJustification(ValueError):
    """The justification does not prove that its target is final."""


class Authority(Record):
    """An ed25519 key, and the weight of its vote."""

    key: Bytes32
    weight: U64 = 1


Authorities = Annotated[list[Authority], MaxLen(MAX_AUTHORITIES)]


class ConsensusLog(Choice, path="sp_consensus_grandpa::ConsensusLog"):
    """What a header's `FRNK` digest can announce."""


class ScheduledChange(ConsensusLog, index=1):
    """The present set finalises `delay` more blocks, and the next set those that follow."""

    next_authorities: Authorities
    delay: U32


class Precommit(Record):
    """One authority's vote for a block, and so for all its ancestors."""

    target_hash: H256
    target_number: U32
    signature: Bytes64
    key: Bytes32


class Justification(Record):
    """`votes_ancestries` links the votes for descendants of the target back to it."""

    round: U64
    target_hash: H256
    target_number: U32
    precommits: Annotated[list[Precommit], MaxLen(MAX_AUTHORITIES)]
    votes_ancestries: Annotated[list[Header], MaxLen(MAX_AUTHORITIES)]


def precommit_message(target_hash: bytes, target_number: int, round_: int, set_id: int) -> bytes:
    """The bytes that an authority signs."""
    numbers = target_number.to_bytes(4, "little"), round_.to_bytes(8, "little"), set_id.to_bytes(8, "little")
    return b"".join([_PRECOMMIT, target_hash, *numbers])


def justify(block_hash: bytes, number: int, set_id: int, keys: Iterable[SigningKey]) -> Justification:
    """Vote for a block with each key. Every block has a round of its own, which bears its number."""
    message = precommit_message(block_hash, number, number, set_id)
    votes = [
        Precommit(block_hash, number, key.sign(message).signature, bytes(key.verify_key)) for key in keys
    ]
    return Justification(number, block_hash, number, votes, [])


def verify(justification: Justification, authorities: Sequence[Authority], set_id: int) -> None:
    """Raise `InvalidJustification` unless over two thirds of the set voted for the target."""
    weights = {authority.key: authority.weight for authority in authorities}
    voters = {vote.key for vote in justification.precommits}
    if len(voters) != len(justification.precommits):
        raise InvalidJustification("an authority votes twice")
    if not voters <= weights.keys():
        raise InvalidJustification("a voter is not in the authority set")
    if 3 * sum(weights[voter] for voter in voters) <= 2 * sum(weights.values()):
        raise InvalidJustification("the voters hold no more than two thirds of the weight")

    _check_ancestry(justification)

    for vote in justification.precommits:
        message = precommit_message(vote.target_hash, vote.target_number, justification.round, set_id)
        try:
            VerifyKey(vote.key).verify(message, vote.signature)
        except BadSignatureError:
            raise InvalidJustification("a signature is wrong") from None


def _check_ancestry(justification: Justification) -> None:
    """Each vote is for the target or a descendant, and each header lies on the way from one."""
    unused = {header.hash: header for header in justification.votes_ancestries}
    if len(unused) != len(justification.votes_ancestries):
        raise InvalidJustification("an ancestry header is repeated")
    linked = {(justification.target_hash, justification.target_number)}
    for vote in justification.precommits:
        block_hash, number = vote.target_hash, vote.target_number
        while (block_hash, number) not in linked:
            header = unused.pop(block_hash, None)
            if header is None or header.number != number:
                raise InvalidJustification("a vote does not descend from the target")
            linked.add((block_hash, number))
            block_hash, number = header.parent_hash, number - 1
    if unused:
        raise InvalidJustification("an ancestry header is not used")
