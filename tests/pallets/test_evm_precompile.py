import pytest

from satsuma_pallets.evm import abi
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.precompile import Precompile, precompile
from satsuma_pallets.frame.errors import Error
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.storage import Value
from satsuma_pallets.primitives.types import U8
from tests.support.evm import GAS, calldata, deploy
from tests.support.memory_chain import ALICE, MemoryChain, base_runtime, fails

CALL, STATIC, DELEGATE = range(3)
COUNTER = (0x0900).to_bytes(20)


class Counter(Precompile):
    precompile_address = 0x0900

    count = Value[U8]("What has been added.", default=0)

    class Added(Event):
        amount: U8

    Unlucky = Error("The count would be 13.")

    @precompile("add(uint256)", returns="address,uint8", gas=10_000)
    def add(self, caller, amount):
        self.emit(self.Added(amount))
        self.count.put(self.count.get() + amount)
        caller.charge(100 * amount)
        if self.count.get() == 13:
            raise self.Unlucky("pick another")
        return caller.address, self.count.get()

    @precompile("total((address,bytes[]))", returns="uint256", view=True)
    def total(self, caller, parcel):
        self.count.put(99)
        owner, items = parcel
        return len(owner) + sum(map(len, items))

    @precompile("relay(address,bytes)", returns="bytes")
    def relay(self, caller, target, input):
        evm = self.runtime[EVM]
        return evm.ensure_ok(evm.transact(COUNTER, target, input, GAS))

    @precompile("peek(address,bytes)", returns="bool", view=True)
    def peek(self, caller, target, input):
        return self.runtime[EVM].transact(COUNTER, target, input, GAS).ok


@pytest.fixture
def chain():
    return MemoryChain(base_runtime(EVM, Counter))


@pytest.fixture
def contract(chain):
    return deploy(chain)


@pytest.fixture
def attempt(chain, contract):
    """Call from the contract, which catches a failure. Gives whether it succeeded, and the output."""

    def run(input, way=CALL, target=COUNTER, gas=1_000_000, value=0):
        outer = calldata("attempt(uint8,address,bytes,uint256)", way, target, input, gas)
        return abi.decode(["bool", "bytes"], chain.dispatch(ALICE, EVM.call, contract, outer, value, GAS))

    return run


def refusal(chain, result):
    """The reason for a failure that left no trace."""
    ok, output = result
    assert (ok, chain[Counter].count.get(), chain.events(Counter.Added)) == (False, 0, [])
    return abi.revert_reason(output)


def test_a_contract_writes_pallet_state_as_itself(chain, contract, attempt):
    ok, output = attempt(calldata("add(uint256)", 3))

    assert (ok, abi.decode(["address", "uint8"], output)) == (True, (contract, 3))
    assert (chain[Counter].count.get(), chain.events(Counter.Added)) == (3, [Counter.Added(3)])


def test_solidity_sees_code_at_a_precompile(chain):
    assert chain[EVM].code_at(COUNTER)


def test_a_static_call_cannot_write(chain, attempt):
    assert "static" in refusal(chain, attempt(calldata("add(uint256)", 3), STATIC))


def test_a_call_stays_static_through_a_contract(chain, contract, attempt):
    ok, _ = attempt(
        calldata("forward(address,bytes)", COUNTER, calldata("add(uint256)", 3)), STATIC, contract
    )

    assert (ok, chain[Counter].count.get()) == (False, 0)


def test_a_contract_cannot_borrow_its_callers_identity(chain, attempt):
    assert "directly" in refusal(chain, attempt(calldata("add(uint256)", 3), DELEGATE))


def test_value_is_refused_and_returned(chain, attempt):
    assert "no value" in refusal(chain, attempt(calldata("add(uint256)", 3), value=5))
    assert chain[EVM].balance_of(COUNTER) == 0


def test_a_pallet_error_is_a_revert_that_a_contract_can_catch(chain, attempt):
    assert refusal(chain, attempt(calldata("add(uint256)", 13))) == "Counter.Unlucky: pick another"


def test_an_unexpected_exception_is_a_revert_too(chain, attempt):
    assert "cannot handle" in refusal(chain, attempt(calldata("add(uint256)", 256)))


@pytest.mark.parametrize(
    ("input", "reason"),
    [
        (b"", "no function"),
        (calldata("subtract(uint256)", 1), "no function"),
        (calldata("add(uint256)", 1)[:-1], "malformed"),
        (calldata("relay(address,bytes)", COUNTER, b"")[:-32] + b"\xff" * 32, "malformed"),
    ],
)
def test_bad_input_is_refused_by_name(chain, attempt, input, reason):
    assert reason in refusal(chain, attempt(input))


def test_many_offsets_to_one_long_item_are_refused(chain, attempt):
    words = [32, 0, 64, 100, *[100 * 32] * 100, 4096]
    input = calldata("total((address,bytes[]))", (COUNTER, []))[:4] + abi.encode(["uint256"] * 105, words)

    assert "malformed" in refusal(chain, attempt(input + bytes(4096)))


def test_gas_is_the_fixed_price_the_input_and_what_the_method_charges(chain, attempt):
    input, price = calldata("add(uint256)", 7), 10_000 + 3 * 36 + 700

    assert refusal(chain, attempt(input, gas=price - 1)) is None
    assert attempt(input, gas=price)[0]


def test_a_later_revert_undoes_what_the_precompile_did(chain, contract, attempt):
    input = calldata("forwardThenRevert(address,bytes)", COUNTER, calldata("add(uint256)", 3))

    assert refusal(chain, attempt(input, target=contract)) == "changed my mind"


@pytest.mark.parametrize("way", [CALL, STATIC])
def test_a_view_takes_structs_and_keeps_nothing_that_it_wrote(chain, attempt, way):
    ok, output = attempt(calldata("total((address,bytes[]))", (COUNTER, [b"ab", b"c"])), way)

    assert (ok, int.from_bytes(output), chain[Counter].count.get()) == (True, 23, 0)


def test_a_call_back_into_a_contract_joins_the_transaction(chain, contract):
    relay = calldata("relay(address,bytes)", contract, calldata("marker()"))
    input = calldata("markThenForward(uint256,address,bytes)", 5, COUNTER, relay)

    output = chain.dispatch(ALICE, EVM.call, contract, input, 0, GAS)

    assert abi.decode(["bytes"], abi.decode(["bytes"], output)[0]) == ((5).to_bytes(32),)


def test_a_call_back_spends_the_callers_gas_and_no_more(chain, contract):
    input = calldata("relay(address,bytes)", contract, calldata("spin()"))

    outcome = chain[EVM].transact(contract, COUNTER, input, 50_000)

    assert (outcome.gas_used, abi.revert_reason(outcome.output)) == (50_000, "EVM.OutOfGas")


def test_a_call_back_from_a_static_call_is_static(contract, attempt):
    input = calldata("peek(address,bytes)", contract, calldata("store(uint256)", 1))

    assert attempt(input, STATIC) == (True, bytes(32))


def test_a_precompile_that_calls_itself_stops_at_the_call_depth():
    class Abyss(Precompile):
        precompile_address = 0x0900
        depths = 0

        @precompile("dive()", gas=0)
        def dive(self, caller):
            self.depths += 1
            evm = self.runtime[EVM]
            evm.ensure_ok(evm.transact(COUNTER, COUNTER, calldata("dive()"), GAS))

    chain = MemoryChain(base_runtime(EVM, Abyss))

    with fails("EVM.Reverted"):
        chain.dispatch(ALICE, EVM.call, COUNTER, calldata("dive()"), 0, GAS)
    assert chain[Abyss].depths == 1025
