// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Outcome} from "satsuma/interfaces/IMandate.sol";
import {MandateRig} from "satsuma/testing/MandateRig.sol";
import {Budget} from "../src/Budget.sol";

/// @notice The oracle's window, the anchor, the account's guards and the budgets' arithmetic.
abstract contract Market is MandateRig {
    Budget private _budget;

    function test_twoReportsGiveAPriceAndEachReceiptRenewsIt() public {
        uint256 began = vm.getBlockTimestamp();
        start();
        assertLe(vm.getBlockTimestamp() - began, 30, "seconds to the first price");
        assertEq(host.nonce(), 4, "messages to the first price");
        for (uint256 i; i < 20; ++i) {
            roundTrip(send(base, 100e18));
            assertEq(mandate.priceAge(), BLOCK_SECONDS, "priceAge()");
        }
    }

    function test_anAverageOverTooLongAWindowIsInvalid() public {
        start();
        skip(600);
        deliver(publish());
        assertFalse(mandate.priceValid(), "priceValid()");
        awaitPrice();
    }

    function test_aDrainOfOneBlockShowsInTheDepth() public {
        start();
        drain(9990);
        skip(BLOCK_SECONDS);
        openPool();
        skip(20);
        deliver(publish());
        assertFalse(mandate.priceValid(), "priceValid()");
    }

    function test_thePriceMayWalkOutOfTheFirstBandOnlySlowly() public {
        start();
        dump(quote, 2500);
        _watch(1 hours);
        dump(quote, 500);
        _watch(5 minutes);
        assertTrue(mandate.priceValid() && mandate.price() > 2.6e18, "a price 33% up after an hour is invalid");
        dump(quote, 1000);
        _watch(5 minutes);
        assertFalse(mandate.priceValid(), "a price 46% up after an hour is valid");
    }

    function test_eachGuardNamesItsFailure() public {
        start();
        uint256 message = send(quote, 100e18);
        uint256 saved = vm.snapshotState();
        // In the account's favour, and still refused: someone is moving the pool.
        dump(base, 700);
        roundTrip(message);
        assertEq(mandate.lastOutcome(), Outcome.PriceMoved, "a spot price far from its average");
        vm.revertToState(saved);
        drain(9600);
        roundTrip(message);
        assertEq(mandate.lastOutcome(), Outcome.PoolTooShallow, "a pool of 40,000");
    }

    function test_aBudgetRemembersForOneWindowAndForgetsWithinTwo(uint8[12] memory gaps) public {
        uint256 window = 200;
        uint256[12] memory times;
        for (uint256 i; i < gaps.length; ++i) {
            skip(gaps[i]);
            times[i] = vm.getBlockTimestamp();
            this.spendOne(window);
            (uint256 least, uint256 most) = (0, 0);
            for (uint256 j; j <= i; ++j) {
                if (times[i] - times[j] <= window) ++least;
                if (times[i] - times[j] < 2 * window) ++most;
            }
            assertBetween(this.spentOf(window), least, most, "spent");
        }
    }

    // External, so that each reads the clock afresh.

    function spendOne(uint256 window) external {
        _budget.spend(window, 1);
    }

    function spentOf(uint256 window) external view returns (uint256) {
        return _budget.spent(window);
    }

    function _watch(uint256 seconds_) private {
        for (uint256 i; i < seconds_ / 100; ++i) {
            skip(100 - BLOCK_SECONDS);
            deliver(publish());
        }
    }
}
