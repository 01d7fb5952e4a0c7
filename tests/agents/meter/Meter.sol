// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

interface IOperations {
    function acting(address mandate) external view returns (bool);
}

/// @notice The smallest useful mandate: it fills a tank. Anyone may disturb it, which tests do.
contract Meter {
    uint256 public level;
    uint256 public nextRequestId;
    bool public busy;
    bool public jammed;

    function fill(uint256 requestId, uint256 amount) external {
        require(IOperations(address(0x0802)).acting(address(this)), "outside an operation");
        require(requestId == nextRequestId++, "wrong request id");
        require(!jammed, "jammed");
        level += amount;
    }

    function disturb(uint256 newLevel, bool newBusy, bool newJammed) external {
        (level, busy, jammed) = (newLevel, newBusy, newJammed);
    }

    function pressure() external view returns (uint256) {
        require(level > 0, "empty");
        return 100 / level;
    }
}
