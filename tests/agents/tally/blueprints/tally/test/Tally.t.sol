// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Deployment} from "satsuma/Deployment.sol";
import {ITally} from "satsuma/interfaces/ITally.sol";

contract TallyTest is Deployment {
    function testIsSetUpByGovernance() public {
        deployAll();
        require(ITally(deployed("tally")).count() == 7, "the setup call did not run");
    }
}
