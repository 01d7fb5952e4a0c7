// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

/// @notice Spending over time, in one storage slot.
/// @dev It counts this window and the one before. Any span of one window lies within two neighbours, so no such span
/// exceeds the cap; a single window, or a bucket that refills, would let through twice as much.
struct Budget {
    uint64 start;
    uint96 current;
    uint96 previous;
}

using {spent, spend} for Budget global;

function spent(Budget storage self, uint256 window) view returns (uint256) {
    uint256 elapsed = block.timestamp - self.start;
    if (elapsed < window) return uint256(self.current) + self.previous;
    return elapsed < 2 * window ? self.current : 0;
}

function spend(Budget storage self, uint256 window, uint256 amount) {
    uint256 elapsed = block.timestamp - self.start;
    if (elapsed >= 2 * window) {
        (self.start, self.current, self.previous) = (uint64(block.timestamp), 0, 0);
    } else if (elapsed >= window) {
        (self.start, self.current, self.previous) = (self.start + uint64(window), 0, self.current);
    }
    self.current += SafeCast.toUint96(amount);
}
