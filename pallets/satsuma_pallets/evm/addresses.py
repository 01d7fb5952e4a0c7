"""How Ethereum addresses and Substrate accounts name each other, and where contracts land."""

from satsuma_pallets.evm import rlp
from satsuma_pallets.primitives.hashing import keccak_256

ZERO_ADDRESS = bytes(20)

FACTORY = (0x0800).to_bytes(20)
"""The keyless creator of whatever `EVM.create2` deploys."""

_PADDING = b"\xee" * 12


def address_of(account: bytes) -> bytes:
    """The address as which an account acts in the EVM."""
    return account[:20] if account.endswith(_PADDING) else keccak_256(account)[12:]


def padded_account(address: bytes) -> bytes:
    """The account of an address that no native account has claimed."""
    return address + _PADDING


def create_address(creator: bytes, nonce: int) -> bytes:
    return keccak_256(rlp.encode([creator, rlp.digits(nonce)]))[12:]


def create2_address(init: bytes, salt: bytes) -> bytes:
    """Where the factory puts a contract."""
    return keccak_256(b"\xff" + FACTORY + salt + keccak_256(init))[12:]
