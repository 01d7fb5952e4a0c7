"""Sending ISMP requests on live dev chains from a plain account, through the host precompile."""

from satsuma_runtime import Evm, Key, Signer, batch_all, create2_address

HOST = (0x801).to_bytes(20)
TANGERINE, SATSUMA = "SUBSTRATE-tang", "SUBSTRATE-sats"


def _init(runtime):
    """Init code that deploys up to 32 bytes of `runtime`."""
    size = len(runtime)
    return bytes([0x5F + size, *runtime, 0x5F, 0x52, 0x60, size, 0x60, 32 - size, 0xF3])


_ACCEPTING, _REVERTING = _init(b"\x00"), _init(b"\x5f\x5f\xfd")
ACCEPTING, REVERTING = (create2_address(init, bytes(32)) for init in (_ACCEPTING, _REVERTING))

RECIPIENTS = {
    "EVM": {
        "setup": [
            {"Create2": {"init": "0x" + init.hex(), "salt": "0x" + "00" * 32}}
            for init in (_ACCEPTING, _REVERTING)
        ]
    }
}
"""Genesis with a contract that takes every message, and one that takes none."""


def post(dest=TANGERINE, to=ACCEPTING, body=b"hello", timeout_s=0):
    signature = "dispatch((bytes,bytes,bytes,uint64,uint256,address))"
    gas_limit = 60_000 + 20 * len(body)
    return Evm.call(HOST, signature, (dest.encode(), to, body, timeout_s, 0, HOST), gas_limit=gas_limit)


def get(keys, height, timeout_s=0):
    signature = "dispatch((bytes,uint64,bytes[],uint64,uint256,bytes,address))"
    return Evm.call(
        HOST, signature, (TANGERINE.encode(), height, keys, timeout_s, 0, b"", HOST), gas_limit=500_000
    )


def submit(chain, *calls):
    """The calls run in the chain's next block."""
    return Signer(chain, Key.from_uri("//Alice")).submit(batch_all(calls))
