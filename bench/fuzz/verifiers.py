"""The SCALE decoder, the proof verifier and the justification verifier."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random

from nacl.signing import SigningKey

from bench.fuzz.inputs import mutated, specimen
from satsuma_pallets.frame.events import EventRecord
from satsuma_pallets.ismp.finality import FinalityProof
from satsuma_pallets.primitives.block import Header
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.extrinsic import Signing
from satsuma_pallets.primitives.hashing import blake2_256
from satsuma_pallets.primitives.justification import (
    Authority,
    ConsensusLog,
    InvalidJustification,
    Justification,
    Precommit,
    precommit_message,
    verify,
)
from satsuma_pallets.primitives.scale import codec_of, decode, encode
from satsuma_pallets.primitives.trie import Proof, Trie, TrieError, prove, update
from satsuma_pallets.runtimes import RUNTIMES

Attempt = Callable[[Random], bool]


@contextmanager
def scale() -> Iterator[Attempt]:
    """What decodes must encode to the same bytes, since hashes and signatures depend on it."""
    kinds = [codec_of(kind) for kind in (Header, Justification, FinalityProof, ConsensusLog, Signing)]
    for runtime in (make() for make in RUNTIMES.values()):
        kinds += [runtime.call_codec] * 6 + [runtime.codecs.of(EventRecord)]

    def attempt(rng: Random) -> bool:
        kind = rng.choice(kinds)
        data = mutated(rng, specimen(rng, kind))
        try:
            value = kind.decode(data)
        except DecodeError:
            return False
        assert kind.encode(value) == data, f"{kind.path}: {data.hex()}"
        return True

    yield attempt


@contextmanager
def proof() -> Iterator[Attempt]:
    """Under the true root, an answer is the true one. Under a forger's root, it merely must not crash."""

    def key(rng: Random) -> bytes:
        return bytes(rng.choices(b"\x00\x01\x10\xff", k=rng.choice([0, 1, 2, 3, 40, 200])))

    def attempt(rng: Random) -> bool:
        entries = {key(rng): rng.randbytes(rng.choice([0, 1, 32, 33])) for _ in range(rng.randint(1, 12))}
        built = update(Trie(lambda _: None), entries)
        wanted = [rng.choice(list(entries)), key(rng)]
        nodes = prove(Trie(built.created.get, built.root), wanted)
        position = rng.randrange(len(nodes))
        forged = mutated(rng, nodes[position])
        nodes[position : position + rng.randint(0, 1)] = [forged]
        with suppress(TrieError):
            list(map(Proof(blake2_256(forged), nodes).get, wanted))
        try:
            reader = Proof(built.root, nodes)
            for each in wanted:
                assert reader.get(each) == entries.get(each), [node.hex() for node in nodes]
            reader.finish()
        except TrieError:
            return False
        return True

    yield attempt


@contextmanager
def justification() -> Iterator[Attempt]:
    """Four authorities vote on a short chain. A target is final only if three voted for it or past it."""
    keys = [SigningKey(bytes([index]) * 32) for index in range(5)]
    authorities = [Authority(bytes(key.verify_key)) for key in keys[:4]]
    headers = [Header(bytes(32), 0, bytes(32), bytes(32), [])]
    for number in range(1, 4):
        headers.append(replace(headers[-1], parent_hash=headers[-1].hash, number=number))

    def vote(key: SigningKey, header: Header, set_id: int) -> Precommit:
        signed = key.sign(precommit_message(header.hash, header.number, 1, set_id))
        return Precommit(header.hash, header.number, signed.signature, bytes(key.verify_key))

    honest = [[vote(key, header, 0) for header in headers] for key in keys[:4]]
    worthless = [vote(keys[4], headers[1], 0), vote(keys[0], headers[1], 1)]

    def attempt(rng: Random) -> bool:
        votes = [rng.choice(each[1:]) for each in rng.sample(honest, rng.randint(2, 4))]
        if rng.random() < 0.3:
            votes.append(rng.choice(votes + worthless))
        target = rng.choice(headers[:3])
        ancestry = headers[target.number + 1 : max(each.target_number for each in votes) + 1]
        data = mutated(rng, encode(Justification(1, target.hash, target.number, votes, ancestry)))
        try:
            verify(shown := decode(Justification, data), authorities, set_id=0)
        except (DecodeError, InvalidJustification):
            return False
        backers = [any(v in shown.precommits for v in each[shown.target_number :]) for each in honest]
        assert sum(backers) >= 3, data.hex()
        assert (shown.round, shown.target_hash) == (1, headers[shown.target_number].hash), data.hex()
        return True

    yield attempt
