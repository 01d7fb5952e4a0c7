// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {IUniswapV2Pair} from "satsuma/interfaces/IUniswapV2.sol";
import {BASE, PRICE_UNIT, QUOTE} from "./Units.sol";
import {Observation} from "./Wire.sol";

/// @notice The pair's accumulators at one moment.
struct Checkpoint {
    uint256 time;
    uint256 priceSum;
    uint256 secondsPerLiquiditySum;
}

/// @notice The pair as it is now. All zero while it is missing or empty.
struct Pool {
    uint256[2] reserves;
    Checkpoint sums;
}

/// @notice Averages the pair's price and depth over time.
library Oracle {
    /// @dev Two checkpoints at least `MIN_WINDOW_SECONDS` apart. An average runs from the older to the present, so
    /// however often anyone asks for one, the window gets no shorter than that.
    struct History {
        Checkpoint older;
        Checkpoint newer;
    }

    uint256 private constant MIN_WINDOW_SECONDS = 20;
    /// @dev A longer average says little about the present.
    uint256 private constant MAX_WINDOW_SECONDS = 300;

    /// @dev The sums are brought up to the present at the stored reserves. A trade in this block has already done
    /// that at the reserves before it, so what it did to the pool has no weight.
    function read(IUniswapV2Pair pair, bool baseIsToken0) internal view returns (Pool memory pool) {
        if (address(pair) == address(0)) return pool;
        (uint256 quote, uint256 base, uint32 storedAt) = pair.getReserves();
        if (quote == 0 || base == 0) return pool;
        if (baseIsToken0) (quote, base) = (base, quote);

        uint256 priceSum = baseIsToken0 ? pair.price0CumulativeLast() : pair.price1CumulativeLast();
        uint256 secondsPerLiquiditySum = pair.secondsPerLiquidityCumulativeLast();
        unchecked {
            uint32 idle = uint32(block.timestamp) - storedAt;
            priceSum += (quote << 112) / base * idle;
            secondsPerLiquiditySum += 2 ** 128 / Math.sqrt(quote * base) * idle;
        }
        (pool.reserves[QUOTE], pool.reserves[BASE]) = (quote, base);
        pool.sums = Checkpoint(block.timestamp, priceSum, secondsPerLiquiditySum);
    }

    function observe(History storage self, Checkpoint memory current) internal returns (Observation memory seen) {
        seen.observedAt = uint64(block.timestamp);
        if (current.time == 0) return seen;
        if (current.time >= self.newer.time + MIN_WINDOW_SECONDS) {
            self.older = self.newer;
            self.newer = current;
        }
        Checkpoint memory start = self.older;
        if (start.time == 0) return seen;

        uint256 window = current.time - start.time;
        uint256 priceGain;
        uint256 secondsPerLiquidityGain;
        unchecked {
            // The sums wrap, and their differences survive it.
            priceGain = current.priceSum - start.priceSum;
            secondsPerLiquidityGain = current.secondsPerLiquiditySum - start.secondsPerLiquiditySum;
        }
        seen.price = Math.mulDiv(priceGain, PRICE_UNIT, window << 112);
        // Liquidity is sqrt(quote * base) and price is quote / base, so quote is liquidity * sqrt(price).
        uint256 liquidity = (window << 128) / secondsPerLiquidityGain;
        seen.depth = liquidity * Math.sqrt(seen.price * PRICE_UNIT) / PRICE_UNIT;
        seen.windowStart = uint64(start.time);
        seen.valid = window <= MAX_WINDOW_SECONDS;
    }
}
