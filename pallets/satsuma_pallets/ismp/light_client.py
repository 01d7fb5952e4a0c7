"""The GRANDPA light client: which blocks of other chains this one believes.

Hazards: authorities that have retired can sign anything at no risk, so a client that falls silent for
its unbonding period expires; and relayers update it for free, so what it keeps is bounded.
"""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field, replace

from satsuma_pallets.frame.calls import call
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Map, OptionalValue
from satsuma_pallets.ismp import finality
from satsuma_pallets.ismp.finality import FinalityProof, InvalidFinality, Testimony, Trusted
from satsuma_pallets.ismp.messages import StateMachineHeight
from satsuma_pallets.ismp.types import StateMachine, Substrate
from satsuma_pallets.primitives.codec import DecodeError
from satsuma_pallets.primitives.justification import Authorities, InvalidJustification
from satsuma_pallets.primitives.scale import decode
from satsuma_pallets.primitives.types import H256, U32, U64, Bytes4, Record
from satsuma_pallets.timestamp import Timestamp


class Trust(Record):
    """Where a client starts. `chain` reads `SUBSTRATE-tang`.

    Two genesis blocks cannot hold each other's hash, so the hashes may be left out: the client then
    adopts those of the first blocks that these authorities finalise under this chain's name.
    """

    chain: str
    authorities: Authorities
    set_id: U64 = 0
    genesis_hash: H256 | None = None
    number: U32 = 0
    hash: H256 | None = None
    challenge_period_s: U64 = 0
    unbonding_period_s: U64 = 21 * 24 * 3600


class Client(Record):
    """`first` and `next` number the commitments that it has stored since root last reset it."""

    trusted: Trusted
    challenge_period_s: U64
    unbonding_period_s: U64
    updated_at_s: U64
    frozen: bool
    first_set_id: U64
    first: U64
    next: U64


class StateCommitment(Record):
    """A finalised block of another chain. `timestamp` is by its clock, and `stored_at_s` by ours."""

    timestamp: U64
    overlay_root: H256
    state_root: H256
    block_hash: H256
    stored_at_s: U64
    serial: U64


class RetiredSet(Record):
    authorities: Authorities
    retired_at_s: U64


