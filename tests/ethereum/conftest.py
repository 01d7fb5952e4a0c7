import pytest

from tests.support.evm import funded_accounts
from tests.support.nodes import LiveNode


@pytest.fixture
def accounts():
    return funded_accounts()


@pytest.fixture(scope="module")
def node():
    with LiveNode(sealing="instant") as running:
        yield running
