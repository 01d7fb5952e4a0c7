// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

// The two sides of the position, as indices into arrays of two.
uint256 constant QUOTE = 0;
uint256 constant BASE = 1;

/// @dev A price is the quote paid for this much base.
uint256 constant PRICE_UNIT = 1e18;
uint256 constant BPS = 10_000;

function opposite(uint256 side) pure returns (uint256) {
    return 1 - side;
}

/// @notice What `amount` of a side is worth in quote, rounded down.
function valueAt(uint256 price, uint256 side, uint256 amount) pure returns (uint256) {
    return side == QUOTE ? amount : amount * price / PRICE_UNIT;
}

/// @notice Whether `amount` is within `bps` of `centre`.
function within(uint256 amount, uint256 centre, uint256 bps) pure returns (bool) {
    return (amount > centre ? amount - centre : centre - amount) <= centre * bps / BPS;
}
