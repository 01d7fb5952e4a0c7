"""System, Balances, Sudo and Utility."""

import pytest

from satsuma_pallets.balances import Balances
from satsuma_pallets.frame.errors import Err, Ok
from satsuma_pallets.frame.origin import NONE, ROOT
from satsuma_pallets.sudo import Sudo
from satsuma_pallets.system import System
from satsuma_pallets.timestamp import Timestamp
from satsuma_pallets.utility import ITEM_WEIGHT, Utility
from tests.support.faulty import Faulty
from tests.support.memory_chain import ALICE, BOB, CHARLIE, ENDOWMENT, KEYS, MemoryChain, base_runtime, fails


@pytest.fixture
def chain():
    return MemoryChain(base_runtime(Faulty))


def gains(chain, *keys):
    return [chain[Balances].free(key.account) - ENDOWMENT for key in keys]


def test_old_block_hashes_are_forgotten_but_never_that_of_genesis(chain):
    system = chain[System]
    for number in range(1, system.block_hash_count.value + 2):
        system.follow(number, bytes(32))
    assert [number in system.block_hash for number in (0, 1, 2)] == [True, False, True]


class TestBalances:
    @pytest.mark.parametrize("method", [Balances.transfer_keep_alive, Balances.transfer_allow_death])
    def test_a_transfer_moves_at_most_the_balance(self, chain, method):
        with fails("Balances.InsufficientBalance"):
            chain.dispatch(ALICE, method, BOB.account, ENDOWMENT + 1)
        chain.dispatch(ALICE, method, BOB.account, ENDOWMENT)
        assert gains(chain, ALICE, BOB) == [-ENDOWMENT, ENDOWMENT]
        assert chain.events(Balances.Transfer) == [Balances.Transfer(ALICE.account, BOB.account, ENDOWMENT)]

    def test_a_transfer_to_oneself_makes_nothing(self, chain):
        chain.dispatch(ALICE, Balances.transfer_keep_alive, ALICE.account, 5)
        assert gains(chain, ALICE) == [0]

    def test_an_emptied_account_keeps_its_nonce(self, chain):
        chain.submit(ALICE, Balances.transfer_all, BOB.account, keep_alive=False)
        assert (chain[Balances].free(ALICE.account), chain[System].nonce(ALICE.account)) == (0, 1)
        assert sum(chain[Balances].free(key.account) for key in KEYS) == chain[Balances].total_issuance.get()

    @pytest.mark.parametrize(
        ("method", "arguments", "expected"),
        [
            (Balances.force_transfer, (BOB.account, CHARLIE.account, 5), [-5, 5]),
            (Balances.force_set_balance, (BOB.account, ENDOWMENT + 9), [9, 0]),
        ],
    )
    def test_only_root_uses_force(self, chain, method, arguments, expected):
        with fails("BadOrigin"):
            chain.dispatch(BOB, method, *arguments)
        chain.dispatch(ROOT, method, *arguments)
        assert gains(chain, BOB, CHARLIE) == expected
        assert chain[Balances].total_issuance.get() == len(KEYS) * ENDOWMENT + sum(expected)

    def test_issuance_cannot_overflow(self, chain):
        with fails("Balances.IssuanceOverflow"):
            chain.dispatch(ROOT, Balances.force_set_balance, BOB.account, 2**128 - 1)
        assert gains(chain, BOB) == [0]


class TestSudo:
    def test_the_key_acts_as_root_or_as_anyone(self, chain):
        chain.dispatch(ALICE, Sudo.sudo, chain.call(Balances.force_transfer, BOB.account, CHARLIE.account, 1))
        chain.dispatch(
            ALICE, Sudo.sudo_as, BOB.account, chain.call(Balances.transfer_keep_alive, CHARLIE.account, 2)
        )
        assert gains(chain, ALICE, BOB, CHARLIE) == [0, -3, 3]
        assert chain.events(Sudo.Sudid | Sudo.SudoAsDone) == [Sudo.Sudid(Ok()), Sudo.SudoAsDone(Ok())]

    def test_an_inner_failure_is_undone_and_reported(self, chain):
        assert chain.submit(ALICE, Sudo.sudo, chain.call(Faulty.refuse)) is None
        assert chain.events(Sudo.Sudid) == [Sudo.Sudid(Err(chain[Faulty].Refused.failure))]
        assert chain[Faulty].writes.get() == 0

    def test_a_former_holder_has_no_power(self, chain):
        write = chain.call(Faulty.write)
        chain.dispatch(ALICE, Sudo.set_key, BOB.account)
        for method, *arguments in [
            (Sudo.sudo, write),
            (Sudo.sudo_as, BOB.account, write),
            (Sudo.set_key, ALICE.account),
        ]:
            with fails("Sudo.RequireSudo"):
                chain.dispatch(ALICE, method, *arguments)
        chain.dispatch(BOB, Sudo.sudo, write)
        assert chain[Faulty].writes.get() == 1

    def test_nobody_holds_an_absent_key(self):
        chain = MemoryChain(base_runtime(), {"Sudo": {}})
        with fails("BadOrigin"):
            chain.dispatch(NONE, Sudo.set_key, BOB.account)
        with fails("Sudo.RequireSudo"):
            chain.dispatch(ALICE, Sudo.set_key, BOB.account)


class TestUtility:
    @pytest.fixture
    def mixed(self, chain):
        return [chain.call(method) for method in (Faulty.write, Faulty.refuse, Faulty.write)]

    @pytest.mark.parametrize("method", [Utility.batch, Utility.batch_all, Utility.force_batch])
    def test_calls_run_from_the_senders_origin(self, chain, method):
        chain.dispatch(
            BOB, method, [chain.call(Balances.transfer_keep_alive, CHARLIE.account, n) for n in (1, 2)]
        )
        assert gains(chain, BOB, CHARLIE) == [-3, 3]
        assert chain.events()[-1] == Utility.BatchCompleted()
        with fails("BadOrigin"):
            chain.dispatch(NONE, method, [chain.call(Timestamp.set, 2**60)])

    def test_batch_stops_at_a_failure_and_refunds_the_rest(self, chain, mixed):
        assert chain.submit(BOB, Utility.batch, mixed) is None
        assert chain[Faulty].writes.get() == 1
        assert chain.events(Utility.BatchInterrupted) == [
            Utility.BatchInterrupted(1, chain[Faulty].Refused.failure)
        ]
        assert chain.state.refunded_weight == ITEM_WEIGHT + mixed[2].weight

    def test_batch_all_undoes_everything(self, chain, mixed):
        assert chain.submit(BOB, Utility.batch_all, mixed).name == "Faulty.Refused"
        assert (chain[Faulty].writes.get(), chain.events(Utility.ItemCompleted)) == (0, [])

    def test_force_batch_carries_on(self, chain, mixed):
        chain.dispatch(BOB, Utility.force_batch, mixed)
        assert chain[Faulty].writes.get() == 2
        assert chain.events()[-1] == Utility.BatchCompletedWithErrors()
