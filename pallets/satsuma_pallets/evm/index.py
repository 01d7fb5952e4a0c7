"""What the runtime leaves in the off-chain index, from which a node answers Ethereum's RPC."""

from satsuma_pallets.primitives.types import H160, H256, U32, U64, U128, Record


class IndexedLog(Record):
    address: H160
    topics: list[H256]
    data: bytes


class Receipt(Record):
    """Its logs are the block's from `first_log`, which counts those of contracts that pallets called."""

    transaction: bytes
    sender: H160
    ok: bool
    gas_used: U64
    cumulative_gas_used: U64
    gas_price: U128
    first_log: U32
    log_count: U32

    @property
    def log_positions(self) -> range:
        return range(self.first_log, self.first_log + self.log_count)


class Location(Record):
    """`position` counts the block's Ethereum transactions only."""

    block: U32
    position: U32


def log_key(block: int, position: int) -> bytes:
    return b"eth-log:" + block.to_bytes(4) + position.to_bytes(4)


def receipt_key(block: int, position: int) -> bytes:
    return b"eth-receipt:" + block.to_bytes(4) + position.to_bytes(4)


def location_key(transaction_hash: bytes) -> bytes:
    return b"eth-transaction:" + transaction_hash
