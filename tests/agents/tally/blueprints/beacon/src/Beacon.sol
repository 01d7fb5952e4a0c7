// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IBeacon} from "satsuma/interfaces/IBeacon.sol";

contract Beacon is IBeacon {
    address public immutable origin;

    constructor(address origin_) {
        origin = origin_;
    }

    function twice(uint128 value) external pure returns (uint256) {
        return 2 * uint256(value);
    }
}
