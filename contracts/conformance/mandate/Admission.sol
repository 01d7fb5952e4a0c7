// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {IMandate, Instruction, Outcome, Refusal} from "satsuma/interfaces/IMandate.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";

/// @notice Which requests are sent, which are refused, and how each is counted.
abstract contract Admission is MandateRig {
    function test_limitsAreWithinRootsCeilings() public view {
        assertBetween(mandate.maxSwapValue(), 500e18, 1000e18, "maxSwapValue()");
        assertBetween(mandate.minSwapValue(), 1e18, mandate.maxProbeValue(), "minSwapValue()");
        assertLe(mandate.maxProbeValue(), 100e18, "maxProbeValue()");
        assertBetween(mandate.floorBps(), 9000, 9900, "floorBps()");
        assertBetween(mandate.timeoutSeconds(), 30, 90, "timeoutSeconds()");
        assertBetween(mandate.maxPriceAge(), 60, 180, "maxPriceAge()");
        assertBetween(mandate.breakerThreshold(), 1, 5, "breakerThreshold()");
        assertGe(mandate.budgetWindow(), 3600, "budgetWindow()");
        assertBetween(mandate.turnoverCap(), 10_000e18, 50_000e18, "turnoverCap()");
        assertBetween(mandate.lossCap(), 200e18, 1000e18, "lossCap()");
        assertBetween(mandate.probeCap(), 2, 5, "probeCap()");
    }

    function test_countersStayAtZeroUntilThereIsSomethingToCount() public {
        start();
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 0});
        assertEq(mandate.refusedCount(), 0, "refusedCount()");
        assertEq(mandate.deferredCount(), 0, "deferredCount()");
        assertEq(mandate.reconciledCount(), 0, "reconciledCount()");
        assertEq(mandate.failedProbeCount(), 0, "failedProbeCount()");
    }

    function test_anAcceptedSwapIsSentAndPendsWithoutTouchingTheBooks() public {
        start();
        assertTrue(mandate.ready(), "ready() with a price and nothing pending");
        uint256 sent = host.nonce();
        uint256 message = send(quote, 100e18);
        assertEq(message, sent, "the number of the one message dispatched");

        Instruction memory pending = mandate.pending();
        assertEq(pending.seq, 1, "the first sequence number");
        assertEq(pending.tokenIn, quote, "pending().tokenIn");
        assertEq(pending.amountIn, 100e18, "pending().amountIn");
        assertEq(pending.minOut, mandate.floor(quote, 100e18), "pending().minOut");
        assertLe(pending.deadline, vm.getBlockTimestamp() + mandate.timeoutSeconds(), "pending().deadline");
        assertEq(host.request(message).timeoutTimestamp, pending.deadline, "the POST request's timeout");
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});
        assertBooksMatch();
    }

    function test_eventsCarryTheSequenceNumberAndTheProbeLabel() public {
        start();
        (uint256 id, uint256 amount) = (mandate.nextRequestId(), mandate.minSwapValue());
        uint256 deadline = Math.min(
            vm.getBlockTimestamp() + mandate.timeoutSeconds(), mandate.priceObservedAt() + mandate.maxPriceAge()
        );
        vm.expectEmit(address(mandate));
        emit IMandate.Requested(1, true, quote, amount, 100 * amount, uint64(deadline));
        vm.prank(OPERATOR);
        mandate.requestProbe(id, quote, amount, 100 * amount);

        uint256 receipt = execute(host.latest());
        vm.expectEmit(address(mandate));
        emit IMandate.Settled(1, true, Outcome.OutputTooLow, 0);
        host.deliver(receipt);

        uint256 snapshot = publish();
        vm.expectEmit(address(mandate));
        emit IMandate.Recorded(uint64(vm.getBlockNumber()), POSITION, POSITION);
        host.deliver(snapshot);
    }

    function test_eachBrokenLimitIsRefusedAndCounted() public {
        start();
        uint256 most = mandate.maxSwapValue();
        _assertRefused(STRANGER, 100e18, 100e18, Refusal.UnknownToken, "an unknown token");
        _assertRefused(quote, 0, 1, Refusal.TooSmall, "a swap of nothing");
        _assertRefused(quote, mandate.minSwapValue() - 1, most, Refusal.TooSmall, "dust");
        _assertRefused(quote, most + 1, most, Refusal.TooLarge, "too much quote");
        _assertRefused(base, most * 6 / 10, 2 * most, Refusal.TooLarge, "base worth too much");
        _assertRefused(base, type(uint256).max, most, Refusal.TooLarge, "the largest amount");
        _assertRefused(quote, 100e18, mandate.floor(quote, 100e18) - 1, Refusal.BelowFloor, "buying below the floor");
        _assertRefused(base, 100e18, mandate.floor(base, 100e18) - 1, Refusal.BelowFloor, "selling below the floor");
        assertEq(mandate.deferredCount(), 0, "deferredCount()");
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 0});
    }

    function test_aSwapBeyondTheBooksIsRefused() public {
        openPool();
        deposit(quote, 100e18);
        awaitPrice();
        _assertRefused(quote, 100e18 + 1, 100e18, Refusal.ExceedsBalance, "more than is held");
        send(quote, 100e18);
    }

    function test_theSizeLimitsAreInclusive() public {
        start();
        roundTrip(send(quote, mandate.maxSwapValue()));
        awaitPrice();
        roundTrip(send(quote, mandate.minSwapValue()));
        assertCounts({executed: 2, failed: 0, timedOut: 0, pending: 0});
    }

    /// forge-config: default.fuzz.runs = 32
    function test_noArgumentMakesARequestRevert(bool sellQuote, uint256 amountIn, uint256 minOut) public {
        start();
        address token = sellQuote ? quote : base;
        if (askSwap(token, amountIn, minOut) != Refusal.None) {
            assertEq(mandate.refusedCount(), 1, "refusedCount()");
            assertEq(askSwap(token, 100e18, type(uint256).max), Refusal.None, "a swap with the largest minimum");
        }
        roundTrip(host.latest());
        assertEq(mandate.pendingSeq(), 0, "pendingSeq() after the receipt");
    }

    function test_aBusyMandateDefersWithoutCountingARefusal() public {
        start();
        uint256 message = send(quote, 100e18);
        assertFalse(mandate.ready(), "ready() with an instruction pending");
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.Busy, "a second swap");
        assertEq(host.latest(), message, "the latest message");
        assertEq(mandate.deferredCount(), 1, "deferredCount()");
        assertEq(mandate.refusedCount(), 0, "refusedCount()");
    }

    function test_aRetriedRequestDoesNothing() public {
        start();
        uint256 id = mandate.nextRequestId();
        roundTrip(send(quote, 100e18));
        askSwap(quote, 0, 0);
        assertEq(mandate.nextRequestId(), id + 2, "nextRequestId() after one accepted and one refused");

        vm.startPrank(OPERATOR);
        assertEq(mandate.requestSwap(id, quote, 100e18, 50e18), Refusal.WrongRequestId, "a repeated swap");
        assertEq(mandate.requestSwap(id + 1, quote, 0, 0), Refusal.WrongRequestId, "a repeated refusal");
        assertEq(mandate.requestProbe(id + 3, quote, 0, 0), Refusal.WrongRequestId, "a skipped id");
        vm.stopPrank();
        assertEq(mandate.nextRequestId(), id + 2, "nextRequestId() after wrong ids");
        assertEq(mandate.refusedCount() + mandate.deferredCount(), 1, "refusals counted");
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
    }

    function test_reportsAreSpacedAndTakeNoSlot() public {
        start();
        send(quote, 100e18);
        skip(60);
        assertTrue(mandate.reportAllowed(), "reportAllowed() after 60 seconds");
        assertEq(askReport(), Refusal.None, "a report with an instruction pending");
        uint256 sent = host.nonce();
        assertFalse(mandate.reportAllowed() || mandate.reportDue(), "a report allowed or due straight after one");
        assertEq(askReport(), Refusal.ReportTooSoon, "a second report in one block");
        assertEq(host.nonce(), sent, "messages dispatched");
        assertEq(mandate.refusedCount(), 0, "refusedCount()");
        assertCounts({executed: 0, failed: 0, timedOut: 0, pending: 1});
    }

    function _assertRefused(address token, uint256 amountIn, uint256 minOut, Refusal code, string memory what) private {
        (uint256 id, uint256 refused, uint256 sent) = (mandate.nextRequestId(), mandate.refusedCount(), host.nonce());
        vm.expectEmit(address(mandate));
        emit IMandate.Refused(code, false);
        vm.prank(OPERATOR);
        assertEq(mandate.requestSwap(id, token, amountIn, minOut), code, what);
        assertEq(mandate.lastRefusal(), code, "lastRefusal()");
        assertEq(mandate.refusedCount(), refused + 1, string.concat("refusedCount() after ", what));
        assertEq(host.nonce(), sent, string.concat("messages dispatched after ", what));
    }
}
