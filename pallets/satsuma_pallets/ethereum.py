"""Transactions signed the Ethereum way.

One arrives as an unsigned extrinsic, since it carries its own signature. Once in a block it pays its
fee and uses its nonce even if its code reverts. The whole fee is burned, tip and all.
"""

from dataclasses import replace

from satsuma_pallets.balances import Balances
from satsuma_pallets.evm.index import Location, Receipt, location_key, receipt_key
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.evm.transaction import Intent, Transaction
from satsuma_pallets.evm.types import MAX_INIT_CODE_BYTES, Outcome, Status
from satsuma_pallets.frame.calls import RuntimeCall, call
from satsuma_pallets.frame.errors import BadOrigin
from satsuma_pallets.frame.events import Event
from satsuma_pallets.frame.origin import Origin
from satsuma_pallets.frame.pallet import Pallet
from satsuma_pallets.frame.validity import Invalid, TransactionValidityError, Validity
from satsuma_pallets.primitives.scale import encode
from satsuma_pallets.primitives.types import H160, H256, U64, U128
from satsuma_pallets.system import System

_MAX_REFUND_QUOTIENT = 5  # EIP-3529

_TALLY = ("Ethereum", "transactions and gas")


class Ethereum(Pallet):
    """Runs legacy, EIP-2930 and EIP-1559 transactions."""

    class Executed(Event):
        """A transaction ran, and paid its fee."""

        sender: H160
        transaction_hash: H256
        status: Status
        gas_used: U64
        fee: U128

    @call(weight=lambda transaction: transaction.gas_limit)
    def transact(self, origin: Origin, transaction: Transaction) -> bytes:
        """Run a signed Ethereum transaction, given as its raw bytes. Send it unsigned."""
        origin.ensure_none()
        sender = transaction.sender
        if sender is None:
            raise BadOrigin("the transaction's signature is not valid")
        evm, balances = self.runtime[EVM], self.runtime[Balances]
        account, first_log = evm.account_of(sender), evm.log_count
        price = transaction.gas_price(evm.base_fee.value)

        balances.burn(account, transaction.gas_limit * price)
        self.runtime[System].set_nonce(account, transaction.nonce + 1)
        outcome = self.run(transaction, sender, transaction.nonce, price)
        gas_used = outcome.gas_used - min(outcome.gas_refund, outcome.gas_used // _MAX_REFUND_QUOTIENT)
        balances.mint(account, (transaction.gas_limit - gas_used) * price)
        self.refund(transaction.gas_limit - outcome.gas_used)

        self._index(transaction, sender, outcome.ok, gas_used, price, first_log)
        self.emit(self.Executed(sender, transaction.hash, outcome.status, gas_used, gas_used * price))
        return outcome.output

    def validate_unsigned(self, call: RuntimeCall) -> Validity:
        """Refusals use geth's words, by which Ethereum's clients recognise them."""
        transaction: Transaction = call.arguments[0]
        evm = self.runtime[EVM]
        if fault := _fault_in(transaction, evm.chain_id.get(), evm.base_fee.value):
            raise TransactionValidityError(Invalid.Call, fault)
        sender = transaction.sender
        if sender is None:
            raise TransactionValidityError(Invalid.BadProof, "invalid signature")
        if evm.code_hash(sender) is not None:  # EIP-3607
            raise TransactionValidityError(Invalid.BadSigner, "the sender is a contract")
        account = evm.account_of(sender)
        info = self.runtime[System].account.get(account)
        if transaction.nonce < info.nonce:
            raise TransactionValidityError(Invalid.Stale, f"nonce too low: the next is {info.nonce}")
        held = info.data.free
        cost = transaction.gas_limit * transaction.max_fee + transaction.value
        if held < cost:
            raise TransactionValidityError(
                Invalid.Payment, f"insufficient funds for gas * price + value: have {held}, want {cost}"
            )
        return Validity(account, transaction.nonce, priority=transaction.max_tip)

    def run(self, intent: Intent, sender: bytes, nonce: int, gas_price: int) -> Outcome:
        """Execute as a transaction, intrinsic gas included, but take no fee and raise no nonce."""
        if intent.gas_limit < intent.intrinsic_gas:
            return Outcome(Status.OutOfGas, gas_used=intent.gas_limit)
        outcome = self.runtime[EVM].execute(intent.message(sender, nonce, gas_price))
        return replace(outcome, gas_used=intent.intrinsic_gas + outcome.gas_used)

    def _index(
        self, transaction: Transaction, sender: bytes, ok: bool, gas_used: int, price: int, first_log: int
    ) -> None:
        state, block = self.runtime.state, self.runtime[System].number.get()
        position, gas_before = state.scratch.get(_TALLY, (0, 0))
        cumulative, logs = gas_before + gas_used, self.runtime[EVM].log_count - first_log
        receipt = Receipt(transaction.raw, sender, ok, gas_used, cumulative, price, first_log, logs)
        state.index(receipt_key(block, position), encode(receipt))
        state.index(location_key(transaction.hash), encode(Location(block, position)))
        state.set_scratch(_TALLY, (position + 1, cumulative))


def _fault_in(transaction: Transaction, chain_id: int, base_fee: int) -> str | None:
    if transaction.chain_id != chain_id:
        return f"invalid chain id: signed for {transaction.chain_id or 'no chain'}, and this is {chain_id}"
    if transaction.gas_limit < transaction.intrinsic_gas:
        return f"intrinsic gas too low: have {transaction.gas_limit}, want {transaction.intrinsic_gas}"
    if transaction.to is None and len(transaction.input) > MAX_INIT_CODE_BYTES:
        return f"max initcode size exceeded: the limit is {MAX_INIT_CODE_BYTES} bytes"
    if transaction.max_fee < base_fee:
        return f"max fee per gas less than block base fee, which is {base_fee}"
    if transaction.max_tip > transaction.max_fee:
        return "max priority fee per gas higher than max fee per gas"
    return None
