import pytest

from satsuma_pallets.frame.origin import ROOT
from satsuma_pallets.governance.authority import TIMELOCK
from satsuma_pallets.governance.proposal import Stage
from satsuma_pallets.governance.views import Site
from satsuma_pallets.ledger import Ledger
from satsuma_pallets.treasury import Grant, Limits, Treasury
from tests.support.council import COMPUTE, MAX_BUDGET, PROPOSER, TREASURY_ADDRESS, Council
from tests.support.memory_chain import fails

CAP = 600


class Vault(Council):
    """The treasury holds 1,000 of a coin, and may give 600 of them to one claim."""

    def __init__(self):
        super().__init__()
        self.coin = self.deploy(Site.Tangerine, "Coin", TREASURY_ADDRESS)
        self.custody = self.deployed("vault", Site.Tangerine)
        self.allow("vault", CAP)

    def allow(self, claim, cap):
        self.dispatch(ROOT, Treasury.set_limits, Limits(MAX_BUDGET, [Grant(claim, self.coin, cap)]))

    def fund(self, amount, claim="vault"):
        return self.call(Treasury.fund, claim, self.coin, amount)

    def balances(self):
        holders = TREASURY_ADDRESS, self.custody
        return [self.read(Site.Tangerine, self.coin, "balanceOf(address)", each) for each in holders]


@pytest.fixture
def vault():
    return Vault()


def test_a_vote_funds_a_claim_up_to_the_cap_and_no_further(vault):
    assert vault.enact(vault.fund(400)).stage is Stage.Executed
    assert vault.refusal(vault.fund(100), vault.fund(101)) == "Treasury.OverCap"
    assert vault.enact(vault.fund(200)).stage is Stage.Executed
    assert vault.balances() == [1000 - CAP, CAP]


def test_a_transfer_in_flight_counts_against_the_cap(vault):
    vault.execute(vault.fund(CAP))
    assert vault.refusal(vault.fund(1)) == "Treasury.OverCap"


def test_a_transfer_that_timed_out_stops_counting(vault):
    vault.execute(vault.fund(CAP))
    vault.seal(3_600_000)
    vault.seal()
    vault.relay()
    assert vault.balances() == [1000, 0]
    assert vault.enact(vault.fund(CAP)).stage is Stage.Executed


def test_a_token_that_returns_false_has_not_been_transferred(vault):
    vault.allow("vault", 5_000)
    assert vault.refusal(vault.fund(10), vault.fund(1_000)) == "RemoteExecutor.Reverted"
    assert (vault.balances(), vault[Treasury].funded.get(("vault", vault.coin))) == ([1000, 0], 0)


def test_a_claim_that_root_did_not_name_gets_nothing(vault):
    vault.deployed("sideline", Site.Tangerine)
    assert vault.refusal(vault.fund(1, "sideline")) == "Treasury.OverCap"


def test_a_claim_without_custody_on_tangerine_gets_nothing(vault):
    vault.deployed("at-home", Site.Satsuma)
    vault.allow("at-home", CAP)
    assert vault.refusal(vault.fund(1, "at-home")) == "Treasury.NoCustody"


def test_the_executor_cannot_spend_the_treasurys_tokens(vault):
    vault.enact(
        vault.contract_call(Site.Tangerine, vault.coin, "transfer(address,uint256)", vault.custody, 1)
    )
    assert vault.balances() == [1000, 0]


@pytest.mark.parametrize("origin", [PROPOSER, ROOT, TIMELOCK])
def test_nothing_but_a_running_proposal_funds(vault, origin):
    with fails("BadOrigin"):
        vault.dispatch(origin, vault.fund(1))


def test_budgets_cannot_exceed_the_treasury():
    council = Council()
    for index in range(COMPUTE // MAX_BUDGET):
        council.commission(f"part{index}", budget=MAX_BUDGET)
    assert council.refusal(council.call(Ledger.commission, ["more"], [], 100)) == "Treasury.NotEnoughCompute"


def test_an_endowment_too_large_to_count_is_refused():
    with fails("Treasury.TooMuchCompute"):
        Council().dispatch(ROOT, Treasury.endow, 2**128 - 1)
