"""Extrinsics that wait for a block.

They leave in the order in which they became ready, which for each account is the order of its nonces.
Nothing depends on keys, hashes or tips, so the same submissions always give the same block.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from satsuma_node.chain import Chain
from satsuma_node.deadline import time_limit
from satsuma_pallets.frame.executive import Transaction
from satsuma_pallets.frame.validity import TransactionValidityError
from satsuma_pallets.primitives.hashing import blake2_256

MAX_PENDING = 32_768
MAX_PENDING_BYTES = 64 << 20
MAX_PER_ACCOUNT = 1000
MAX_FUTURE = 8192
"""Extrinsics behind a gap in their nonces pay nothing while they wait, so they get only part of the pool."""
FUTURE_LIFE_BLOCKS = 1024
MAX_VALIDATION_S = 10

Status = Literal["future", "ready", "inBlock", "finalized", "usurped", "dropped", "invalid"]
Watcher = Callable[[Status, bytes | None], None]
"""Told each status, with the hash of the block or the usurper where there is one."""

LAST_STATUSES = "finalized", "usurped", "dropped", "invalid"


class Refused(Exception):
    """Each kind has Substrate's RPC code and title."""

    code: int
    title: str

    def __init__(self, reason: str) -> None:
        super().__init__(f"{self.title}: {reason}")
        self.reason = reason


class InvalidTransaction(Refused):
    code, title = 1010, "Invalid Transaction"


class AlreadyImported(Refused):
    code, title = 1013, "Transaction Already Imported"


class PriorityTooLow(Refused):
    code, title = 1014, "Priority is too low"


class ImmediatelyDropped(Refused):
    code, title = 1016, "Immediately Dropped"


@dataclass(slots=True)
class _Entry:
    transaction: Transaction
    watcher: Watcher | None
    arrived_at: int

    def tell(self, status: Status, subject: bytes | None = None) -> None:
        if self.watcher is not None:
            self.watcher(status, subject)


@dataclass(slots=True)
class _Account:
    next_nonce: int
    """The first that neither the chain nor a ready extrinsic has used."""
    nonces: set[int] = field(default_factory=set)


def _slot(transaction: Transaction) -> Hashable:
    """What only one extrinsic in the pool may have."""
    validity = transaction.validity
    return transaction.hash if validity.sender is None else (validity.sender, validity.nonce)


