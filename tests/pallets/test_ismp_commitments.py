"""Our commitments against those of `@hyperbridge/core`, compiled from its package and run in the EVM."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from satsuma_agents.building.solc import compile_sources
from satsuma_pallets.evm import abi
from satsuma_pallets.evm.pallet import EVM
from satsuma_pallets.ismp.types import GetRequest, GetResponse, PostRequest, StorageValue, Substrate
from tests.support.evm import GAS, calldata, deploy
from tests.support.javascript import PROJECTS, install
from tests.support.memory_chain import MemoryChain

PACKAGES = "@hyperbridge/core/contracts", "@polytope-labs/solidity-merkle-trees/src"
PATH = "src/Commitments.sol"

chains = st.binary(min_size=4, max_size=4).map(Substrate)
numbers = st.integers(0, 2**64 - 1)
module_ids = st.binary(max_size=32)
blobs = st.integers(0, 70).flatmap(lambda size: st.binary(min_size=size, max_size=size))


@pytest.fixture(scope="module")
def library():
    install(PROJECTS / "ethereum")
    modules = PROJECTS / "ethereum/node_modules"
    files = [file for package in PACKAGES for file in (modules / package).rglob("*.sol")]
    sources = {file.relative_to(modules).as_posix(): file.read_text() for file in files}
    sources[PATH] = Path(__file__).with_name("Commitments.sol").read_text()
    chain = MemoryChain()
    address = deploy(
        chain, compile_sources([PATH], sources, ["Commitments"]).artifact("Commitments", PATH).init
    )

    def hashes(*arguments):
        input = calldata("hashes(bytes[2],uint64[3],bytes[3],bytes[])", *arguments)
        return abi.decode(["bytes32"] * 3, chain[EVM].view(address, input, GAS).output)

    return hashes


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    route=st.tuples(chains, chains),
    terms=st.tuples(numbers, numbers, numbers),
    parts=st.tuples(module_ids, module_ids, blobs),
    keys=st.lists(blobs, max_size=4),
)
def test_requests_and_responses_hash_as_hyperbridge_hashes_them(library, route, terms, parts, keys):
    (nonce, timeout, height), (from_, to, body) = terms, parts
    post = PostRequest(*route, nonce, from_, to, timeout, body)
    get = GetRequest(*route, nonce, from_, keys, height, body, timeout)
    response = GetResponse(get, [StorageValue(key, None if i % 2 else body) for i, key in enumerate(keys)])

    theirs = library([each.text for each in route], terms, parts, keys)

    assert (post.commitment(), get.commitment(), response.commitment()) == theirs
