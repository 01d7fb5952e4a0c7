// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Deployment} from "satsuma/Deployment.sol";
import {IBeacon} from "satsuma/interfaces/IBeacon.sol";
import {ITally} from "satsuma/interfaces/ITally.sol";

contract TallyConformance is Deployment {
    function testStandsOnTheBeacon() public {
        deployAll();
        require(IBeacon(ITally(deployed("tally")).beacon()).twice(2) == 4, "has no beacon");
    }
}