class IsmpGrandpa(Pallet):
    """Follows the finalised blocks of other chains."""

    class Genesis(Record):
        clients: list[Trust] = field(default_factory=list)

    retained = Constant[U32]("How many commitments are kept for each chain.", 10_240)

    clients = Map[Bytes4, Client]("The client of each chain, by that chain's id.")
    state_commitments = Map[tuple[Bytes4, U64], StateCommitment]("Verified blocks, by chain and height.")
    heights = Map[tuple[Bytes4, U64], U64]("The height of each commitment, by chain and serial number.")
    retired_sets = Map[tuple[Bytes4, U64], RetiredSet]("Former authorities, who can still be accused.")
    started_at = OptionalValue[U64]("The time of block 1 in seconds, at which genesis clients begin to age.")

    class ClientCreated(Event):
        """Root has set what to trust of a chain."""

        chain: StateMachine

    class StateMachineUpdated(Event):
        """A block of another chain was proven final."""

        chain: StateMachine
        latest_height: U64

    class AuthoritiesChanged(Event):
        """Another chain has handed finality to a new set."""

        chain: StateMachine
        set_id: U64

    class ClientFrozen(Event):
        """A chain's authorities finalised two conflicting blocks. Nothing from it is believed any more."""

        chain: StateMachine

    UnknownChain = Error("No client follows that chain.")
    InvalidTrust = Error("The starting point of a client is incomplete or inconsistent.")
    Frozen = Error("The client is frozen by a fraud proof.")
    Expired = Error("The client has had no update for its unbonding period.")
    InvalidConsensusProof = Error("The proof does not show that the block is final.")
    InvalidFraudProof = Error("The proofs do not show two finalised blocks in conflict.")
    UnknownHeight = Error("The client holds no commitment at that height.")
    ChallengePeriod = Error("The commitment can still be challenged.")

    @call(weight=100_000)
    def create_client(self, origin: Origin, trust: Trust) -> None:
        """Follow a chain, or replace its client and forget all that the old one believed. Root only."""
        origin.ensure_root()
        self.emit(self.ClientCreated(self._create(trust)))

    def on_genesis(self, genesis: Genesis) -> None:
        for trust in genesis.clients:
            self._create(trust)

    def on_finalize(self) -> None:
        if self.started_at.get() is None:
            self.started_at.put(self._now_s())

    def follows(self, chain: StateMachine) -> bool:
        return isinstance(chain, Substrate) and chain.id in self.clients

    def expires_at_s(self, client: Client) -> int:
        started_at_s = self.started_at.get()
        since_s = self._now_s() if started_at_s is None else max(started_at_s, client.updated_at_s)
        return since_s + client.unbonding_period_s

    def update(self, chain_id: bytes, encoded_proof: bytes) -> bool:
        """Adopt a newly finalised block. False if it is no higher than the latest: nothing changes."""
        client = self._live(chain_id)
        with _refusing(self.InvalidConsensusProof):
            proof = decode(FinalityProof, encoded_proof)
            if proof.headers and proof.headers[-1].number <= client.trusted.number:
                return False
            trusted = finality.advance(client.trusted, proof)
            header = proof.headers[-1]
            time_s = finality.read_digest(header, finality.Time).seconds
            child_root = finality.read_digest(header, finality.Roots).child_trie_root

        now_s = self._now_s()
        commitment = StateCommitment(time_s, child_root, header.state_root, proof.block, now_s, client.next)
        self._store(chain_id, header.number, commitment)
        self.clients.put(chain_id, replace(client, trusted=trusted, updated_at_s=now_s, next=client.next + 1))
        self.emit(self.StateMachineUpdated(trusted.chain, header.number))
        if trusted.set_id != client.trusted.set_id:
            retired = RetiredSet(client.trusted.authorities, now_s)
            self.retired_sets.put((chain_id, client.trusted.set_id), retired)
            self.emit(self.AuthoritiesChanged(trusted.chain, trusted.set_id))
        return True

    def freeze(self, chain_id: bytes, first: bytes, second: bytes) -> None:
        """Stop believing a chain whose authorities have finalised two conflicting blocks."""
        client = self._live(chain_id)
        with _refusing(self.InvalidFraudProof):
            one, other = decode(Testimony, first), decode(Testimony, second)
            genesis_hashes = {
                finality.check_final(
                    client.trusted, each.proof, self._accountable(chain_id, client, each.set_id), each.set_id
                )
                for each in (one, other)
            }
            if len(genesis_hashes) > 1 or not finality.conflict(one.proof, other.proof):
                raise InvalidFinality("the blocks do not conflict")
        self.clients.put(chain_id, replace(client, frozen=True))
        self.emit(self.ClientFrozen(client.trusted.chain))

    def verified(self, at: StateMachineHeight) -> StateCommitment:
        """The gate that every state proof passes: a block that may be relied on now."""
        chain_id = at.id.consensus_state_id
        client = self._live(chain_id)
        if client.trusted.chain != at.id.state_id:
            raise self.UnknownChain(f"the client named does not follow {at.id.state_id}")
        commitment = self.state_commitments.get((chain_id, at.height))
        if commitment is None or commitment.serial < client.first:
            raise self.UnknownHeight(f"block {at.height} of {at.id.state_id}")
        if self._challengeable(client, commitment):
            raise self.ChallengePeriod(f"block {at.height} of {at.id.state_id}")
        return commitment

    def usable_height(self, chain_id: bytes, at_least: int | None = None) -> int | None:
        """For relayers: the highest block that passes the gate, or the lowest from `at_least` up."""
        client = self.clients[chain_id]
        serials = range(max(client.first, client.next - self.retained.value), client.next)

        def height(serial: int) -> int:
            return self.heights[chain_id, serial]

        def challengeable(serial: int) -> bool:
            return self._challengeable(client, self.state_commitments[chain_id, height(serial)])

        if client.challenge_period_s:
            serials = serials[: bisect_left(serials, True, key=challengeable)]
        serials = serials[-1:] if at_least is None else serials[bisect_left(serials, at_least, key=height) :]
        return height(serials[0]) if serials else None

    def _now_s(self) -> int:
        return self.runtime[Timestamp].now_s()

    def _create(self, trust: Trust) -> StateMachine:
        try:
            chain = StateMachine.parse(trust.chain)
            finality.check_authorities(trust.authorities)
        except ValueError as error:
            raise self.InvalidTrust(str(error)) from None
        if trust.number and trust.hash is None:
            raise self.InvalidTrust("a client that starts after genesis needs that block's hash")
        if trust.unbonding_period_s <= trust.challenge_period_s:
            raise self.InvalidTrust("the unbonding period must be longer than the challenge period")
        old = self.clients.get(chain.id)
        serial = old.next if old else 0
        client = Client(
            Trusted(
                chain, trust.genesis_hash, trust.number, trust.hash, trust.set_id, trust.authorities, None
            ),
            trust.challenge_period_s,
            trust.unbonding_period_s,
            updated_at_s=self._now_s(),
            frozen=False,
            first_set_id=trust.set_id,
            first=serial,
            next=serial,
        )
        self.clients.put(chain.id, client)
        return chain

    def _live(self, chain_id: bytes) -> Client:
        client = self.clients.get(chain_id)
        if client is None:
            raise self.UnknownChain(str(Substrate(chain_id)))
        if client.frozen:
            raise self.Frozen(str(client.trusted.chain))
        if self._now_s() >= self.expires_at_s(client):
            raise self.Expired(str(client.trusted.chain))
        return client

    def _challengeable(self, client: Client, commitment: StateCommitment) -> bool:
        period_s = client.challenge_period_s
        return period_s > 0 and self._now_s() - commitment.stored_at_s <= period_s

    def _accountable(self, chain_id: bytes, client: Client, set_id: int) -> Authorities:
        """A set answers for its votes while it is bonded, so it cannot escape by forging a handover."""
        if set_id == client.trusted.set_id:
            return client.trusted.authorities
        if client.first_set_id <= set_id < client.trusted.set_id:
            retired = self.retired_sets[chain_id, set_id]
            if self._now_s() < retired.retired_at_s + client.unbonding_period_s:
                return retired.authorities
        raise InvalidFinality(f"authority set {set_id} is unknown, or no longer bonded")

    def _store(self, chain_id: bytes, height: int, commitment: StateCommitment) -> None:
        self.state_commitments.put((chain_id, height), commitment)
        self.heights.put((chain_id, commitment.serial), height)
        oldest = commitment.serial - self.retained.value
        if oldest >= 0:
            key = (chain_id, self.heights[chain_id, oldest])
            self.heights.remove((chain_id, oldest))
            # After a reset, a newer commitment may have taken that height.
            if (stored := self.state_commitments.get(key)) and stored.serial == oldest:
                self.state_commitments.remove(key)


@contextmanager
def _refusing(error: Error) -> Iterator[None]:
    try:
        yield
    except (DecodeError, InvalidFinality, InvalidJustification) as cause:
        raise error(str(cause)) from None
