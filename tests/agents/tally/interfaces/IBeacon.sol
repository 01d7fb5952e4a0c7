// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

interface IBeacon {
    function origin() external view returns (address);
    function twice(uint128 value) external pure returns (uint256);
}

interface IBeaconWatcher {
    event Seen(address indexed beacon, uint256 value);

    function see(uint256 value) external;
}
