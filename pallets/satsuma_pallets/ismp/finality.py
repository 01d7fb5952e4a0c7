"""The rules by which a light client follows a GRANDPA chain. Pure functions of headers and votes."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import TypeVar

from satsuma_pallets.ismp.messages import Headers
from satsuma_pallets.ismp.types import StateMachine
from satsuma_pallets.primitives.block import Consensus, Header
from satsuma_pallets.primitives.justification import (
    GRANDPA_ENGINE,
    Authorities,
    Authority,
    ConsensusLog,
    Justification,
    ScheduledChange,
    verify,
)
from satsuma_pallets.primitives.scale import decode, encode
from satsuma_pallets.primitives.types import H256, U32, U64, Record

R = TypeVar("R", bound=Record)


class InvalidFinality(ValueError):
    """The headers do not continue the chain that the client follows."""


class Roots(Record):
    """These runtimes keep no Merkle mountain range, so its root is zero."""

    mmr_root: H256
    child_trie_root: H256


class Time(Record):
    seconds: U64


class Identity(Record):
    """Votes do not name their chain, so without this one key's votes would count on any chain."""

    chain: StateMachine
    genesis_hash: H256


_ENGINES: dict[type[Record], bytes] = {Roots: b"ISMP", Time: b"ISTM", Identity: b"ISID"}


def digest_of(record: Roots | Time | Identity) -> Consensus:
    return Consensus(_ENGINES[type(record)], encode(record))


def read_digest(header: Header, kind: type[R]) -> R:
    found = _digests(header, _ENGINES[kind])
    if len(found) != 1:
        raise InvalidFinality(f"block {header.number} needs exactly one {_ENGINES[kind].decode()} digest")
    return decode(kind, found[0])


def scheduled_changes(header: Header) -> list[ScheduledChange]:
    """Any other announcement, such as a forced change, does not decode: no vote vouches for it."""
    logs = [decode(ConsensusLog, data) for data in _digests(header, GRANDPA_ENGINE)]
    return [log for log in logs if isinstance(log, ScheduledChange)]


def _digests(header: Header, engine: bytes) -> list[bytes]:
    return [item.data for item in header.digest if isinstance(item, Consensus) and item.engine == engine]


class ChainKind(IntEnum):
    """ISMP's other kinds of proof are for parachains, and do not decode."""

    Standalone = 0


class FinalityProof(Record):
    """An encoded justification of `block`, and consecutive headers that end with that block's."""

    kind: ChainKind
    block: H256
    justification: bytes
    headers: Headers


class Testimony(Record):
    """Half of a fraud proof: blocks that one authority set finalised."""

    set_id: U64
    proof: FinalityProof


class Handover(Record):
    """An announced change of authorities. The present set finalises up to `at`, and no further."""

    at: U32
    authorities: Authorities


class Trusted(Record):
    """What a client believes of a chain. Until its first proof it may know neither hash."""

    chain: StateMachine
    genesis_hash: H256 | None
    number: U32
    hash: H256 | None
    set_id: U64
    authorities: Authorities
    handover: Handover | None


def check_authorities(authorities: Sequence[Authority]) -> None:
    keys = {authority.key for authority in authorities if authority.weight}
    if not keys or len(keys) != len(authorities):
        raise InvalidFinality("an authority set needs at least one key, each once and with some weight")


def check_links(headers: Sequence[Header], last_hash: bytes) -> None:
    """The headers are consecutive, and end with the block `last_hash`, which so vouches for them all."""
    if not headers or headers[-1].hash != last_hash:
        raise InvalidFinality("the last header is not that of the finalised block")
    for parent, child in pairwise(headers):
        if (child.number, child.parent_hash) != (parent.number + 1, parent.hash):
            raise InvalidFinality(f"block {child.number} does not follow the header before it")


def check_final(
    trusted: Trusted, proof: FinalityProof, authorities: Sequence[Authority], set_id: int
) -> bytes:
    """The proof's blocks are of the trusted chain, and this set finalised them. Gives its genesis hash."""
    check_links(proof.headers, proof.block)
    target = proof.headers[-1]

    identity = read_digest(target, Identity)
    if identity.chain != trusted.chain or trusted.genesis_hash not in (None, identity.genesis_hash):
        raise InvalidFinality("the header is of another chain")

    justification = decode(Justification, proof.justification)
    if (justification.target_hash, justification.target_number) != (proof.block, target.number):
        raise InvalidFinality("the justification is for another block")
    verify(justification, authorities, set_id)
    return identity.genesis_hash


def advance(trusted: Trusted, proof: FinalityProof) -> Trusted:
    """What a client believes once it has verified a proof for a block above its latest."""
    genesis_hash = check_final(trusted, proof, trusted.authorities, trusted.set_id)
    target = proof.headers[-1]

    # Headers that the client already has are let be: another relayer may have just brought them.
    fresh = [header for header in proof.headers if header.number > trusted.number]
    parent = (trusted.number, trusted.hash or genesis_hash)
    if not fresh or (fresh[0].number - 1, fresh[0].parent_hash) != parent:
        raise InvalidFinality(f"the headers do not continue from block {trusted.number}")

    handover = trusted.handover
    for header in fresh:
        for change in scheduled_changes(header):
            if handover is not None:
                raise InvalidFinality("a change of authorities is announced before the last took effect")
            check_authorities(change.next_authorities)
            handover = Handover(min(header.number + change.delay, 2**32 - 1), change.next_authorities)

    set_id, authorities = trusted.set_id, trusted.authorities
    if handover is not None and target.number > handover.at:
        raise InvalidFinality(f"these authorities may finalise nothing after block {handover.at}")
    if handover is not None and target.number == handover.at:
        set_id, authorities, handover = set_id + 1, handover.authorities, None
    return Trusted(trusted.chain, genesis_hash, target.number, proof.block, set_id, authorities, handover)


def conflict(first: FinalityProof, second: FinalityProof) -> bool:
    """Whether two runs of headers differ at some height. An ancestor and its descendant never do."""
    hashes = {header.number: header.hash for header in first.headers}
    return any(hashes[h.number] != h.hash for h in second.headers if h.number in hashes)