class Pool:
    def __init__(self, chain: Chain) -> None:
        self.on_ready: Callable[[], None] = lambda: None
        self._chain = chain
        self._ready: dict[Hashable, _Entry] = {}
        self._future: dict[Hashable, _Entry] = {}
        self._by_hash: dict[bytes, _Entry] = {}
        self._accounts: dict[bytes, _Account] = {}
        self._bytes = 0

    def submit(self, raw: bytes, watcher: Watcher | None = None) -> bytes:
        """Admit an extrinsic and return its hash, or raise `Refused`."""
        transaction = self._validate(raw)
        entry = _Entry(transaction, watcher, self._chain.head.number)
        slot, sender = _slot(transaction), transaction.validity.sender
        if rival := self._ready.get(slot) or self._future.get(slot):
            self._usurp(rival, entry)
        elif sender is None:
            self._add(entry, self._ready)
        else:
            self._add_in_turn(entry, sender)
        if self._ready:
            self.on_ready()
        return transaction.hash

    def ready(self) -> list[Transaction]:
        """In order of arrival, behind any unsigned one that has a priority, which is a fraud proof."""
        arrived = [entry.transaction for entry in self._ready.values()]
        return sorted(
            arrived, key=lambda each: each.validity.sender is not None or not each.validity.priority
        )

    def next_nonce(self, account: bytes) -> int:
        waiting = self._accounts.get(account)
        return waiting.next_nonce if waiting else self._chain_nonce(account)

    def unwatch(self, extrinsic_hash: bytes) -> None:
        if entry := self._by_hash.get(extrinsic_hash):
            entry.watcher = None

    def settle(self, included: Iterable[Transaction], invalid: Iterable[Transaction]) -> None:
        """Take out what the head block holds, and what its author found to be invalid."""
        head = self._chain.head
        senders: dict[bytes | None, None] = {}  # Not a set, whose order would depend on the keys.
        for transaction in included:
            senders[transaction.validity.sender] = None
            self._by_hash[transaction.hash].tell("inBlock", head.hash)
            self._remove(transaction, "finalized", head.hash)
        for transaction in invalid:
            senders[transaction.validity.sender] = None
            self._remove(transaction, "invalid")
        while self._future:
            oldest = next(iter(self._future.values()))
            if head.number - oldest.arrived_at < FUTURE_LIFE_BLOCKS:
                break
            self._remove(oldest.transaction, "dropped")
        for sender in senders:
            if sender is not None and sender in self._accounts:
                self._reorder(sender)
        if self._ready:
            self.on_ready()

    def _validate(self, raw: bytes) -> Transaction:
        chain = self._chain
        if chain.database.read_only:
            raise ImmediatelyDropped("this node is read-only")
        if blake2_256(raw) in self._by_hash:
            raise AlreadyImported("it is in the pool")
        if len(self._by_hash) >= MAX_PENDING or self._bytes + len(raw) > MAX_PENDING_BYTES:
            raise ImmediatelyDropped(f"the pool holds {MAX_PENDING} extrinsics or {MAX_PENDING_BYTES} bytes")
        try:
            with time_limit(MAX_VALIDATION_S, "checking an extrinsic"):
                return chain.executive.validate(raw, chain.head, chain.head_state)
        except TransactionValidityError as error:
            raise InvalidTransaction(f"{error.kind.name}: {error}") from None

    def _add_in_turn(self, entry: _Entry, sender: bytes) -> None:
        account = self._accounts.get(sender) or _Account(self._chain_nonce(sender))
        nonce = entry.transaction.validity.nonce
        in_turn = nonce == account.next_nonce
        # The one that closes a gap is let past the limit, or the account would be stuck behind it.
        if len(account.nonces) >= MAX_PER_ACCOUNT and not (in_turn and nonce < max(account.nonces)):
            raise ImmediatelyDropped(f"an account may have {MAX_PER_ACCOUNT} extrinsics pending")
        if not in_turn and len(self._future) >= MAX_FUTURE:
            raise ImmediatelyDropped(f"the pool holds {MAX_FUTURE} extrinsics that are ahead of their turn")
        self._accounts[sender] = account
        account.nonces.add(nonce)
        self._add(entry, self._ready if in_turn else self._future)
        if in_turn:
            account.next_nonce += 1
            self._promote(sender, account)

    def _usurp(self, rival: _Entry, entry: _Entry) -> None:
        old, new = rival.transaction, entry.transaction
        if new.validity.priority <= old.validity.priority:
            raise PriorityTooLow("another extrinsic in the pool has this nonce, and no lower a tip")
        del self._by_hash[old.hash]
        self._bytes -= len(old.raw)
        rival.tell("usurped", new.hash)
        entry.arrived_at = rival.arrived_at  # It takes the rival's place in the queue, and so its age.
        self._add(entry, self._ready if _slot(old) in self._ready else self._future)

    def _reorder(self, sender: bytes) -> None:
        """Sort an account's extrinsics anew, since its nonce has moved or a gap has opened."""
        account = self._accounts[sender]
        used = account.next_nonce = self._chain_nonce(sender)
        for nonce in sorted(account.nonces):
            slot = sender, nonce
            if nonce < used:
                self._remove((self._ready.get(slot) or self._future[slot]).transaction, "invalid")
            elif nonce == account.next_nonce:
                account.next_nonce += 1
                self._move(slot, self._future, self._ready)
            else:
                self._move(slot, self._ready, self._future)

    def _promote(self, sender: bytes, account: _Account) -> None:
        while account.next_nonce in account.nonces:
            self._move((sender, account.next_nonce), self._future, self._ready)
            account.next_nonce += 1

    def _add(self, entry: _Entry, queue: dict[Hashable, _Entry]) -> None:
        queue[_slot(entry.transaction)] = self._by_hash[entry.transaction.hash] = entry
        self._bytes += len(entry.transaction.raw)
        entry.tell("ready" if queue is self._ready else "future")

    def _move(self, slot: Hashable, source: dict[Hashable, _Entry], target: dict[Hashable, _Entry]) -> None:
        if entry := source.pop(slot, None):
            target[slot] = entry
            entry.arrived_at = self._chain.head.number
            entry.tell("ready" if target is self._ready else "future")

    def _remove(self, transaction: Transaction, status: Status, subject: bytes | None = None) -> None:
        slot, sender = _slot(transaction), transaction.validity.sender
        entry = self._ready.pop(slot, None) or self._future.pop(slot)
        del self._by_hash[transaction.hash]
        self._bytes -= len(transaction.raw)
        if sender is not None:
            nonces = self._accounts[sender].nonces
            nonces.remove(transaction.validity.nonce)
            if not nonces:
                del self._accounts[sender]
        entry.tell(status, subject)

    def _chain_nonce(self, account: bytes) -> int:
        return self._chain.executive.nonce(self._chain.head_state, account)
