// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

contract Feed {
    uint256 public level;

    function set(uint8 level_) external {
        level = level_;
    }
}
