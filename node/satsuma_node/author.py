"""The one producer of blocks: it fills each from the pool, seals it and finalises it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic, process_time

from satsuma_node.chain import Chain
from satsuma_node.deadline import Overtime, time_limit
from satsuma_node.errors import SetupError
from satsuma_node.keys import AuthorityKeys
from satsuma_node.metrics import Metrics
from satsuma_node.pool import Pool
from satsuma_pallets.aura import AURA_ENGINE, Aura
from satsuma_pallets.frame.executive import BlockBuilder, Transaction
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError
from satsuma_pallets.frame.version import CODE_KEY
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.primitives.block import Header, Seal
from satsuma_pallets.primitives.justification import justify
from satsuma_pallets.primitives.scale import encode

MAX_MISFITS = 8
"""A block counts as full once this many extrinsics have not fitted."""
FILL_S = 5
"""A block also counts as full after this much CPU time."""
MAX_FILL_S = 20
"""The extrinsic that is still running by then is dropped."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Signers:
    sealer: AuthorityKeys
    voters: list[AuthorityKeys]
    set_id: int


class Author:
    """Raises `SetupError`, now or after a block, as soon as it could not make the next one."""

    def __init__(self, chain: Chain, pool: Pool, keyring: Sequence[AuthorityKeys], metrics: Metrics) -> None:
        self.chain = chain
        self.pool = pool
        self._keyring = keyring
        self._metrics = metrics
        self._next_signers()

    def seal(self, time_ms: int, create_empty: bool) -> Header | None:
        """Add a block to the chain, unless it would be empty and that is not wanted."""
        began, signers = monotonic(), self._next_signers()
        builder, included, invalid = self._build(time_ms)
        sealed = None
        if included or create_empty:
            block = builder.finish()
            sealed = block.header.sealed(Seal(AURA_ENGINE, signers.sealer.seal(block.header.hash)))
            votes = justify(sealed.hash, sealed.number, signers.set_id, [k.grandpa for k in signers.voters])
            self.chain.append(block, sealed, encode(votes))
            self._metrics.block_seconds.observe(monotonic() - began)
        self.pool.settle(included, invalid)
        self._next_signers()
        return sealed

    def _build(self, time_ms: int) -> tuple[BlockBuilder, list[Transaction], list[Transaction]]:
        chain = self.chain
        filling = _Filling(chain.executive.begin(chain.head, chain.head_state, time_ms))
        try:
            with time_limit(MAX_FILL_S, "filling a block"):
                filling.fill(self.pool.ready())
        except Overtime as overtime:  # It may have struck anywhere, so the block is begun again.
            filling.drop_running(overtime)
            filling.builder = chain.executive.begin(chain.head, chain.head_state, time_ms)
            for transaction in filling.included:
                filling.builder.apply(transaction)
        return filling.builder, filling.included, filling.invalid

    def _next_signers(self) -> _Signers:
        """Those who seal and finalise a block are the ones in force at its parent."""
        runtime, number = self.chain.executive.runtime, self.chain.head.number + 1
        needed, ours = self.chain.head_state.get(CODE_KEY) or b"", runtime.version.code
        if needed != ours:
            raise SetupError(
                f"block {number} needs the runtime {needed.decode()}, and this release implements "
                f"{ours.decode()}: use a release that has it, or --read-only"
            )
        with self.chain.reading(number - 1):
            author, grandpa = runtime[Aura].author(number), runtime[Grandpa]
            weights, set_id = dict(grandpa.authorities.get()), grandpa.current_set_id.get()
        if author is None:
            raise SetupError("the chain has 0 validators: give Session.validators at least one")
        sealer = next((keys for keys in self._keyring if keys.aura_public == author), None)
        held = {keys.grandpa_public: keys for keys in self._keyring if keys.grandpa_public in weights}
        if sealer is None or 3 * sum(weights[voter] for voter in held) <= 2 * sum(weights.values()):
            raise SetupError(
                f"this node lacks keys of the validators of block {number}: give each with --key-file"
            )
        return _Signers(sealer, list(held.values()), set_id)


class _Filling:
    """What is neither `included` nor `invalid` waits for another block."""

    def __init__(self, builder: BlockBuilder) -> None:
        self.builder = builder
        self.included: list[Transaction] = []
        self.invalid: list[Transaction] = []
        self._running: Transaction | None = None

    def fill(self, ready: list[Transaction]) -> None:
        held_back: set[bytes | None] = set()
        misfits, full_at = 0, process_time() + FILL_S
        for transaction in ready:
            sender = transaction.validity.sender
            if sender is not None and sender in held_back:
                continue
            self._running = transaction
            try:
                self.builder.apply(transaction)
            except TransactionValidityError as error:
                held_back.add(sender)
                if error.kind is Invalid.ExhaustsResources and self.included:  # An emptier block may hold it.
                    misfits += 1
                else:
                    self.drop_running(error)
            else:
                self._running = None
                self.included.append(transaction)
            if misfits == MAX_MISFITS or process_time() > full_at:
                break

    def drop_running(self, reason: BaseException) -> None:
        transaction, self._running = self._running, None
        if transaction is not None:
            log.info("dropped extrinsic 0x%s: %s", transaction.hash.hex(), reason, exc_info=reason.__cause__)
            self.invalid.append(transaction)
