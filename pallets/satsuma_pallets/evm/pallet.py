"""Contracts, and the calls that accounts and pallets make to them.

An address and its account share one balance and one nonce. A precompile may call back into a contract:
that message joins the transaction in progress, and spends the gas of the precompile's caller.
"""

from dataclasses import field, replace
from functools import cached_property

from satsuma_pallets.balances import Balances
from satsuma_pallets.evm import addresses
from satsuma_pallets.evm.index import IndexedLog, log_key
from satsuma_pallets.evm.precompile import STUB_CODE, Precompile
from satsuma_pallets.evm.types import MAX_INIT_CODE_BYTES, Message, Outcome, Status
from satsuma_pallets.evm.world import World
from satsuma_pallets.frame import calls
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.limits import MAX_BLOCK_WEIGHT
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.storage import Constant, Hasher, Map, Value
from satsuma_pallets.primitives.hashing import keccak_256
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.primitives.types import H160, H256, U64, U128, AccountId, Choice, Record
from satsuma_pallets.system import System

_CALL_WEIGHT = 21_000
_CREATE_WEIGHT = 100_000

_LOG_COUNT = ("EVM", "log count")


class Setup(Choice):
    """A step that genesis takes."""


class Create2(Setup):
    init: bytes
    salt: H256


class Call(Setup):
    sender: H160
    target: H160
    input: bytes
    value: U128 = 0


