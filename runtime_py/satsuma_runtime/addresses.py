"""Addresses, accounts and hashes. All are `bytes`: text forms are for people and for JSON."""

from hashlib import blake2b
from typing import TypeAlias

from Crypto.Hash import keccak
from scalecodec.utils.ss58 import ss58_decode, ss58_encode

from satsuma_runtime.errors import BadValue

Address: TypeAlias = bytes
"""The 20 bytes by which the EVM knows a contract or an account."""

AccountId: TypeAlias = bytes
"""The 32 bytes by which pallets know an account."""

Hash: TypeAlias = bytes
"""32 bytes."""

CREATE2_FACTORY: Address = (0x800).to_bytes(20)

_ADDRESS_PADDING = b"\xee" * 12


def blake2_256(data: bytes) -> Hash:
    """The hash of blocks, extrinsics and documents."""
    return blake2b(data, digest_size=32).digest()


def keccak_256(data: bytes) -> Hash:
    """The hash of the EVM and of ISMP."""
    return keccak.new(data=data, digest_bits=256).digest()


def keyless(name: str) -> AccountId:
    """An account that only the runtime acts for, such as `timelock`."""
    return (b"modl" + name.encode()).ljust(32, b"\x00")


def address_of(account: AccountId) -> Address:
    """What a contract sees as `msg.sender` when the account calls it."""
    return account[:20] if account[20:] == _ADDRESS_PADDING else keccak_256(account)[12:]


def account_of(address: Address) -> AccountId:
    """The account that holds the native balance of a contract or of an Ethereum key."""
    return address + _ADDRESS_PADDING


def create2_address(init: bytes, salt: Hash) -> Address:
    """Where `EVM.create2` puts a contract, whoever sends it."""
    return keccak_256(b"\xff" + CREATE2_FACTORY + salt + keccak_256(init))[12:]


def to_hex(data: bytes) -> str:
    return "0x" + data.hex()


def from_hex(text: str) -> bytes:
    try:
        return bytes.fromhex(text.removeprefix("0x"))
    except ValueError:
        raise BadValue(f"{text[:80]!r} is not hexadecimal") from None


def checksum(address: Address) -> str:
    """The mixed-case form of EIP-55, which Solidity and web3.py insist on."""
    from eth_utils.address import to_checksum_address

    return to_checksum_address(address)


def to_ss58(account: AccountId) -> str:
    """The form that wallets show, with the generic prefix 42."""
    return str(ss58_encode(account, ss58_format=42))


def from_ss58(text: str) -> AccountId:
    try:
        account = from_hex(ss58_decode(text))
    except (ValueError, IndexError):
        account = b""
    if len(account) != 32:
        raise BadValue(f"{text[:80]!r} is not the SS58 address of an account")
    return account
