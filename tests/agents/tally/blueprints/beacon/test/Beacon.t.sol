// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Beacon} from "../src/Beacon.sol";

contract BeaconTest {
    function testKeepsItsOrigin() public {
        require(new Beacon(address(1)).origin() == address(1), "lost its origin");
    }
}
