// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {BPS} from "./Units.sol";

/// @dev A swap with less time than this before its deadline would most likely expire on the way.
uint256 constant MIN_DELIVERY_SECONDS = 10;

/// @notice What governance sets on the mandate. `IMandate` explains those that it has a view for.
struct Limits {
    uint96 minSwapValue;
    uint96 maxSwapValue;
    uint96 maxProbeValue;
    uint96 turnoverCap;
    uint96 lossCap;
    uint96 minDepth; // a price averaged over a shallower pool is invalid
    uint32 budgetWindow;
    uint32 timeoutSeconds;
    uint32 maxPriceAge;
    uint16 floorBps;
    uint16 anchorBandBps; // a price further than this from the anchor is invalid
    uint16 anchorDriftBps; // how far the anchor may follow the price in an hour
    uint8 probeCap;
    uint8 breakerThreshold;
}

/// @notice Whether the limits make sense together. How loose they may be is for root's ceilings to say.
function coherent(Limits memory limits) pure returns (bool) {
    return limits.minSwapValue > 0 && limits.minSwapValue <= limits.maxProbeValue
        && limits.maxProbeValue <= limits.maxSwapValue && limits.budgetWindow > 0
        && limits.timeoutSeconds >= MIN_DELIVERY_SECONDS && limits.maxPriceAge > MIN_DELIVERY_SECONDS
        && limits.floorBps > 0 && limits.floorBps <= BPS && limits.anchorBandBps < BPS && limits.anchorDriftBps < BPS
        && limits.breakerThreshold > 0;
}
