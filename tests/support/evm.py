"""A contract that does whatever a test asks, and the means to call it."""

from functools import cache
from pathlib import Path

from satsuma_agents.building.solc import compile_sources
from satsuma_pallets.evm import abi
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.primitives.hashing import keccak_256
from tests.support.memory_chain import ALICE

GAS = 3_000_000
MNEMONIC = "test " * 11 + "junk"

_PATH = "src/Specimen.sol"


@cache
def _compilation():
    sources = {_PATH: Path(__file__).with_name("Specimen.sol").read_text()}
    return compile_sources([_PATH], sources, ["Specimen"])


@cache
def funded_accounts():
    """The Ethereum keys that the dev chains fund, as anvil does."""
    from eth_account import Account

    Account.enable_unaudited_hdwallet_features()
    return [Account.from_mnemonic(MNEMONIC, account_path=f"m/44'/60'/0'/0/{n}") for n in range(10)]


def specimen():
    return _compilation().artifact("Specimen", under=_PATH)


def specimen_abi():
    """As solc wrote it."""
    return _compilation().output["contracts"][_PATH]["Specimen"]["abi"]


def calldata(signature, *arguments):
    types = abi.split_types(signature.partition("(")[2][:-1])
    return keccak_256(signature.encode())[:4] + abi.encode(types, arguments)


def deploy(chain, init=None, salt=bytes(32)):
    """Put the specimen, or other init code, on a `MemoryChain`."""
    return chain.dispatch(ALICE, EVM.create2, init or specimen().init, salt, GAS)


def init_code(runtime_hex):
    """Init code that returns hand-written runtime code."""
    code = bytes.fromhex(runtime_hex)
    return b"\x61" + len(code).to_bytes(2) + bytes.fromhex("80600a5f395ff3") + code
