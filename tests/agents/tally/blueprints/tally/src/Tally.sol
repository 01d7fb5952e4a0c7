// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {Initializable} from "@openzeppelin/contracts/proxy/utils/Initializable.sol";
import {UUPSUpgradeable} from "@openzeppelin/contracts/proxy/utils/UUPSUpgradeable.sol";
import {ITally} from "satsuma/interfaces/ITally.sol";

contract Tally is ITally, Initializable, UUPSUpgradeable {
    address public admin;
    address public beacon;
    uint256 public count;

    constructor() {
        _disableInitializers();
    }

    function initialize(address admin_, address beacon_) external initializer {
        (admin, beacon) = (admin_, beacon_);
    }

    function add(uint256 amount) external {
        require(msg.sender == admin, "not the admin");
        count += amount;
    }

    function _authorizeUpgrade(address) internal view override {
        require(msg.sender == admin, "not the admin");
    }
}
