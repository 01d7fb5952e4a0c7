// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {PostRequest} from "satsuma/interfaces/IIsmp.sol";
import {Outcome, Refusal} from "satsuma/interfaces/IMandate.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";

/// @notice The proven price: where it comes from, how old it may be, and what cannot move it.
abstract contract Prices is MandateRig {
    function test_priceFloorAndShareFollowFromThePoolAndTheBooks() public {
        start();
        uint256 price = mandate.price();
        assertNear(price, 2e18, 1, "price()");
        assertNear(mandate.priceDepth(), POOL_QUOTE, 10, "priceDepth()");
        assertEq(mandate.valueOf(quote, 7e18), 7e18, "valueOf(quote)");
        assertEq(mandate.valueOf(base, 7e18), 7 * price, "valueOf(base)");
        uint256 bps = mandate.floorBps();
        assertNear(mandate.floor(quote, 100e18), 50e18 * bps / 10_000, 1, "floor(quote)");
        assertNear(mandate.floor(base, 100e18), 200e18 * bps / 10_000, 1, "floor(base)");
        assertEq(mandate.floor(base, 1), 2, "floor(base, 1), rounded up");
        assertEq(mandate.quoteShareBps(), 3333, "quoteShareBps()");

        deposit(quote, 2 * POSITION + 1e18);
        deliver(publish());
        assertEq(mandate.quoteShareBps(), 6000, "quoteShareBps() after a deposit");
    }

    function test_withoutAPoolThereAreBooksButNoPrice() public {
        deposit(quote, POSITION);
        _watch(120);
        assertBooksMatch();
        assertFalse(mandate.priceValid() || mandate.priceUsable() || mandate.ready(), "a price without a pool");
        assertEq(mandate.price() + mandate.floor(quote, 100e18), 0, "price() plus floor() without a pool");
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.StalePrice, "a swap without a price");
        assertEq(mandate.refusedCount(), 0, "refusedCount()");
        (bool answered,) = address(mandate).staticcall(abi.encodeCall(mandate.quoteShareBps, ()));
        assertFalse(answered, "quoteShareBps() answered without a price");

        openPool();
        awaitPrice();
    }

    function test_thePriceFollowsALastingMove() public {
        start();
        dump(quote, 800);
        _watch(1300);
        assertTrue(mandate.priceUsable(), "priceUsable() long after an 8% move");
        assertNear(mandate.price(), spotPrice(), 10, "price() long after an 8% move");
    }

    function test_reservesSkewedWithinABlockDoNotMoveTheFloor() public {
        start();
        uint16[3] memory skews = [200, 1000, 9000];
        for (uint256 i; i < skews.length; ++i) {
            uint256 floor = mandate.floor(quote, 100e18);
            skip(30);
            uint256 borrowed = dump(quote, skews[i]);
            uint256 snapshot = publish();
            sell(base, borrowed);
            deliver(snapshot);
            assertNear(mandate.floor(quote, 100e18), floor, 10, "floor() after a snapshot of skewed reserves");
        }
    }

    function test_frequentSnapshotsCannotShortenTheWindow() public {
        start();
        for (uint256 i; i < 30; ++i) {
            deliver(publish());
        }
        publish();
        dump(quote, 1000);
        skip(1);
        deliver(publish());
        assertNear(mandate.price(), 2e18, 110, "price() after a 10% skew held for one second");
    }

    function test_aReceiptDelayedPastAMoveIsStale() public {
        start();
        uint256 receipt = execute(send(quote, 100e18));
        dump(base, 2000);
        skip(mandate.maxPriceAge());
        deliver(receipt);
        assertCounts({executed: 1, failed: 0, timedOut: 0, pending: 0});
        _assertStale();
    }

    function test_aReceiptResentAfterAMoveIsStale() public {
        start();
        uint256 receipt = execute(send(quote, 100e18));
        deliver(receipt);
        dump(base, 2000);
        skip(mandate.maxPriceAge() + 1);
        PostRequest memory resent = host.request(receipt);
        resent.nonce = uint64(host.nonce());
        resent.timeoutTimestamp += uint64(mandate.maxPriceAge());
        assertTrue(host.inject(resent, host.CALLBACK_GAS()), "a repeated snapshot was rejected, not ignored");
        _assertStale();
    }

    function test_aSwapCannotOutliveThePriceItWasAcceptedOn() public {
        start();
        skip(mandate.maxPriceAge() - mandate.priceAge() - 25);
        send(quote, 100e18);
        assertLe(
            mandate.pending().deadline,
            mandate.priceObservedAt() + mandate.maxPriceAge(),
            "the deadline on an old price"
        );
    }

    function test_aDrainedPoolInvalidatesThePrice() public {
        start();
        uint256 floor = mandate.floor(quote, 100e18);
        drain(9990);
        _watch(660);
        assertFalse(mandate.priceValid(), "priceValid() for a drained pool");
        assertLe(mandate.priceDepth(), POOL_QUOTE / 100, "priceDepth() of a drained pool");
        assertNear(mandate.floor(quote, 100e18), floor, 1, "floor(), from the last valid price");
        assertEq(askSwap(quote, 100e18, 100e18), Refusal.StalePrice, "a swap on a drained pool");
        assertFalse(mandate.halted(), "halted() by a drained pool");
    }

    function test_aPoolDrainedAfterTheRequestIsNotTradedOn() public {
        start();
        // Small enough that even the drained pool could pay the floor.
        uint256 message = send(quote, mandate.minSwapValue());
        drain(9990);
        roundTrip(message);
        assertUntraded();
        assertCounts({executed: 0, failed: 1, timedOut: 0, pending: 0});
    }

    function test_aPoolMovedAfterTheRequestCannotBreakTheFloor() public {
        start();
        uint256 message = send(quote, 100e18);
        dump(quote, 2000);
        roundTrip(message);
        assertUntraded();
        assertTrue(mandate.lastOutcome() > Outcome.TimedOut, "lastOutcome() is not a failure");
    }

    function _assertStale() private {
        assertGe(mandate.priceAge(), mandate.maxPriceAge(), "priceAge(), which runs from the observation");
        assertFalse(mandate.priceUsable(), "priceUsable() for an old observation");
        assertTrue(mandate.reportDue(), "reportDue() without a usable price");
        assertEq(askSwap(base, 50e18, mandate.floor(base, 50e18)), Refusal.StalePrice, "a swap on an old price");
    }

    /// @dev Takes and delivers a snapshot about every 30 seconds.
    function _watch(uint256 seconds_) private {
        for (uint256 i; i < Math.ceilDiv(seconds_, 30); ++i) {
            skip(30 - BLOCK_SECONDS);
            deliver(publish());
        }
    }
}