class EVM(Pallet):
    """Ethereum contracts, at the Cancun fork."""

    class Genesis(Record):
        """Without a `chain_id`, the chain takes the first four letters of its runtime's name as one."""

        chain_id: U64 | None = None
        setup: list[Setup] = field(default_factory=list)

    base_fee = Constant[U128]("The price of a unit of gas, which never changes.", 10**9)
    block_gas_limit = Constant[U64]("The most gas that a block can hold.", MAX_BLOCK_WEIGHT)

    chain_id = Value[U64]("The number that Ethereum transactions for this chain are signed with.", default=0)
    account_codes = Map[H160, bytes]("Each contract's code.")
    account_code_hashes = Map[H160, H256]("The Keccak-256 hash of each contract's code.")
    account_storages = Map[tuple[H160, H256], H256](
        "Each contract's non-zero slots.", Hasher.BLAKE2_128_CONCAT, Hasher.BLAKE2_128_CONCAT
    )
    original_account = Map[H160, AccountId]("The native or keyless account that acts as each address.")

    class Log(Event):
        """A contract emitted a log."""

        address: H160
        topics: list[H256]
        data: bytes

    class Created(Event):
        """The factory deployed a contract."""

        address: H160

    Reverted = Error("The contract reverted.")
    OutOfGas = Error("The gas limit was reached.")
    Trapped = Error("The contract broke a rule of the EVM, such as by an invalid instruction or jump.")
    NoCode = Error("The target is not a contract.")
    Occupied = Error("This init code and salt have been deployed already.")
    InsufficientBalance = Error("The sender does not hold the value.")
    InitCodeTooLarge = Error("Init code may be at most 49,152 bytes.")

    _world: World | None = None

    @calls.call(weight=lambda gas_limit, **_: _CALL_WEIGHT + gas_limit)
    def call(self, origin: Origin, target: H160, input: bytes, value: U128, gas_limit: U64) -> bytes:
        """Call a contract as the sender's address, or with no input, pay any address. A revert fails."""
        outcome = self.transact(self.map_account(origin.ensure_signed()), target, input, gas_limit, value)
        self.refund(gas_limit - outcome.gas_used)
        return self.ensure_ok(outcome)

    @calls.call(weight=lambda gas_limit, **_: _CREATE_WEIGHT + gas_limit)
    def create2(self, origin: Origin, init: bytes, salt: H256, gas_limit: U64) -> bytes:
        """Deploy from the keyless factory. The sender affects neither the address nor the contract."""
        origin.ensure_signed()
        address, outcome = self._deploy(init, salt, gas_limit)
        self.refund(gas_limit - outcome.gas_used)
        self.ensure_ok(outcome)
        self.emit(self.Created(address))
        return address

    def on_genesis(self, genesis: Genesis) -> None:
        self.chain_id.put(genesis.chain_id or int.from_bytes(self.runtime.name.encode()[:4]))
        for number, step in enumerate(genesis.setup):
            if isinstance(step, Create2):
                _, outcome = self._deploy(step.init, step.salt, MAX_BLOCK_WEIGHT)
            else:
                assert isinstance(step, Call)
                outcome = self.transact(step.sender, step.target, step.input, MAX_BLOCK_WEIGHT, step.value)
            if not outcome.ok:
                raise ValueError(
                    f"setup step {number} ended as {outcome.status.name}: 0x{outcome.output.hex()}"
                )

    def transact(self, sender: bytes, target: bytes, input: bytes, gas_limit: int, value: int = 0) -> Outcome:
        """Call a contract as any address. It raises no nonce, and changes nothing unless it is `ok`."""
        if input and self.code_hash(target) is None:
            return Outcome(Status.NoCode)
        return self.execute(Message(sender, target, input, gas_limit, value))

    def view(self, target: bytes, input: bytes, gas_limit: int) -> Outcome:
        """Call a contract statically, from the zero address."""
        if self.code_hash(target) is None:
            return Outcome(Status.NoCode)
        state = self.runtime.state
        checkpoint = state.checkpoint()
        outcome = self.execute(Message(addresses.ZERO_ADDRESS, target, input, gas_limit, static=True))
        state.rollback(checkpoint)
        return outcome

    def execute(self, message: Message) -> Outcome:
        """Run a message by Ethereum's rules alone, under which a call to no code succeeds."""
        from satsuma_pallets.evm import engine

        if self._world is not None:
            caller = self._world.callers[-1]
            gas_limit, static = min(message.gas_limit, caller.gas_left), message.static or caller.static
            nested = replace(message, gas_limit=gas_limit, static=static)
            outcome = engine.execute(self._world, nested, caller.depth + 1)
            caller.charge(outcome.gas_used)
            return outcome

        world = self._world = World(self, message)
        try:
            outcome = engine.execute(world, message, depth=0)
        finally:
            self._world = None
        world.remove_condemned()
        return outcome

    def ensure_ok(self, outcome: Outcome) -> bytes:
        """The output, or else this pallet's error of the status's name, with the revert data as detail."""
        if not outcome.ok:
            error: Error = getattr(self, outcome.status.name)
            raise error(outcome.output)
        return outcome.output

    address_of = staticmethod(addresses.address_of)

    def map_account(self, account: bytes) -> bytes:
        """The account's address, recorded from now on as that account's own.

        What was paid to the address earlier moves to the account, so the EVM sees one unbroken balance.
        """
        address = addresses.address_of(account)
        known = self.account_of(address)
        if known != account:
            self.original_account.put(address, account)
            balances = self.runtime[Balances]
            if waiting := balances.free(known):
                balances.transfer(known, account, waiting)
        return address

    def account_of(self, address: bytes) -> bytes:
        return self.original_account.get(address) or addresses.padded_account(address)

    def balance_of(self, address: bytes) -> int:
        return self.runtime[Balances].free(self.account_of(address))

    def nonce_of(self, address: bytes) -> int:
        return self.runtime[System].nonce(self.account_of(address))

    def code_at(self, address: bytes) -> bytes:
        return STUB_CODE if address in self.precompiles else self.account_codes.get(address) or b""

    def code_hash(self, address: bytes) -> bytes | None:
        """None where there is no code."""
        return keccak_256(STUB_CODE) if address in self.precompiles else self.account_code_hashes.get(address)

    def storage_at(self, address: bytes, slot: int) -> int:
        return int.from_bytes(self.account_storages.get((address, slot.to_bytes(32))) or b"")

    @cached_property
    def precompiles(self) -> dict[bytes, Precompile]:
        return {p.precompile_address.to_bytes(20): p for p in self.runtime.implementing(Precompile)}

    @property
    def log_count(self) -> int:
        """How many logs this block holds so far."""
        count: int = self.runtime.state.scratch.get(_LOG_COUNT, 0)
        return count

    def log(self, address: bytes, topics: list[bytes], data: bytes) -> None:
        state, position = self.runtime.state, self.log_count
        self.emit(self.Log(address, topics, data))
        key = log_key(self.runtime[System].number.get(), position)
        state.index(key, encode(IndexedLog(address, topics, data)))
        state.set_scratch(_LOG_COUNT, position + 1)

    def _deploy(self, init: bytes, salt: bytes, gas_limit: int) -> tuple[bytes, Outcome]:
        if len(init) > MAX_INIT_CODE_BYTES:
            raise self.InitCodeTooLarge()
        address = addresses.create2_address(init, salt)
        return address, self.execute(Message(addresses.FACTORY, address, init, gas_limit, creates=True))
