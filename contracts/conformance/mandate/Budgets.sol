// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {Outcome, Refusal} from "satsuma/interfaces/IMandate.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";

/// @notice What bounds a hostile operator over many swaps: the caps, the breaker and the rules for probes.
abstract contract Budgets is MandateRig {
    /// @dev One more than the largest turnover cap admits at the smallest size limit.
    uint256 private constant MAX_SWAPS = 102;

    function test_aPendingSwapReservesItsValueAndItsWorstLoss() public {
        start();
        uint256 message = send(quote, 100e18);
        uint256 worstLoss = 100e18 - mandate.valueOf(base, mandate.pending().minOut);
        assertEq(mandate.turnoverCap() - mandate.turnoverLeft(), 100e18, "turnover reserved");
        assertNear(mandate.lossCap() - mandate.lossLeft(), worstLoss, 1, "loss reserved");

        skip(mandate.timeoutSeconds());
        host.timeOut(message);
        assertEq(mandate.turnoverLeft(), mandate.turnoverCap(), "turnoverLeft() after a timeout");
        assertEq(mandate.lossLeft(), mandate.lossCap(), "lossLeft() after a timeout");
    }

    function test_turnoverIsCappedForAWholeWindow() public {
        start();
        (uint256 turnover,, Refusal refusal) = _churn({skewBps: 0});
        assertTrue(refusal == Refusal.TurnoverCap || refusal == Refusal.LossCap, "no cap stopped endless trading");
        assertLe(turnover, mandate.turnoverCap(), "the value sold");
        assertNear(mandate.turnoverCap() - mandate.turnoverLeft(), turnover, 1, "turnover counted");

        uint256 left = mandate.turnoverLeft();
        skip(mandate.budgetWindow() / 2);
        assertEq(mandate.turnoverLeft(), left, "turnoverLeft() half a window later");
        skip(2 * mandate.budgetWindow());
        assertEq(mandate.turnoverLeft(), mandate.turnoverCap(), "turnoverLeft() two windows later");
        assertEq(mandate.lossLeft(), mandate.lossCap(), "lossLeft() two windows later");
    }

    function test_anOperatorWhoSandwichesEverySwapCannotPassTheLossCap() public {
        start();
        (, uint256 loss,) = _churn({skewBps: Math.min((10_000 - mandate.floorBps()) / 2, 250)});
        assertLe(loss, mandate.lossCap(), "the value lost");
        assertNear(mandate.lossCap() - mandate.lossLeft(), loss, 1, "loss counted");
    }

    function test_gainsDoNotRefillTheLossCap() public {
        start();
        roundTrip(send(quote, 500e18));
        uint256 left = mandate.lossLeft();
        awaitPrice();
        uint256 message = send(quote, 500e18);
        dump(base, 90);
        roundTrip(message);
        assertEq(mandate.lossLeft(), left, "lossLeft() after a swap at better than the proven price");
    }

    function test_aRunOfFailuresOpensTheBreaker() public {
        start();
        for (uint256 i = 1; i <= mandate.breakerThreshold(); ++i) {
            assertFalse(mandate.breakerOpen(), "breakerOpen() below the threshold");
            fail({probe: false});
            assertEq(mandate.consecutiveFailures(), i, "consecutiveFailures()");
        }
        skip(119);
        assertTrue(mandate.breakerOpen() && !mandate.ready(), "breakerOpen() and not ready() at the threshold");
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.BreakerOpen, "a swap with the breaker open");
        assertEq(askProbe(quote, mandate.minSwapValue(), 100e18), Refusal.BreakerOpen, "a probe with it open");
        assertEq(mandate.failedProbeCount(), 0, "failedProbeCount()");
    }

    function test_aSwapEndsARunOfFailuresButAProbeDoesNot() public {
        if (mandate.breakerThreshold() == 1) return;
        start();
        fail({probe: false});
        awaitPrice();
        uint256 amount = mandate.minSwapValue();
        assertEq(askProbe(quote, amount, mandate.floor(quote, amount)), Refusal.None, "a probe that can be filled");
        roundTrip(host.latest());
        assertEq(mandate.consecutiveFailures(), 1, "consecutiveFailures() after an executed probe");

        awaitPrice();
        roundTrip(send(quote, 100e18));
        assertEq(mandate.consecutiveFailures(), 0, "consecutiveFailures() after an executed swap");
    }

    function test_probesAreSmallAndFewAndSpareTheBreaker() public {
        start();
        assertEq(askProbe(quote, mandate.maxProbeValue() + 1, 100e18), Refusal.TooLarge, "an oversized probe");
        assertEq(askProbe(quote, mandate.maxProbeValue(), 0), Refusal.BelowFloor, "a probe below the floor");
        uint256 cap = mandate.probeCap();
        for (uint256 i; i < cap; ++i) {
            assertEq(mandate.probesLeft(), cap - i, "probesLeft()");
            fail({probe: true});
        }
        awaitPrice();
        assertEq(askProbe(quote, mandate.minSwapValue(), 100e18), Refusal.ProbeCap, "one probe too many");

        assertCounts({executed: 0, failed: cap, timedOut: 0, pending: 0});
        assertEq(mandate.failedProbeCount(), cap, "failedProbeCount()");
        assertEq(mandate.reconciledCount(), cap, "reconciledCount()");
        assertEq(mandate.refusedCount(), 3, "refusedCount()");
        assertEq(mandate.consecutiveFailures(), 0, "consecutiveFailures()");
        send(quote, 100e18);
    }

    /// @dev Trades back and forth at the floor until refused, moving the pool against each swap as it executes.
    function _churn(uint256 skewBps) private returns (uint256 turnover, uint256 loss, Refusal refusal) {
        for (uint256 i; i < MAX_SWAPS; ++i) {
            awaitPrice();
            address token = i % 2 == 0 ? quote : base;
            uint256 amount = mandate.maxSwapValue() * 1e18 / mandate.valueOf(token, 1e18);
            refusal = askSwap(token, amount, mandate.floor(token, amount));
            if (refusal != Refusal.None) break;

            uint256 value = mandate.valueOf(token, amount);
            uint256 valueOut = _sandwich(token, skewBps);
            if (mandate.lastOutcome() != Outcome.Executed) continue;
            turnover += value;
            loss += Math.saturatingSub(value, valueOut);
        }
    }

    function _sandwich(address token, uint256 skewBps) private returns (uint256 valueOut) {
        uint256 before = held(other(token), address(account));
        skip(BLOCK_SECONDS);
        uint256 borrowed = skewBps == 0 ? 0 : dump(token, skewBps);
        assertTrue(host.deliver(host.latest()), "a genuine message was rejected");
        if (borrowed > 0) sell(other(token), borrowed);
        valueOut = mandate.valueOf(other(token), held(other(token), address(account)) - before);
        deliver(host.latest());
    }
}
