"""The single authority: it fills a block from the pool, seals it and finalises it."""

import logging
from dataclasses import dataclass

from satsuma_node.chain import Chain
from satsuma_node.keys import AuthorityKeys
from satsuma_node.pool import Pool
from satsuma_pallets.aura import AURA_ENGINE
from satsuma_pallets.frame.executive import BlockBuilder, Transaction
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError
from satsuma_pallets.grandpa import Grandpa
from satsuma_pallets.primitives.block import Header, Seal
from satsuma_pallets.primitives.justification import justify
from satsuma_pallets.primitives.scale import encode

MAX_MISFITS = 8
"""A block counts as full once this many extrinsics have not fitted."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Author:
    chain: Chain
    pool: Pool
    keys: AuthorityKeys

    def seal(self, time_ms: int, create_empty: bool) -> Header | None:
        """Add a block to the chain, unless it would be empty and that is not wanted."""
        chain = self.chain
        builder = chain.executive.begin(chain.head, chain.head_state, time_ms)
        included, invalid = _fill(builder, self.pool.ready())
        sealed = None
        if included or create_empty:
            block = builder.finish()
            sealed = block.header.sealed(Seal(AURA_ENGINE, self.keys.seal(block.header.hash)))
            chain.append(block, sealed, self._justify(sealed))
        self.pool.settle(included, invalid)
        return sealed

    def _justify(self, header: Header) -> bytes:
        """The set that finalises a block is the one in force at its parent."""
        with self.chain.reading(header.number - 1):
            set_id = self.chain.executive.runtime[Grandpa].current_set_id.get()
        return encode(justify(header.hash, header.number, set_id, [self.keys.grandpa]))


def _fill(builder: BlockBuilder, ready: list[Transaction]) -> tuple[list[Transaction], list[Transaction]]:
    """Apply what fits. Return that, and what is invalid; the rest waits for another block."""
    included: list[Transaction] = []
    invalid: list[Transaction] = []
    held_back: set[bytes | None] = set()
    misfits = 0
    for transaction in ready:
        sender = transaction.validity.sender
        if sender is not None and sender in held_back:
            continue
        try:
            builder.apply(transaction)
        except TransactionValidityError as error:
            held_back.add(sender)
            if error.kind is not Invalid.ExhaustsResources or not included:  # Or no block would hold it.
                log.info(
                    "dropped extrinsic 0x%s: %s", transaction.hash.hex(), error, exc_info=error.__cause__
                )
                invalid.append(transaction)
            elif (misfits := misfits + 1) == MAX_MISFITS:
                break
        else:
            included.append(transaction)
    return included, invalid
