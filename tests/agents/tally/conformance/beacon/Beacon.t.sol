// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Deployment} from "satsuma/Deployment.sol";
import {IBeacon} from "satsuma/interfaces/IBeacon.sol";

contract BeaconConformance is Deployment {
    function setUp() public {
        deployAll();
    }

    function testDoubles(uint128 value) public pure {
        require(IBeacon(deployed("beacon")).twice(value) == 2 * uint256(value), "does not double");
    }

    function testKnowsTheWorld() public view {
        require(IBeacon(deployed("beacon")).origin().code.length > 0, "the origin has no code");
    }
}
