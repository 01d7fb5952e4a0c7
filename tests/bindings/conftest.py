import pytest

from satsuma_runtime import Chain, Key, Satsuma, Signer
from tests.support.nodes import LiveNode


@pytest.fixture(scope="session")
def instant_node():
    """Shared by the tests that only add to it. Each extrinsic gets a block at once."""
    with LiveNode("satsuma-dev", sealing="instant") as node:
        yield node


@pytest.fixture(scope="session")
def manual_node():
    with LiveNode("tangerine-dev") as node:
        yield node


@pytest.fixture
def satsuma(instant_node):
    with Satsuma.connect(instant_node.url) as chain:
        yield chain


@pytest.fixture
def tangerine(manual_node):
    with Chain.connect(manual_node.url) as chain:
        yield chain


@pytest.fixture
def alice(satsuma):
    return Signer(satsuma, Key.from_uri("//Alice"))
