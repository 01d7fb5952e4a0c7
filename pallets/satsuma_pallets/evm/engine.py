"""py-evm at Cancun, run over a `World`. The only module that imports `eth`, which is slow to import."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from Crypto.Hash import RIPEMD160
from eth.exceptions import Halt, InvalidInstruction, OutOfGas, Revert
from eth.vm import opcode_values
from eth.vm.code_stream import CodeStream
from eth.vm.forks.byzantium.opcodes import ensure_no_static
from eth.vm.forks.cancun.computation import CANCUN_PRECOMPILES, CancunComputation
from eth.vm.forks.cancun.logic import selfdestruct_eip6780
from eth.vm.logic.invalid import InvalidOpcode
from eth.vm.message import Message as Frame
from eth.vm.opcode import as_opcode

from satsuma_pallets.evm.precompile import Caller, GasExhausted, Precompile, Refusal
from satsuma_pallets.evm.program import Program, advance
from satsuma_pallets.evm.types import MAX_INIT_CODE_BYTES, Message, Outcome, Status
from satsuma_pallets.evm.world import World
from satsuma_pallets.primitives.hashing import keccak_256

RECURSION_LIMIT = 12 * 1024
"""Enough for 1,024 nested calls. Importing `eth` sets 100,000, at which deep JSON overflows the C stack."""

sys.setrecursionlimit(RECURSION_LIMIT)

MAX_CALL_DEPTH = 1024

SURCHARGES: dict[int, int] = {0x06: 2, 0x07: 4, 0x08: 10, 0x09: 16}
"""Multiples of Ethereum's price for ecAdd, ecMul, ecPairing and blake2f, so that gas still bounds time."""

_RIPEMD_160, _POINT_EVALUATION = 0x03, 0x0A

_Logic = Callable[[Any], object]


def execute(world: World, message: Message, depth: int) -> Outcome:
    """Run a message. Its effects stay only if it returns."""
    if depth > MAX_CALL_DEPTH or (message.creates and len(message.input) > MAX_INIT_CODE_BYTES):
        return Outcome(Status.Trapped)
    if message.value and world.get_balance(message.sender) < message.value:
        return Outcome(Status.InsufficientBalance)
    if message.creates and world.has_code_or_nonce(message.target):
        return Outcome(Status.Occupied, gas_used=message.gas_limit)

    world.mark_address_warm(message.target)
    # py-evm's annotations name its own classes, whose parts `World` plays.
    state: Any = world
    target: Any = message.target
    sender: Any = message.sender
    nobody: Any = b""
    gas, value = message.gas_limit, message.value
    if message.creates:
        frame = Frame(gas, nobody, sender, value, b"", message.input, depth, create_address=target)
        done = _Computation.apply_create_message(state, frame, state)
    else:
        code = world.get_code(target)
        frame = Frame(gas, target, sender, value, message.input, code, depth, is_static=message.static)
        done = _Computation.apply_message(state, frame, state)

    if done.is_success:
        return Outcome(Status.Returned, done.output, done.get_gas_used(), world.gas_refund)
    return Outcome(_STATUSES.get(type(done.error), Status.Trapped), done.output, done.get_gas_used())


_STATUSES: dict[type, Status] = {Revert: Status.Reverted, OutOfGas: Status.OutOfGas}


class _Code(CodeStream):
    """py-evm judges a jump by a backward search, which crafted code can drive past any recursion limit."""

    def __init__(self, program: Program) -> None:
        super().__init__(program.code)
        self._program = program

    def is_valid_opcode(self, position: int) -> bool:
        return self._program.is_jump_destination(position)


