"""Which runtime this is."""

from hashlib import blake2b
from typing import Annotated

from satsuma_pallets.primitives.types import U8, U32, Array, Record

CODE_KEY = b":code"

SPEC_VERSION = 1
"""Raise it with any change to what a block does."""

TRANSACTION_VERSION = 1
"""Raise it when the bytes of an existing call come to mean something else."""

API_VERSIONS = {
    "Core": 5,
    "Metadata": 2,
    "BlockBuilder": 6,
    "AccountNonceApi": 1,
    "TransactionPaymentApi": 4,
    "TaggedTransactionQueue": 3,
}


class RuntimeVersion(Record, path="sp_version::RuntimeVersion"):
    spec_name: str
    impl_name: str
    authoring_version: U32
    spec_version: U32
    impl_version: U32
    apis: list[tuple[Annotated[bytes, Array(8)], U32]]
    transaction_version: U32
    system_version: U8

    @classmethod
    def of(cls, name: str, spec_version: int = SPEC_VERSION) -> "RuntimeVersion":
        return cls(
            spec_name=name,
            impl_name="satsuma-python",
            authoring_version=1,
            spec_version=spec_version,
            impl_version=1,
            apis=[(blake2b(api.encode(), digest_size=8).digest(), n) for api, n in API_VERSIONS.items()],
            transaction_version=TRANSACTION_VERSION,
            system_version=1,
        )

    @property
    def code(self) -> bytes:
        return code_of(self.spec_name, self.spec_version)


def code_of(name: str, spec_version: int) -> bytes:
    """What stands under `:code`. There is no Wasm, so it names the rules instead of holding them."""
    return f"{name}-{spec_version}".encode()
