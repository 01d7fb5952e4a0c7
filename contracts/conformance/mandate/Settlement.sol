// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {IMandate, Outcome, Refusal} from "satsuma/interfaces/IMandate.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";

/// @notice Outcomes and books, when relayers drop, delay, repeat and reorder.
abstract contract Settlement is MandateRig {
    function test_aSwapCountsOnceItsReceiptArrives() public {
        start();
        uint256 bought = router.getAmountsOut(100e18, path(quote, base))[1];
        uint256 receipt = execute(send(quote, 100e18));
        uint256 height = vm.getBlockNumber();
        assertEq(held(quote, address(account)), POSITION - 100e18, "the account's quote");
        assertEq(held(base, address(account)), POSITION + bought, "the account's base");
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});

        skip(BLOCK_SECONDS);
        vm.expectEmit(address(mandate));
        emit IMandate.Settled(1, false, Outcome.Executed, bought);
        host.deliver(receipt);
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        assertEq(mandate.lastOutcome(), Outcome.Executed, "lastOutcome()");
        assertEq(mandate.recordedHeight(), height, "recordedHeight()");
        assertEq(mandate.reconciledCount(), 0, "reconciledCount()");
        assertBooksMatch();
    }

    function test_swapsRunBackToBackInBothDirections() public {
        start();
        for (uint256 i = 1; i <= 12; ++i) {
            awaitPrice();
            roundTrip(send(i % 3 == 0 ? quote : base, 100e18));
            assertCounts({executed: i, failed: 0, timedOut: 0, pending: 0});
            assertBooksMatch();
        }
    }

    function test_aFailedSwapMovesNothingAndIsReconciledOnce() public {
        start();
        fail({probe: false});
        deliver(publish());
        assertEq(mandate.lastOutcome(), Outcome.OutputTooLow, "an unfillable minimum");
        assertCounts({executed: 0, failed: 1, timedOut: 0, pending: 0});
        assertEq(mandate.reconciledCount(), 1, "reconciledCount()");
        assertEq(mandate.turnoverLeft(), mandate.turnoverCap(), "turnoverLeft()");
        assertUntraded();
        assertBooksMatch();
    }

    function test_onlyProofTimesAnInstructionOut() public {
        start();
        uint256 message = send(quote, 100e18);
        uint256 earlier = publish();
        skip(mandate.timeoutSeconds());
        assertTrue(mandate.overdue() && mandate.reportDue(), "overdue() and reportDue() past the deadline");
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.Busy, "a swap while one is overdue");

        assertTrue(host.timeOut(message), "a proven timeout was rejected");
        assertCounts({executed: 0, failed: 0, timedOut: 1, pending: 0});
        assertEq(mandate.consecutiveFailures(), 0, "consecutiveFailures() after a timeout");
        deliver(earlier);
        assertEq(mandate.reconciledCount(), 0, "reconciledCount() with no snapshot from after the deadline");
        assertTrue(mandate.reportDue(), "reportDue() with a timeout to reconcile");
        deliver(publish());
        assertEq(mandate.reconciledCount(), 1, "reconciledCount() after a new snapshot");
    }

    function test_aSnapshotPastTheDeadlineSettlesAndTheLateTimeoutIsHarmless() public {
        start();
        uint256 first = send(quote, 100e18);
        skip(mandate.timeoutSeconds());
        deliver(publish());
        assertCounts({executed: 0, failed: 0, timedOut: 1, pending: 0});

        awaitPrice();
        uint256 second = send(quote, 100e18);
        assertTrue(host.timeOut(first), "the timeout of a settled instruction was rejected, not ignored");
        assertCounts({executed: 0, failed: 0, timedOut: 1, pending: 1});
        roundTrip(second);
        assertCounts({executed: 1, failed: 0, timedOut: 1, pending: 0});
    }

    function test_aReportsTimeoutDoesNotSettleTheSwap() public {
        start();
        skip(60);
        askReport();
        uint256 report = host.latest();
        deliver(publish());
        awaitPrice();
        execute(send(quote, 100e18));
        assertTrue(host.injectTimeout(host.request(report)), "a report's timeout was rejected, not ignored");
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});
    }

    function test_aLostReceiptIsMadeGoodByAnySnapshot() public {
        start();
        uint256 receipt = execute(send(quote, 100e18));
        uint256 lifetime = host.request(receipt).timeoutTimestamp - vm.getBlockTimestamp();
        assertBetween(lifetime, 300, 3600, "a snapshot's timeout");
        skip(lifetime);
        assertTrue(host.timeOut(receipt), "a snapshot's timeout was rejected");
        assertTrue(account.publicationDue(), "publicationDue() after a snapshot timed out");
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});

        deliver(publish());
        assertFalse(account.publicationDue(), "publicationDue() after publish()");
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        assertBooksMatch();
    }

    function test_repeatedMessagesChangeNothing() public {
        start();
        uint256 message = send(quote, 100e18);
        uint256 receipt = execute(message);
        deliver(receipt);
        host.inject(host.request(message), host.CALLBACK_GAS());
        assertEq(held(quote, address(account)), POSITION - 100e18, "the account's quote after a repeated swap");
        assertTrue(host.inject(host.request(receipt), host.CALLBACK_GAS()), "a repeated snapshot was rejected");
        deliver(publish());
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        assertBooksMatch();
        assertFalse(mandate.halted(), "halted() by a repeated message");
    }

    function test_anExpiredInstructionNeverRuns() public {
        start();
        uint256 message = send(quote, 100e18);
        vm.warp(mandate.pending().deadline);
        host.inject(host.request(message), host.CALLBACK_GAS());
        assertUntraded();
    }

    function test_anOvertakenSnapshotIsIgnored() public {
        start();
        uint256 older = publish();
        roundTrip(send(quote, 100e18));
        deliver(older);
        assertBooksMatch();
        assertFalse(mandate.halted(), "halted() by an old snapshot");
    }

    function test_aSnapshotFromBeforeDeliveryLeavesTheSwapPending() public {
        start();
        uint256 message = send(quote, 100e18);
        deposit(base, 5e18);
        deliver(publish());
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});
        assertBooksMatch();
        roundTrip(message);
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
    }

    function test_aDonationIsBookedAndIsNeitherProfitNorAFault() public {
        start();
        uint256 message = send(quote, 100e18);
        deposit(base, 5000e18);
        deposit(quote, 1);
        roundTrip(message);
        assertBooksMatch();
        assertFalse(mandate.halted(), "halted() by a donation");
        assertTrue(mandate.lossLeft() < mandate.lossCap(), "a donation hid the swap's cost");
    }

    function test_anUnexplainedOutflowIsBookedAndHalts() public {
        start();
        vm.prank(address(account));
        IERC20(base).transfer(STRANGER, 1e18);
        deliver(publish());
        assertBooksMatch();
        assertTrue(mandate.halted(), "halted() after tokens went missing");
    }

    function test_tooLittleGasCannotManufactureAFailure() public {
        start();
        uint256 message = send(quote, 100e18);
        uint256 gasLimit = 50_000;
        while (!host.inject(host.request(message), gasLimit)) {
            gasLimit += 10_000;
            assertLe(gasLimit, host.CALLBACK_GAS(), "the gas that a delivery needs");
        }
        deliver(publish());
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
    }
}
