"""The messages between the Governor on Satsuma and the remote executor on tangerine."""

from typing import Annotated

from satsuma_pallets.governance.fingerprint import CHECK_GAS, Fingerprint
from satsuma_pallets.primitives.types import H160, U32, U64, U256, Choice, MaxLen, Record

GOVERNOR_MODULE = b"governor"
EXECUTOR_MODULE = b"executor"

MAX_COMMANDS = 32
MAX_ORDER_GAS = 3_000_000
FUND_GAS = 200_000

Calldata = Annotated[bytes, MaxLen(16_384)]


class Command(Choice):
    """One thing for the remote executor to do."""

    @property
    def gas(self) -> int:
        raise NotImplementedError


class CallContract(Command):
    """Call a contract as the executor."""

    target: H160
    input: Calldata
    gas_limit: U64

    @property
    def gas(self) -> int:
        return self.gas_limit


class Fund(Command):
    """Transfer the treasury's tokens."""

    token: H160
    recipient: H160
    amount: U256

    @property
    def gas(self) -> int:
        return FUND_GAS


class Expect(Command):
    """Fail unless a contract is as attested."""

    fingerprint: Fingerprint

    @property
    def gas(self) -> int:
        return CHECK_GAS


class ExpectEmpty(Command):
    """Fail unless a contract holds none of a token."""

    token: H160
    holder: H160

    @property
    def gas(self) -> int:
        return CHECK_GAS


class Order(Record):
    """All that one proposal does on tangerine. It runs whole or not at all, and at most once."""

    proposal: U32
    commands: Annotated[list[Command], MaxLen(MAX_COMMANDS)]


class Setback(Record):
    """Why something failed: an error's name, and revert data or a sentence."""

    error: str
    detail: bytes


class Acknowledgement(Record):
    proposal: U32
    setback: Setback | None
