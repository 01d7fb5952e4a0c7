// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {IMandate, Refusal} from "satsuma/interfaces/IMandate.sol";
import {IMigratable} from "satsuma/interfaces/IMigratable.sol";
import {MigrationRig} from "satsuma/testing/MigrationRig.sol";

/// @notice What a mandate that offers `IMigratable` must do. Its successor here is another build of itself.
abstract contract Migration is MigrationRig {
    function test_aMigrationMovesEverythingAndLeavesOneMandateTrading() public withSuccessor {
        (IMandate old, address oldAccount) = (mandate, address(account));
        assertEq(IMigratable(address(heir)).predecessor(), address(old), "predecessor()");
        deposit(quote, 7e18);
        IERC20(base).transfer(address(heirAccount), 3e18);
        migrate();
        assertEq(migrating.successor(), address(heir), "successor()");
        _assertStopped(old);
        completeMigration();
        _assertStopped(heir);

        finalise();
        assertEq(held(quote, oldAccount) + held(base, oldAccount), 0, "what the old account holds");
        assertEq(old.recorded(quote) + old.recorded(base), 0, "the old books");
        assertEq(held(quote, address(account)), POSITION + 7e18, "the successor's quote");
        assertEq(held(base, address(account)), POSITION + 3e18, "the successor's base");
        assertBooksMatch();
        _assertStopped(old);
        awaitPrice();
        roundTrip(send(quote, 100e18));
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        assertFalse(old.halted() || mandate.halted(), "halted() by a migration");
    }

    function test_aSwapThatArrivesBeforeTheMigrationRunsAndIsCounted() public withSuccessor {
        uint256 swap = send(quote, 100e18);
        uint256 order = migrate();
        execute(swap);
        uint256 answers = host.nonce();
        deliver(order);
        // Newest first, and never the swap's own receipt.
        for (uint256 id = host.latest(); id >= answers; --id) {
            deliver(id);
        }
        completeMigration();
        finalise();
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        assertEq(held(quote, address(account)), POSITION - 100e18, "the successor's quote");
        assertBooksMatch();
    }

    function test_aSwapThatTheMigrationOvertakesNeverRuns() public withSuccessor {
        uint256 swap = send(quote, 100e18);
        deliver(migrate());
        deposit(quote, POSITION);
        deliver(swap);
        assertEq(held(quote, address(account)), POSITION, "a late deposit, after the overtaken swap");
        completeMigration();
        finalise();
        assertCounts({executed: 0, failed: 0, timedOut: 1, pending: 0});
    }

    function test_aSuccessorInheritsCountersBudgetsTheBreakerAndHalts() public withSuccessor {
        roundTrip(send(quote, 500e18));
        fail({probe: true});
        askSwap(quote, 2 * POSITION, 0);
        for (uint256 i; i < mandate.breakerThreshold(); ++i) {
            fail({probe: false});
        }
        askSwap(quote, 100e18, 100e18);
        vm.prank(deployed("timelock"));
        mandate.halt();
        migrate();
        completeMigration();
        uint256[14] memory before = _record();
        finalise();
        uint256[14] memory inherited = _record();
        for (uint256 i; i < before.length; ++i) {
            assertEq(inherited[i], before[i], string.concat("inherited figure ", vm.toString(i)));
        }
        assertTrue(mandate.halted(), "halted(), inherited");
        assertFalse(mandate.priceUsable(), "priceUsable() before the successor's own new price");
    }

    function test_aKeeperCompletesAMigrationWhoseMessagesAreLost() public withSuccessor {
        migrate();
        skip(3600);
        relay();
        assertFalse(migrating.migrationComplete(), "migrationComplete() after a timeout");
        assertTrue(migrating.migrationStalled(), "migrationStalled() after a timeout");
        vm.prank(STRANGER);
        migrating.advanceMigration();
        deliver(host.latest());
        skip(3600);
        completeMigration();
        finalise();
        assertUntraded();
        assertBooksMatch();
    }

    function test_aHandoverThatFailsMovesNothingAndIsRetried() public withSuccessor {
        vm.mockCallRevert(base, abi.encodePacked(IERC20.transfer.selector), "");
        migrate();
        relay();
        assertUntraded();
        assertFalse(migrating.migrationComplete(), "migrationComplete() with a frozen token");
        vm.clearMockedCalls();
        completeMigration();
        finalise();
        assertUntraded();
    }

    function test_anAbortTakesEffectOnlyOnProof() public withSuccessor {
        migrate();
        skip(3600);
        _abort();
        _assertStopped(mandate);
        relay();
        assertEq(migrating.successor(), address(0), "successor() after an abort");
        awaitPrice();
        roundTrip(send(quote, 100e18));
        _assertStopped(heir);
    }

    function test_anAbortCannotUndoAHandover() public withSuccessor {
        deliver(migrate());
        _abort();
        completeMigration();
        _assertStopped(mandate);
        finalise();
        assertUntraded();
    }

    function test_onlyGovernanceMigratesAndOnlyToAWaitingSuccessor() public withSuccessor {
        vm.expectRevert();
        migrating.migrate(address(heir));
        address[3] memory unfit = [STRANGER, address(mandate), address(heirAccount)];
        for (uint256 i; i < unfit.length; ++i) {
            vm.prank(deployed("timelock"));
            vm.expectRevert();
            migrating.migrate(unfit[i]);
        }
        migrate();
        vm.expectRevert();
        migrating.abortMigration();
        vm.prank(deployed("timelock"));
        vm.expectRevert();
        migrating.finaliseMigration();

        completeMigration();
        vm.expectRevert();
        migrating.finaliseMigration();
        finalise();
        vm.prank(deployed("timelock"));
        vm.expectRevert();
        migrating.finaliseMigration();
    }

    function _abort() private {
        vm.prank(deployed("timelock"));
        migrating.abortMigration();
    }

    function _assertStopped(IMandate which) private {
        uint256 id = which.nextRequestId();
        vm.prank(OPERATOR);
        assertEq(which.requestSwap(id, quote, 100e18, 100e18), Refusal.Stopped, "a swap where the position is not");
    }

    function _record() private view returns (uint256[14] memory) {
        return [
            mandate.nextRequestId(),
            mandate.acceptedCount(),
            mandate.executedCount(),
            mandate.failedCount(),
            mandate.failedProbeCount(),
            mandate.timedOutCount(),
            mandate.refusedCount(),
            mandate.deferredCount(),
            mandate.reconciledCount(),
            mandate.consecutiveFailures(),
            mandate.breakerOpen() ? 1 : 0,
            mandate.turnoverLeft(),
            mandate.lossLeft(),
            mandate.probesLeft()
        ];
    }
}
