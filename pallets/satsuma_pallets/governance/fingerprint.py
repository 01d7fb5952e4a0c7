"""What an attestation says about a contract, and how the contract's own chain checks it."""

from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.primitives.types import H160, H256, Record

ADMIN_GAS = 50_000
CHECK_GAS = 2 * ADMIN_GAS

IMPLEMENTATION_SLOT = int.from_bytes(keccak_256(b"eip1967.proxy.implementation")) - 1
PROXY_ADMIN_SLOT = int.from_bytes(keccak_256(b"eip1967.proxy.admin")) - 1


class Code(Record):
    address: H160
    code_hash: H256


class Fingerprint(Record):
    """`implementation` is the code behind an ERC-1967 proxy. A contract that is `governed` answers
    `admin()` with its chain's governance; any other has no admin or owner.
    """

    code: Code
    implementation: Code | None
    governed: bool


def mismatch(evm: EVM, expected: Fingerprint, governance: bytes) -> str | None:
    """How the deployed contract differs from its fingerprint, if it does."""
    address = expected.code.address
    for code in filter(None, (expected.code, expected.implementation)):
        if evm.code_hash(code.address) != code.code_hash:
            return f"the code at 0x{code.address.hex()} is not the attested code"
    implementation = expected.implementation.address if expected.implementation else b""
    if evm.storage_at(address, IMPLEMENTATION_SLOT) != int.from_bytes(implementation):
        return f"0x{address.hex()} does not point at the attested implementation"

    rightful = int.from_bytes(evm.address_of(governance)) if expected.governed else 0
    admin = _holder(evm, address, b"admin()")
    if admin != rightful:
        return f"admin() of 0x{address.hex()} is 0x{admin:040x}, not 0x{rightful:040x}"
    for other in (_holder(evm, address, b"owner()"), evm.storage_at(address, PROXY_ADMIN_SLOT)):
        if other not in (0, rightful):
            return f"0x{other:040x} holds power over 0x{address.hex()}"
    return None


def _holder(evm: EVM, address: bytes, signature: bytes) -> int:
    outcome = evm.view(address, keccak_256(signature)[:4], ADMIN_GAS)
    return int.from_bytes(outcome.output[:32]) if outcome.ok else 0
