// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

import {IVault, Outcome} from "satsuma/interfaces/IVault.sol";

/// @notice It has a defect: `refund` pays without reducing what is owed.
contract Vault is IVault {
    address public admin;
    address public feed;
    uint256 public held;
    uint256 public owed;
    bool public untidy;

    constructor(address admin_, address feed_) {
        (admin, feed) = (admin_, feed_);
    }

    function deposit(uint8 amount) external {
        (held, owed, untidy) = (held + amount, owed + amount, true);
    }

    function donate(uint8 amount) external {
        held += amount;
    }

    function refund() external {
        held = 0;
    }

    function settle(Outcome outcome) external {
        emit Settled(outcome);
    }

    function tidy() external {
        untidy = false;
    }

    function setFeed(address feed_) external {
        require(msg.sender == admin);
        feed = feed_;
    }

    function solvent() external view returns (bool) {
        return held >= owed;
    }
}
