"""The chain's state as one EVM transaction sees it.

Method names are those that py-evm's opcodes call. What lasts only for the transaction (warmth, transient
storage, the refund) is scratch in the shared state, so that one rollback undoes it with everything else.
"""

from typing import TYPE_CHECKING

from satsuma_pallets.balances import Balances
from satsuma_pallets.evm.addresses import ZERO_ADDRESS
from satsuma_pallets.evm.precompile import Caller
from satsuma_pallets.evm.program import Program, program_of
from satsuma_pallets.evm.types import Message
from satsuma_pallets.frame.state import Checkpoint
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp

if TYPE_CHECKING:
    from satsuma_pallets.evm.pallet import EVM

_BLOCK_HASH_DEPTH = 256
_LAST_BUILT_IN = (0x0A).to_bytes(20)


class World:
    """Block values are read only when an opcode asks, so a view's recorded reads are its true inputs."""

    coinbase = ZERO_ADDRESS
    mix_hash = bytes(32)
    blob_base_fee = 1
    blob_versioned_hashes: tuple[bytes, ...] = ()

    def __init__(self, evm: "EVM", first: Message) -> None:
        self.evm = evm
        self.origin = first.sender
        self.gas_price = first.gas_price
        self.callers: list[Caller] = []
        """The precompile calls in progress, innermost last."""
        self.created: set[bytes] = set()
        self._system = evm.runtime[System]
        self._state = evm.runtime.state
        self._id = object()
        self._original: dict[tuple[bytes, int], int] = {}
        self._programs: dict[bytes, Program] = {}
        for address, slots in ((first.sender, ()), *first.access_list):
            self.mark_address_warm(address)
            for slot in slots:
                self.mark_storage_warm(address, slot)

    # The block.

    @property
    def execution_context(self) -> "World":
        return self

    @property
    def chain_id(self) -> int:
        return self.evm.chain_id.get()

    @property
    def block_number(self) -> int:
        return self._system.number.get()

    @property
    def timestamp(self) -> int:
        return self.evm.runtime[Timestamp].now_s()

    @property
    def gas_limit(self) -> int:
        return self.evm.block_gas_limit.value

    @property
    def base_fee(self) -> int:
        return self.evm.base_fee.value

    def get_ancestor_hash(self, number: int) -> bytes:
        recent = 0 < self.block_number - number <= _BLOCK_HASH_DEPTH
        return (self._system.block_hash.get(number) if recent else None) or b""

    # The journal.

    def snapshot(self) -> Checkpoint:
        return self._state.checkpoint()

    def revert(self, checkpoint: Checkpoint) -> None:
        self._state.rollback(checkpoint)

    def commit(self, checkpoint: Checkpoint) -> None:
        """An unused checkpoint needs nothing."""

    # Accounts.

    def get_balance(self, address: bytes) -> int:
        return self.evm.balance_of(address)

    def transfer(self, source: bytes, dest: bytes, amount: int) -> None:
        self.evm.runtime[Balances].transfer(self.evm.account_of(source), self.evm.account_of(dest), amount)

    def set_balance(self, address: bytes, balance: int) -> None:
        self.delta_balance(address, balance - self.get_balance(address))

    def delta_balance(self, address: bytes, delta: int) -> None:
        """For SELFDESTRUCT, which can destroy a balance. Minting and burning keep total issuance true."""
        balances = self.evm.runtime[Balances]
        if delta > 0:
            balances.mint(self.evm.account_of(address), delta)
        elif delta < 0:
            balances.burn(self.evm.account_of(address), -delta)

    def get_nonce(self, address: bytes) -> int:
        return self.evm.nonce_of(address)

    def increment_nonce(self, address: bytes) -> None:
        self.set_nonce(address, self.get_nonce(address) + 1)

    def set_nonce(self, address: bytes, nonce: int) -> None:
        self._system.set_nonce(self.evm.account_of(address), nonce)

    def has_code_or_nonce(self, address: bytes) -> bool:
        return bool(self.get_code(address) or self.get_nonce(address))

    def account_is_empty(self, address: bytes) -> bool:
        return not (self.has_code_or_nonce(address) or self.get_balance(address))

    def account_exists(self, address: bytes) -> bool:
        """Since EIP-161 nothing tells an absent account from an empty one, and py-evm asks both."""
        return True

    # Code.

    def get_code(self, address: bytes) -> bytes:
        return self.evm.code_at(address)

    def get_code_hash(self, address: bytes) -> bytes:
        return self.evm.code_hash(address) or keccak_256(b"")

    def set_code(self, address: bytes, code: bytes) -> None:
        self.evm.account_codes.put(address, code)
        self.evm.account_code_hashes.put(address, keccak_256(code))

    def program(self, code: bytes) -> Program:
        """Held for the transaction, or calls to many contracts in turn would defeat the shared cache."""
        program = self._programs.get(code)
        if program is None:
            program = self._programs[code] = program_of(code)
        return program

    # Storage.

    def get_storage(self, address: bytes, slot: int, from_journal: bool = True) -> int:
        if not from_journal and (address, slot) in self._original:
            return self._original[address, slot]
        return self.evm.storage_at(address, slot)

    def set_storage(self, address: bytes, slot: int, value: int) -> None:
        if (address, slot) not in self._original:
            self._original[address, slot] = self.evm.storage_at(address, slot)
        if value:
            self.evm.account_storages.put((address, slot.to_bytes(32)), value.to_bytes(32))
        else:
            self.evm.account_storages.remove((address, slot.to_bytes(32)))

    def delete_storage(self, address: bytes) -> None:
        """Asked before CREATE2. An address with neither code nor nonce has no storage on this chain."""

    def get_transient_storage(self, address: bytes, slot: int) -> bytes:
        value: bytes = self._state.scratch.get((self._id, "transient", address, slot), b"")
        return value

    def set_transient_storage(self, address: bytes, slot: int, value: bytes) -> None:
        self._state.set_scratch((self._id, "transient", address, slot), value)

    # Warmth (EIP-2929 and EIP-3651).

    def is_address_warm(self, address: bytes) -> bool:
        return (
            (self._id, address) in self._state.scratch
            or ZERO_ADDRESS < address <= _LAST_BUILT_IN
            or address in self.evm.precompiles
            or address == self.coinbase
        )

    def mark_address_warm(self, address: bytes) -> None:
        if not self.is_address_warm(address):
            self._state.set_scratch((self._id, address), True)

    def is_storage_warm(self, address: bytes, slot: int) -> bool:
        return (self._id, address, slot) in self._state.scratch

    def mark_storage_warm(self, address: bytes, slot: int) -> None:
        self._state.set_scratch((self._id, address, slot), True)

    # The end of the transaction.

    @property
    def gas_refund(self) -> int:
        refund: int = self._state.scratch.get((self._id, "refund"), 0)
        return refund

    def refund_gas(self, gas: int) -> None:
        self._state.set_scratch((self._id, "refund"), self.gas_refund + gas)

    def condemn(self, address: bytes) -> None:
        self._state.set_scratch((self._id, "condemned", address), True)

    def remove_condemned(self) -> None:
        """Only a contract that this transaction made can be destroyed (EIP-6780), so its slots are known."""
        condemned = {a for a in self.created if (self._id, "condemned", a) in self._state.scratch}
        if not condemned:
            return
        for address, slot in self._original:
            if address in condemned:
                self.set_storage(address, slot, 0)
        for address in sorted(condemned):
            self.evm.account_codes.remove(address)
            self.evm.account_code_hashes.remove(address)
            self.set_balance(address, 0)
            self.set_nonce(address, 0)
