// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

interface ITally {
    function admin() external view returns (address);
    function beacon() external view returns (address);
    function count() external view returns (uint256);
    function add(uint256 amount) external;
}
