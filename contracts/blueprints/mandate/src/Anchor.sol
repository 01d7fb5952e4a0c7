// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {BPS} from "./Units.sol";

/// @notice A slow memory of the price. A patient attacker can move an average, but cannot hurry this.
struct Anchor {
    uint256 price;
    uint256 movedAt; // by tangerine's clock; 0 until the first move
}

using {follow} for Anchor global;

/// @notice Moves towards `target` by at most `driftBps` an hour. Time spent idle earns no more than an hour's drift.
function follow(Anchor storage self, uint256 target, uint256 time, uint256 driftBps) {
    uint256 price = self.price;
    uint256 elapsed = self.movedAt == 0 ? 0 : Math.min(time - self.movedAt, 1 hours);
    uint256 reach = price * driftBps * elapsed / (BPS * 1 hours);
    self.price = Math.min(Math.max(target, price - reach), price + reach);
    self.movedAt = time;
}