class _Computation(CancunComputation):
    """One call frame. Logs, refunds and destructions go straight to the journal, so it keeps no children."""

    state: Any
    own_balance: int | None = None
    """Only a call or a creation can change it while this frame runs."""

    @classmethod
    def apply_message(
        cls, state: Any, message: Any, transaction_context: Any, parent_computation: Any = None
    ) -> "_Computation":
        world: World = state
        checkpoint = world.snapshot()
        if message.should_transfer_value and message.value:
            world.transfer(message.sender, message.storage_address, message.value)
        if message.is_create:
            world.created.add(message.storage_address)
        computation = cls(state, message, transaction_context)
        computation.contracts_created = state.created
        with computation:  # It catches a `VMError`, and keeps it.
            if built_in := _BUILT_INS.get(message.code_address):
                built_in(computation)
            elif pallet := world.evm.precompiles.get(message.code_address):
                computation._call_pallet(pallet)
            elif message.code:
                computation._interpret()
        if computation.is_error:
            world.revert(checkpoint)
        return computation

    def _interpret(self) -> None:
        program = self.state.program(self.msg.code)
        code = self.code = _Code(program)
        internals: Any = self
        meter, stack, memory = internals._gas_meter, internals._stack.values, internals._memory
        try:
            while True:
                code.program_counter, meter.gas_remaining = advance(
                    program, code.program_counter, meter.gas_remaining, stack, memory._bytes
                )
                opcode = code.peek()
                code.program_counter += 1
                _OPCODES[opcode](self)
                if stack and type(stack[-1]) is bytes:  # py-evm pushes either; `advance` takes integers.
                    stack[-1] = int.from_bytes(stack[-1])
        except Halt:
            pass

    def _call_pallet(self, pallet: Precompile) -> None:
        frame = self.msg
        delegated = frame.storage_address != frame.code_address
        caller = Caller(frame.sender, frame.gas, frame.value, frame.is_static, delegated, frame.depth)
        self.state.callers.append(caller)
        try:
            self.output = pallet.answer_contract(caller, frame.data_as_bytes)
        except GasExhausted:
            raise OutOfGas from None
        except Refusal as refusal:
            self.output = refusal.revert_data
            raise Revert(self.output) from None
        finally:
            self.state.callers.pop()
            self.consume_gas(frame.gas - caller.gas_left, pallet.name)

    def add_child_computation(self, child_computation: Any) -> None:
        super().add_child_computation(child_computation)
        self.children.clear()
        self.own_balance = None

    def add_log_entry(self, account: bytes, topics: tuple[int, ...], data: bytes) -> None:
        self.state.evm.log(account, [topic.to_bytes(32) for topic in topics], data)

    def refund_gas(self, amount: int) -> None:
        self.state.refund_gas(amount)

    def register_account_for_deletion(self, beneficiary: bytes) -> None:
        self.state.condemn(self.msg.storage_address)


def _surcharged(built_in: _Logic, multiple: int) -> _Logic:
    def run(computation: Any) -> None:
        charge = computation.consume_gas
        computation.consume_gas = lambda gas, reason: charge(gas * multiple, reason)
        try:
            built_in(computation)
        finally:
            del computation.consume_gas

    return run


def _ripemd_160(computation: Any) -> None:
    """py-evm asks OpenSSL for this hash, and some builds lack it."""
    data = computation.msg.data_as_bytes
    computation.consume_gas(600 + 120 * ((len(data) + 31) // 32), "RIPEMD-160")
    computation.output = RIPEMD160.new(data).digest().rjust(32, b"\x00")


def _keccak(computation: Any) -> None:
    """Nearly every hash is of a mapping's key, which a contract asks for again and again."""
    start, size = computation.stack_pop_ints(2)
    computation.extend_memory(start, size)
    computation.consume_gas(6 * ((size + 31) // 32), "KECCAK256")
    data = computation.memory_read_bytes(start, size)
    computation.stack_push_bytes(_slot_of(data) if size == 64 else keccak_256(data))


_slot_of = lru_cache(maxsize=4096)(keccak_256)


def _self_balance(computation: Any) -> None:
    """At 5 gas, a loop of reads from the state would outlast the time that a block may take."""
    if computation.own_balance is None:
        computation.own_balance = computation.state.get_balance(computation.msg.storage_address)
    computation.stack_push_int(computation.own_balance)


def _disabled(computation: Any) -> None:
    raise InvalidInstruction("this chain has no blobs")


def _built_ins() -> dict[bytes, _Logic]:
    table: dict[bytes, _Logic] = {bytes(address): logic for address, logic in CANCUN_PRECOMPILES.items()}
    for number, multiple in SURCHARGES.items():
        table[number.to_bytes(20)] = _surcharged(table[number.to_bytes(20)], multiple)
    table[_RIPEMD_160.to_bytes(20)] = _ripemd_160
    table[_POINT_EVALUATION.to_bytes(20)] = _disabled
    return table


def _opcodes() -> list[_Logic]:
    table: dict[int, Any] = dict(CancunComputation.opcodes)
    table[opcode_values.SHA3] = as_opcode(_keccak, "KECCAK256", 30)
    table[opcode_values.SELFBALANCE] = as_opcode(_self_balance, "SELFBALANCE", 5)
    # py-evm's own entry also prints a deprecation warning.
    table[opcode_values.SELFDESTRUCT] = as_opcode(
        ensure_no_static(selfdestruct_eip6780), "SELFDESTRUCT", 5000
    )
    # Calling the bound method, not the object, keeps nested calls off the C stack.
    return [(table.get(value) or InvalidOpcode(value)).__call__ for value in range(256)]


_BUILT_INS = _built_ins()
_OPCODES = _opcodes()
